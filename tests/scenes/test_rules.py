import re
from pathlib import Path

import msgspec
import pytest

from scenes import store
from scenes.editing import commit
from scenes.live import worker
from scenes.models import Scene
from scenes.rules import TOOLS, Rules
from tests.shapes import SHAPES
from tests.sockets import stroke

ROOT = Path(__file__).parents[2]


def test_rules_reach_the_browser_as_they_were_given(db):
    rules = Rules(("cat", "dog"), live_labels=False, grouping=False, prompt="cat", min_objects=2, max_objects=3)
    scene = Scene.objects.get(pk=Scene.objects.create(rules=rules).pk)
    assert msgspec.convert(store.scene_message(scene)["rules"], Rules) == scene.rules == rules


def test_the_browsers_type_has_the_same_rules():
    declared = re.search(r"type Rules = \{(.*?)\}", (ROOT / "static/js/drawing/types.d.ts").read_text(), re.S)[1]
    assert re.findall(r"(\w+):", declared) == list(Rules.__struct_fields__)


SUBMIT = {"op": "submit"}
LONG, DOT = [[(0, 0), (90, 0)], [(0, 5), (90, 5)]], [[(5, 5)]]


def label(name, how, key="o"):
    return {"op": "label", "object": key, "label": name, "how": how}


def stored(edit):
    return store.load([edit.scene])[edit.scene.pk].to_ink()


def test_a_word_of_ones_own_is_taken_where_it_is_allowed_and_meant(editor):
    edit, closed = editor(), editor(own_labels=False)
    for each in (edit, closed):
        each.draw("o", LONG)
    assert closed(label("man", "own")).code == edit(label("man", "search")).code == "unknown_label"
    assert [edit(label(word, "own")).code for word in (" _ ", "a\x07", "ﷺ" * 20)] == ["bad_label"] * 3
    assert edit(label(" Old  Man", "own")).type == "ack"
    assert [drawn.label for drawn in stored(edit).objects] == ["old man"]


@pytest.mark.parametrize(
    ("tool", "change"),
    [
        ("eraser", {"op": "state", "state": "erased"}),
        ("undo", {"op": "state", "state": "undone"}),
        ("undo", {"op": "state", "state": "drawn"}),
        ("move", {"op": "move", "dx": 1, "dy": 1}),
    ],
)
def test_only_the_scenes_tools_are_taken(editor, tool, change):
    without, only = editor(tools=tuple(set(TOOLS) - {tool})), editor(tools=(tool,))
    for each in (without, only):
        each.draw("o", LONG)
    assert [each(change | {"strokes": ["o-0"]}).code for each in (without, only)] == ["tool", None]


@pytest.mark.parametrize(
    ("rules", "labelled", "submitted"),
    [
        ({"labelling": "required"}, None, "unlabelled"),
        ({"labelling": "optional"}, None, None),
        ({"labelling": "optional", "min_objects": 3}, None, "min_objects"),
        ({"labelling": "off", "min_objects": 3}, "no_labels", None),
        ({"one_object": True}, "no_labels", None),
    ],
)
def test_labelling_is_required_optional_or_off(editor, rules, labelled, submitted):
    edit = editor(**rules)
    assert edit(SUBMIT).type == "refused"
    edit.draw("o", LONG)
    edit.draw("p", LONG)
    assert (edit(label("cat", "search")).code, edit(SUBMIT).code) == (labelled, submitted)


def test_a_one_object_scene_is_submitted_as_one_object_without_a_label(editor):
    edit = editor(one_object=True)
    edit.draw("o", LONG)
    edit(stroke("loose", LONG[0], None), SUBMIT)
    assert [(drawn.label, len(drawn.strokes)) for drawn in stored(edit).objects] == [(None, 3)]


def test_proposed_groups_are_kept_when_nobody_had_to_confirm_them(editor):
    edit = editor(labelling="off")
    edit(*(stroke(f"s{n}", points, None) for n, points in enumerate(SHAPES["star"](0, 0, 100))))
    worker.label_waiting()
    assert edit(SUBMIT).type == "ack"
    assert [(drawn.label, drawn.proposed) for drawn in stored(edit).objects] == [(None, True)]


def test_a_dot_cannot_pass_for_a_house(editor):
    edit = editor(min_ink=100)
    edit.draw("o", DOT, "house")
    assert edit(SUBMIT).code == "little_ink"
    edit.draw("p", LONG, "fence")
    assert edit(SUBMIT).code == "small_object"
    assert edit(stroke("more", [(0, 0), (60, 80)], "o"), SUBMIT).type == "ack"


def test_erased_ink_does_not_count(editor):
    edit = editor(min_ink=100, prompt="house")
    edit.draw("o", LONG)
    assert edit({"op": "state", "strokes": ["o-0"], "state": "erased"}, SUBMIT).code == "little_ink"


def test_a_repeated_refusal_keeps_its_code_and_count(editor):
    edit = editor(min_objects=2)
    sent = edit.next(SUBMIT)
    first, again = commit.commit([sent, sent])
    assert first == again
    assert (again.reason, again.code, again.count) == ("This scene needs at least 2 objects.", "min_objects", 2)
