import random

import pytest
from django.db import connection

from ink import limits
from scenes import points, store
from scenes.editing import commit
from tests import shapes
from tests.sockets import stroke

SUBMIT = {"op": "submit"}


def keys(scene):
    return list(scene.strokes.order_by("number").values_list("key", flat=True))


@pytest.mark.parametrize("seed", range(3))
def test_edits_repeated_and_out_of_order_are_applied_once_and_in_order(editor, seed):
    chance, editors = random.Random(seed), [editor(), editor()]
    planned = [edit.next(stroke(f"s{number}")) for edit in editors for number in range(8)]
    answered = set()
    while len(answered) < len(planned):
        batch = chance.choices(planned, k=6)
        outcomes = zip(batch, commit.commit(batch), strict=True)
        answered |= {(edit.scene_id, edit.seq) for edit, outcome in outcomes if outcome.type == "ack"}
    assert [keys(edit.scene) for edit in editors] == [[f"s{number}" for number in range(8)]] * 2


def test_a_refused_edit_leaves_nothing_and_stays_refused(editor):
    edit = editor()
    bad = edit.next(stroke("s1"), {"op": "state", "strokes": ["s9"], "state": "erased"})
    first, good, again = commit.commit([bad, edit.next(stroke("s2")), bad])
    assert (first.type, good.type, again.type) == ("refused", "ack", "refused")
    assert first.reason == again.reason == "The scene has no stroke called s9."
    edit.scene.refresh_from_db()
    assert (keys(edit.scene), edit.scene.stroke_count, edit.scene.revision) == (["s2"], 1, 1)


def test_a_repeated_stroke_id_does_not_harm_the_rest_of_the_batch(editor):
    one, other = editor(), editor()
    one(stroke("s1"))
    outcomes = commit.commit([one.next(stroke("s1")), other.next(stroke("s1"))])
    assert [outcome.type for outcome in outcomes] == ["refused", "ack"]
    assert keys(one.scene) == keys(other.scene) == ["s1"]


def test_no_edit_overwrites_raw_points(editor):
    edit = editor()
    edit(stroke("s1", [(1, 2), (3, 4)]), stroke("s2"))
    for _ in range(2):
        edit({"op": "move", "strokes": ["s1"], "dx": 5, "dy": -1})
    edit({"op": "state", "strokes": ["s2"], "state": "undone"})
    drawing = store.load([edit.scene])[edit.scene.pk]
    assert points.unpack(drawing.strokes[0].points)[:, :2].tolist() == [[1, 2], [3, 4]]
    assert [row.state for row in drawing.strokes] == ["drawn", "undone"]
    assert [s.tolist() for s in drawing.to_ink().objects[0].strokes] == [[[11, 0, 0], [13, 2, 1]]]


def test_submit_enforces_the_rules_then_locks(editor):
    edit = editor(min_objects=2, vocabulary=["house", "tree"], grouping=False)
    assert "must belong" in edit(stroke("loose", object=None)).reason
    edit.draw("a", shapes.house(), "house")
    assert "at least 2" in edit(SUBMIT).reason
    edit.draw("b", shapes.tree())
    assert "needs a label" in edit(SUBMIT).reason
    assert "not one of" in edit({"op": "label", "object": "b", "label": "cat"}).reason
    edit({"op": "label", "object": "b", "label": "tree"})
    edit.draw("gone", shapes.cloud(), "tree")
    edit({"op": "state", "strokes": ["gone-0"], "state": "erased"})
    assert edit(SUBMIT).type == "ack"
    first = edit.scene.submitted_at
    assert (edit(SUBMIT).type, edit.scene.submitted_at) == ("ack", first)
    assert edit(stroke("late")).type == edit({"op": "label", "object": "a", "label": None}).type == "refused"
    assert sorted(edit.scene.labels.filter(current=True).values_list("object_key", flat=True)) == ["a", "b"]


def test_a_prompt_allows_one_label_and_one_object(editor):
    edit = editor(prompt="house", max_objects=1)
    edit.draw("a", shapes.house(), "house")
    assert edit({"op": "label", "object": "a", "label": "tree"}).type == "refused"
    edit.draw("b", shapes.house(), "house")
    assert edit(SUBMIT).type == "ack"
    assert edit.scene.labels.filter(current=True).count() == edit.scene.strokes.distinct("object_key").count() == 1


@pytest.mark.parametrize(("limit", "value"), [("STROKES", 2), ("POINTS", 5), ("OBJECTS", 2)])
def test_past_a_limit_the_stroke_is_refused_and_the_rest_kept(editor, monkeypatch, limit, value):
    monkeypatch.setattr(limits, f"{limit}_PER_SCENE", value)
    edit = editor()
    outcomes = [edit(stroke(key, object=key)) for key in "abc"]
    assert outcomes[2].reason == f"A scene holds at most {value} {limit.lower()}."
    assert keys(edit.scene) == ["a", "b"]


def test_a_full_disk_acknowledges_nothing(editor):
    edit = editor()
    pending = edit.next(stroke("s1"))
    with connection.cursor() as cursor:  # deferred, so that it strikes at the commit, as a full write-ahead log does
        cursor.execute("""
            CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
            CREATE CONSTRAINT TRIGGER no_room AFTER INSERT ON scenes_stroke INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION no_room()""")
    try:
        assert commit.commit([pending]) == [commit.FULL]
    finally:
        connection.cursor().execute("DROP FUNCTION no_room CASCADE")
    assert keys(edit.scene) == []
    assert commit.commit([pending]) == [commit.EditResult("ack", 1)]


def test_an_edit_to_a_deleted_scene_is_told_so(editor):
    edit = editor()
    pending = edit.next(stroke("s1"))
    edit.scene.delete()
    assert commit.commit([pending]) == [commit.EditResult("gone")]
