"""What a new study starts from: the two papers' protocols, or next to nothing."""

from typing import Any

from ink.vocabulary import PAPER, SCENE_TYPES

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
        "instructions": SCENE_INSTRUCTIONS,
        "consent": CONSENT,
        "questions": QUESTIONS,
    },
    "objects": {  # Eitz and Hays, section 2
        "kind": "objects",
        "groups": [{"name": "objects", "categories": list(PAPER), "fewest": 20, "most": 20}],
        "min_objects": 1,
        "instructions": OBJECT_INSTRUCTIONS,
        "consent": CONSENT,
        "questions": QUESTIONS,
    },
    "blank": {
        "kind": "scenes",
        "groups": [{"name": "free", "categories": [], "fewest": 1, "most": 1}],
        "min_objects": 1,
        "instructions": "Draw a scene, and give each object its label.",
        "consent": CONSENT,
        "questions": [],
    },
}
