"""Timed scenes. Time passes here by moving a scene's own times back."""

from datetime import timedelta

import pytest
from django.db.models import F
from hypothesis import given, settings
from hypothesis import strategies as st

from scenes import points, store
from scenes.editing import clock
from scenes.editing.changes import Draw
from scenes.models import Scene


def line(name, *times, key="o"):
    return {"op": "stroke", "id": name, "object": key, "x": list(times), "y": [0] * len(times), "t": list(times)}


def wait(edit, seconds):
    earlier = {name: F(name) - timedelta(seconds=seconds) for name in ("created_at", "deadline")}
    Scene.objects.filter(pk=edit.scene.pk).update(**earlier)
    edit.scene.refresh_from_db()


def timed(editor, **rules):
    """A scene whose minute began when it was made."""
    edit = editor(seconds=60, **rules)
    assert edit({"op": "start", "t": 0}).type == "ack"
    return edit


def ink(edit):
    strokes = edit.scene.strokes.order_by("number")
    return [(stroke.key, points.unpack(stroke.points)[:, points.TIME].tolist(), stroke.late) for stroke in strokes]


def test_the_clock_starts_once_and_never_in_the_future(editor):
    edit = editor(seconds=60)
    wait(edit, 30)
    edit({"op": "start", "t": 20_000})
    edit({"op": "start", "t": 29_000})
    assert store.scene_message(edit.scene)["deadline"] == 80_000
    greedy = editor(seconds=60)
    greedy({"op": "start", "t": 1e12})
    assert store.scene_message(greedy.scene)["deadline"] <= store.scene_message(greedy.scene)["clock"] + 60_001


def test_a_stroke_starts_a_clock_that_was_not_started(editor):
    edit = editor(seconds=60)
    edit(line("a", 0, 5))
    assert edit.scene.deadline is not None


def test_ink_drawn_in_time_is_kept_and_flagged_and_the_rest_is_not(editor):
    edit = timed(editor)
    edit(line("early", 0, 10))
    wait(edit, 90)
    assert edit(line("held", 50_000, 51_000)).type == edit(line("cut", 59_000, 60_000, 61_000)).type == "ack"
    assert edit(line("after", 60_500, 61_000)).code == "time_up"
    assert ink(edit) == [("early", [0, 10], False), ("held", [50_000, 51_000], True), ("cut", [59_000, 60_000], True)]


@pytest.mark.parametrize("drawn", [[], [line("a", 1, 2)]], ids=["nothing", "an unlabelled dot"])
def test_running_out_submits_whatever_the_rules_say(editor, drawn):
    edit = timed(editor, min_objects=3, min_ink=100)
    assert edit(*drawn, {"op": "submit", "t": 60_000}).type == "refused"  # the page's word is not enough
    wait(edit, 61)
    assert edit(*drawn, {"op": "submit", "t": 60_000}).submitted
    assert (edit.scene.timed_out, edit.scene.submitted_at) == (True, edit.scene.deadline)
    assert edit(line("b", 5, 6)).code == "submitted"


def test_a_submit_that_was_pressed_in_time_is_not_a_time_out(editor):
    edit = timed(editor, labelling="off")
    wait(edit, 90)
    assert clock.submit_for_page(edit.scene.pk)
    assert edit(line("a", 1, 2), {"op": "submit", "t": 30_000}).type == "ack"
    assert (edit.scene.timed_out, edit.scene.closed) == (False, True)


def test_the_server_submits_for_a_page_that_has_gone_and_takes_its_ink_until_it_confirms(editor):
    edit = timed(editor, prompt="cat", grouping=False)
    assert not clock.submit_for_page(edit.scene.pk)
    wait(edit, 61)
    assert not clock.overdue().exists()
    wait(edit, 10)
    assert [clock.submit_for_page(scene.pk) for scene in clock.overdue()] == [True]
    assert not clock.overdue().exists() and not clock.submit_for_page(edit.scene.pk)

    assert edit(line("a", 1, 2)).submitted and edit(line("b", 3, 4, key="other")).submitted
    assert not store.scene_message(edit.scene)["submitted"]
    [cat] = store.load([edit.scene])[edit.scene.pk].to_ink().objects
    assert (cat.label, len(cat.strokes), edit.scene.timed_out) == ("cat", 2, True)

    assert edit({"op": "submit", "t": 60_000}).type == "ack"
    assert edit(line("c", 5, 6)).code == "submitted"
    assert [late for *_, late in ink(edit)] == [True, True]


@settings(max_examples=50)
@given(st.lists(st.floats(0, 100), min_size=1, max_size=8), st.floats(0, 100))
def test_a_cut_stroke_is_the_longest_beginning_that_was_in_time(times, deadline):
    cut = Draw("a", None, times, times, times, [0.5] * len(times)).until(deadline)
    kept = cut.t if cut else []
    assert kept == times[: len(kept)] and all(t <= deadline for t in kept)
    assert kept == times or times[len(kept)] > deadline
    assert not cut or len(cut.x) == len(cut.y) == len(cut.p) == len(kept)
