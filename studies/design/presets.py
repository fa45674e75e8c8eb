"""What a new study starts from: the protocols of published studies, or next to nothing.

A folder of a preset's name in `samples` holds its prompt list.
"""

from pathlib import Path
from typing import Any

from ink.vocabulary import PAPER, SCENE_TYPES
from studies.design.classroom import CLASSROOM

SAMPLES = Path(__file__).parent / "samples"

CONSENT = """\
You are invited to make some simple drawings for research on how people sketch and how computers can recognise sketches.

We record your strokes and their timing, including those you erase, the labels you give, the kind of pointer and the \
size of screen you use, and your answers to any questions. These may be published under a random pseudonym and used to \
train recognition software. An ID from a recruitment service is used only to pay you, and is not published.

Taking part is voluntary. You can stop at any time. If you withdraw, we delete your drawings and answers, although we \
cannot recall copies that were already published."""

SCENE_INSTRUCTIONS = """\
Draw simple scenes that could be real: things that belong together, placed as they would be in a photograph.

Draw one object at a time, and give each its label. Quick outlines are enough, and you need no skill at drawing."""

OBJECT_INSTRUCTIONS = """\
You will be given the name of an object. Draw it so that other people would clearly recognise it.

Use outlines only, with no shading and no writing. Draw the object alone, with no surroundings."""

CAPTION_INSTRUCTIONS = """\
You will be given a sentence. Draw the scene that it describes, in your own way.

Draw one object at a time, and say what each is. You may use your own words."""

MEMORY_INSTRUCTIONS = """\
You will see a picture for a minute. Look at it closely.

It then disappears, and you have three minutes to draw it from memory. You need no skill at drawing."""

TIMED_INSTRUCTIONS = """\
You will be given the name of an object, and a few seconds to draw it so that other people would recognise it.

The time differs from drawing to drawing, and you are told it before you start. You cannot undo or erase."""

MUSEUM_CONSENT = """\
Your child is invited to make a few drawings for research on how children draw. Only a parent or guardian can agree.

We record your child's strokes and their timing, including those that are undone, the kind of pointer and the size of \
the screen, and your answers to any questions. These may be published under a random pseudonym and used to train \
recognition software. We record no name, photo or voice.

Taking part is voluntary, and your child can stop at any time. To withdraw, press “For adults”. We then delete the \
drawings and answers, although we cannot recall copies that were already published."""

MUSEUM_INSTRUCTIONS = """\
Your child will see a picture or hear a sound, and draws it with a finger. The green button leads to the next one.

Please let your child draw without help."""

AGES = ["2", "3", "4", "5", "6", "7", "8", "9", "10 or over"]
QUESTIONS = [
    {"text": "Age band", "choices": ["18 to 24", "25 to 34", "35 to 44", "45 to 54", "55 to 64", "65 or over"]},
    {"text": "Handedness", "choices": ["Right", "Left", "Either"]},
    {"text": "Drawing skill", "choices": ["Beginner", "Basic", "Practised", "Professional"]},
]

PRESETS: dict[str, dict[str, Any]] = {
    "scenes": {  # Zhang et al., section 6.1
        "kind": "scenes",
        "groups": [
            {"name": name, "categories": list(categories), "fewest": 3, "most": 4}
            for name, categories in {"free": PAPER, **SCENE_TYPES}.items()
        ],
        "min_ink": 100,
        "instructions": SCENE_INSTRUCTIONS,
        "consent": CONSENT,
        "questions": QUESTIONS,
    },
    "objects": {  # Eitz and Hays, section 2
        "kind": "objects",
        "groups": [{"name": "objects", "categories": list(PAPER), "fewest": 20, "most": 20}],
        "min_objects": 1,
        "min_ink": 100,
        "instructions": OBJECT_INSTRUCTIONS,
        "consent": CONSENT,
        "questions": QUESTIONS,
    },
    "captions": {  # as FrISS was collected
        "kind": "prompts",
        "groups": [{"name": "prompts", "categories": [], "fewest": 5, "most": 5}],
        "quota": 5,
        "min_objects": 1,
        "own_labels": True,
        "min_ink": 100,
        "instructions": CAPTION_INSTRUCTIONS,
        "consent": CONSENT,
        "questions": QUESTIONS,
    },
    "memory": {  # as FS-COCO
        "kind": "prompts",
        "groups": [{"name": "prompts", "categories": [], "fewest": 3, "most": 3}],
        "quota": 5,
        "min_objects": 1,
        "labelling": "off",
        "image_place": "vanish",
        "view_seconds": 60,
        "draw_seconds": 180,
        "instructions": MEMORY_INSTRUCTIONS,
        "consent": CONSENT,
        "questions": QUESTIONS,
    },
    "timed": {  # as SEVA
        "kind": "prompts",
        "groups": [{"name": "prompts", "categories": [], "fewest": 8, "most": 8}],
        "quota": 5,
        "min_objects": 1,
        "labelling": "off",
        "tools": [],
        "assignment": "within",
        "conditions": [
            {"name": f"{seconds} s", "view_seconds": None, "draw_seconds": seconds, "live_labels": None, "tools": None}
            for seconds in (4, 8, 16, 32)
        ],
        "instructions": TIMED_INSTRUCTIONS,
        "consent": CONSENT,
        "questions": QUESTIONS,
    },
    "museum": {  # as kiddraw
        "kind": "prompts",
        "groups": [{"name": "prompts", "categories": [], "fewest": 4, "most": 4}],
        "quota": None,
        "min_objects": 1,
        "labelling": "off",
        "tools": ["undo"],
        "children": True,
        "practice": False,
        "instructions": MUSEUM_INSTRUCTIONS,
        "consent": MUSEUM_CONSENT,
        "questions": [{"text": "How old is your child, in years?", "choices": AGES}],
    },
    "classroom": CLASSROOM,
    "blank": {
        "kind": "scenes",
        "groups": [{"name": "free", "categories": [], "fewest": 1, "most": 1}],
        "min_objects": 1,
        "min_ink": 100,
        "instructions": "Draw a scene, and give each object its label.",
        "consent": CONSENT,
        "questions": [],
    },
}
