"""An edit costs a few statements, leaves only what a file can hold, and stays refused once it is."""

import io
import json
from contextlib import closing

import msgspec
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ink import limits
from ink.formats.scene_json import scene_to_line
from ink.formats.svg import scene_to_svg
from ink.reading import read_upload
from scenes import store
from scenes.editing import append, commit
from scenes.editing.changes import Changes
from scenes.models import Scene
from studies.export.contents import Export
from studies.export.packing import as_zip
from studies.participation import enrolment
from tests.lab import edit, owner, scene_of, send, small_study  # noqa: F401
from tests.sockets import stroke

FAR = limits.COORDINATE
BAD = {"op": "state", "strokes": ["nothing"], "state": "erased"}


def move(key, dx, dy=0):
    return {"op": "move", "strokes": [key], "dx": dx, "dy": dy}


def state(key, state):
    return {"op": "state", "strokes": [key], "state": state}


def label(key, name="house"):
    return {"op": "label", "object": key, "label": name}


def reopened(scene):
    """Through both kinds of download."""
    drawing = store.load([scene])[scene.pk].to_ink()
    files = {"a.svg": scene_to_svg(drawing), "a.jsonl": scene_to_line(drawing)}
    return [next(iter(read_upload(name, io.BytesIO(text.encode())))) for name, text in files.items()][-1]


def test_many_changes_take_no_more_statements_than_a_few(db):
    def statements(count):
        scene, keys = Scene.objects.create(), [f"k{number}" for number in range(count)]
        with CaptureQueriesContext(connection) as seen:
            for changes in (
                [stroke(key, object=key) for key in keys],
                [change for key in keys for change in (move(key, 1), state(key, "drawn"))],
                [*map(label, keys), {"op": "submit"}],
            ):
                assert edit(scene, *changes).type == "ack"
        assert scene.labels.filter(current=True).count() == scene.strokes.filter(dx=1).count() == count
        return len(seen)

    assert statements(2) >= statements(limits.OBJECTS_PER_SCENE)


def test_strokes_of_many_scenes_are_one_statement_and_a_locked_scene_is_passed_by(editor):
    locked, *others = editors = [editor() for _ in range(3)]
    commit.commit([])
    edits = [each.next(stroke("s") | {"screen": [3, 2, 1]}) for each in editors]
    with closing(connection.copy()) as other, other.cursor() as cursor:
        cursor.execute("BEGIN; SELECT FROM scenes_scene WHERE id = %s FOR UPDATE", [locked.scene.pk])
        with CaptureQueriesContext(connection) as seen:
            assert commit.commit_strokes(edits) == [None, *[commit.EditResult("ack", 1)] * 2]
        assert len(seen) == 1
        assert commit.commit_alone(edits[0]) == commit.LOCKED
        assert store.scene_message(locked.scene)["revision"] == 0
        cursor.execute("ROLLBACK")
    assert commit.commit_alone(edits[0]).type == "ack"
    fields = "revision", "reworked", "clients", "stroke_count", "point_count", "screen"
    either_way = Scene.objects.filter(waiting_since__isnull=False).values_list(*fields)
    assert list(either_way) == [(1, 0, {"c": {"seq": 1}}, 1, 2, [3, 2, 1])] * 3
    others[0](move("s", 1))
    others[0](stroke("a"), stroke("b"))
    assert (others[0].scene.revision, others[0].scene.reworked) == (3, 2)


def test_a_stroke_reads_few_rows_of_a_large_scene_though_it_was_planned_for_empty_tables(db):
    def rows_read():
        cursor.execute("SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables")
        return cursor.fetchone()[0]

    def appended(seq, key):
        changes = msgspec.convert([stroke(f"new{seq}", object=key)], Changes)
        return append.append([commit.Edit(scene.pk, "c", seq, changes)])

    scene = Scene.objects.create()
    with connection.cursor() as cursor:
        for setting in append.PLANNING.items():
            cursor.execute("SELECT set_config(%s, %s, true)", setting)
        cursor.execute("DISCARD PLANS")
        assert appended(1, None)
        edit(scene, *(stroke(f"s{number}") for number in range(1500)))
        before = rows_read()
        assert appended(2, "o1") and appended(3, None)
        assert rows_read() - before < 30


def test_ink_cannot_be_moved_past_the_limit(db):
    scene = Scene.objects.create()
    edit(scene, stroke("s", [(0, -5), (50, 0)]))
    for changes in ([move("s", FAR)], [move("s", 0, -FAR)], [stroke("new", [(FAR, 0)]), move("new", 1)]):
        assert edit(scene, *changes).reason == "Ink must stay within 1e+12 of the origin."
    assert [edit(scene, move("s", FAR - 50)).type for _ in range(2)] == ["ack", "refused"]
    assert edit(scene, state("s", "erased"), move("s", 1)).type == "refused"
    assert reopened(scene).objects[0].box.right == FAR


def test_restoring_and_splitting_cannot_pass_the_limit_on_objects(db, monkeypatch):
    monkeypatch.setattr(limits, "OBJECTS_PER_SCENE", 2)
    scene = Scene.objects.create()
    edit(scene, stroke("a", object="a"), stroke("b", object="b"), state("a", "erased"), stroke("c", object="c"))
    assert edit(scene, stroke("c2", object="c")).type == "ack"
    for change in (state("a", "drawn"), {"op": "group", "strokes": ["c2"], "object": "d"}, stroke("a2", object="a")):
        assert edit(scene, change).reason == "A scene holds at most 2 objects."
    assert edit(scene, state("a", "drawn"), state("b", "erased")).type == "ack"


def test_label_rows_and_clients_are_limited(db, monkeypatch):
    monkeypatch.setattr(limits, "LABELS_PER_SCENE", 3)
    monkeypatch.setattr(limits, "CLIENTS_PER_SCENE", 3)
    scene = Scene.objects.create()
    assert edit(scene, stroke("s"), *[label("o1")] * 3).type == "ack"
    assert edit(scene, label("o1")).reason == "A scene holds at most 3 choices of label."
    assert edit(scene, {"op": "submit"}).type == "ack"
    Scene.objects.update(submitted_at=None)
    assert edit(scene, stroke("late")).reason == "A scene takes at most 3 clients."


def test_a_scene_stored_past_the_limits_downloads_and_may_come_back_within_them(db, monkeypatch):
    scene = Scene.objects.create()
    edit(scene, *(stroke(key, object=key) for key in "abcd"))
    scene.strokes.filter(key="a").update(dx=2 * FAR, dy=-7 * FAR)
    monkeypatch.setattr(limits, "OBJECTS_PER_SCENE", 2)
    back = reopened(scene)
    assert (len(back.objects), len(back.loose), back.objects[0].box) == (2, 2, (FAR - 51, 1 - FAR, FAR - 1, 11 - FAR))
    assert [edit(scene, move("a", dx)).type for dx in (1, -FAR)] == ["refused", "ack"]
    assert [edit(scene, state("d", new)).type for new in ("erased", "drawn")] == ["ack", "refused"]


def test_an_export_is_read_back_with_ink_and_times_at_the_limits_or_stored_past_them(owner):  # noqa: F811
    study = small_study(owner, min_objects=1)
    scene = scene_of(enrolment.join(study))
    corners = stroke("corners", [(-FAR, -FAR), (FAR, FAR)]) | {"t": [FAR, -FAR]}
    assert send(scene, stroke("near"), stroke("gone"), stroke("far")).type == "ack"
    send(scene, corners, state("gone", "erased"), label("o1"), {"op": "submit"})
    scene.strokes.filter(key__in=["gone", "far"]).update(dx=2 * FAR)
    [back] = read_upload("export.zip", io.BytesIO(b"".join(as_zip(Export(study)))))
    assert len(back.strokes) == 3
    assert back.strokes[-1].tolist() == [[-FAR, -FAR, FAR], [FAR, FAR, -FAR]]


def test_every_refused_edit_stays_refused_in_bounded_space(editor, monkeypatch):
    monkeypatch.setattr(limits, "REFUSALS_PER_SCENE", 12)
    pen = editor()
    edits = [pen.next(BAD) for _ in range(120)]
    edits += [pen.next(BAD if number % 2 else stroke(f"s{number}")) for number in range(60)]
    first = [commit.commit([each])[0] for each in edits]
    assert [result.type for result in first] == ["refused"] * 120 + ["ack", "refused"] * 12 + ["refused"] * 36
    assert first[-1].code == "barred"
    assert [result.type for result in commit.commit(edits)] == [result.type for result in first]
    assert len(json.dumps(Scene.objects.get().clients)) < 1000
    assert edit(pen.scene, stroke("reloaded")).type == "ack"


@pytest.mark.parametrize(("kept", "oldest"), [(99, "ack"), (100, "refused")])
def test_refusals_that_an_earlier_version_stored_still_hold(editor, kept, oldest):
    pen = editor()
    record = {"seq": 150, "refused": {str(seq): "No." for seq in range(150 - kept, 150)}}
    Scene.objects.update(clients={"c": record})
    edits = [pen.next(BAD) for _ in range(151)]
    results = commit.commit([edits[150], edits[0], edits[60], edits[149]])
    assert [result.type for result in results] == ["refused", oldest, "refused", "ack"]
