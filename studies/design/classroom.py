"""The preset for a class that just wants to try it. Its ideas are model-made."""

from typing import Any

from ink import limits

INSTRUCTIONS = """\
Draw anything you like, and watch the computer guess what it is. Tap a guess if it is right. Press Submit when you are \
done.

Some ideas:

- a house with a tree and the sun
- a fish under a sailboat
- a table with a cup and a cake
- a cat on a bicycle"""

CLASSROOM: dict[str, Any] = {
    "kind": "scenes",
    "classroom": True,
    "groups": [{"name": "free", "categories": [], "fewest": 1, "most": limits.SCENES_PER_GROUP}],
    "min_objects": 1,
    "practice": False,
    "live_labels": True,
    "grouping": True,
    "labelling": "optional",
    "instructions": INSTRUCTIONS,
    "consent": "",
    "questions": [],
}
