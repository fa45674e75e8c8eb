"""The edits that tests/js/vectors.test.js puts through the page."""

import json
from pathlib import Path

import msgspec
import pytest

from scenes import points, store
from scenes.models import Scene
from tests.lab import edit

VECTORS = json.loads((Path(__file__).parents[1] / "edit_vectors.json").read_text())
START = VECTORS["start"]


def columns(strokes, *names):
    return [[stroke[name] for name in names] for stroke in strokes]


@pytest.mark.parametrize("together", [True, False], ids=["in one edit", "an edit each"])
@pytest.mark.parametrize("case", VECTORS["cases"], ids=lambda case: case["name"])
def test_edits_do_what_they_do_on_the_page(db, case, together):
    scene = Scene.objects.create(stroke_count=len(START["strokes"]))
    for number, s in enumerate(START["strokes"]):
        fields = {name: s[name] for name in ("pointer", "dx", "dy", "state")}
        data = points.pack(s["x"], s["y"], s["t"])
        scene.strokes.create(key=s["id"], number=number, object_key=s["object"] or "", points=data, **fields)
    for key, name in START["labels"].items():
        scene.labels.create(object_key=key, name=name, how="click")
    for changes in [case["changes"]] if together else [[change] for change in case["changes"]]:
        assert edit(scene, *changes).type == "ack"
    found = json.loads(msgspec.json.encode(store.scene_message(scene)))
    assert columns(found["strokes"], "id", "object", "state", "dx", "dy") == case["strokes"]
    assert (found["labels"], found["submitted"]) == (case["labels"], case["submitted"])
    drawn = START["strokes"] + [change for change in case["changes"] if change["op"] == "stroke"]
    assert columns(found["strokes"], *"xytp") == columns(drawn, *"xytp")
