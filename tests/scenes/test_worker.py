from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest
from django.contrib.postgres.functions import TransactionNow
from django.db import connection, transaction

from ink.formats.scene_json import scene_to_dict
from ink.scene import Scene as InkScene
from scenes import assets, store
from scenes.live import broker, predictions, worker
from scenes.models import Prediction, Scene
from tests import shapes
from tests.stack import wait_for


def stored(scene):
    return predictions.load([scene.pk])[scene.pk].groups


def best(edit):
    return [group["ranking"][0]["label"] for group in stored(edit.scene)]


def test_a_scene_that_fails_does_not_stall_the_others(editor, caplog):
    broken, sound = editor(method="no such method"), editor()
    for edit in (broken, sound):
        edit.draw("a", shapes.house())
    worker.label_waiting()
    assert best(sound) == ["house"]
    assert not Scene.objects.filter(waiting_since__isnull=False).exists()
    assert f"Scene {broken.scene.pk} could not be labelled" in caplog.text


def test_a_label_keeps_the_ranking_that_was_shown(editor):
    edit = editor()
    edit.draw("a", shapes.house())
    worker.label_waiting()
    edit({"op": "label", "object": "a", "label": "barn", "how": "search"})
    label = edit.scene.labels.get()
    assert (label.name, label.how, label.shown, label.ranking[0]["label"]) == ("barn", "search", True, "house")
    assert (label.model, label.graph) == (assets.default("model"), assets.default("graph"))


def test_a_label_chosen_before_its_ranking_gets_one_marked_unseen(editor):
    edit = editor()
    edit.draw("a", shapes.house(), "barn")
    worker.label_waiting()
    label = edit.scene.labels.get()
    assert (label.shown, label.ranking[0]["label"], label.model) == (False, "house", assets.default("model"))


def test_a_hidden_ranking_is_that_of_the_finished_object(editor):
    edit = editor(live_labels=False)
    edit.draw("a", shapes.sun()[:1])
    worker.label_waiting()
    assert best(edit) != ["sun"]
    edit.draw("b", shapes.sun()[1:])
    edit({"op": "group", "strokes": [f"b-{n}" for n in range(8)], "object": "a"})
    edit({"op": "label", "object": "a", "label": "sun"})
    worker.label_waiting()
    label = edit.scene.labels.get()
    assert (label.shown, label.ranking[0]["label"]) == (False, "sun")


def test_an_activated_graph_is_used_without_a_restart_except_where_one_is_pinned(editor):
    shipped = assets.default("graph")
    free, pinned = editor(), editor(graph=shipped)
    graph = assets.load_graph(shipped.digest).with_scenes([shapes.scene("house", "star")], "newer")
    newer = assets.store("graph", graph.to_bytes(), activate=True)
    assets.store_bundled()
    for edit in (free, pinned):
        edit.draw("a", shapes.house())
    worker.label_waiting()
    assert [Prediction.objects.get(scene=edit.scene).graph for edit in (free, pinned)] == [newer, shipped]


def test_many_loose_strokes_are_grouped_over_several_turns_and_shown_only_when_whole(editor, monkeypatch):
    monkeypatch.setattr("scenes.live.groups.STROKES_GROUPED_AT_ONCE", 3)
    scene = Scene()
    store.create([(scene, InkScene("file", loose=(*shapes.house(), *shapes.umbrella(600))))])
    assert predictions.request(scene.pk)
    assert worker.label_waiting()
    assert predictions.newer_than(scene.pk, -1) is None
    assert worker.label_waiting() and not worker.label_waiting()
    assert [len(group["strokes"]) for group in stored(scene)] == [3, 2]
    assert not predictions.request(scene.pk)


def test_a_stored_file_comes_back_the_same_and_its_labels_can_be_ranked(editor):
    source = shapes.scene("house", "umbrella", width=800.0, height=600.0)
    house, umbrella = source.objects
    interleaved = replace(house, numbers=(0, 1, 5)), replace(umbrella, numbers=(3, 4))
    source = replace(source, objects=interleaved, loose=shapes.cloud(700))
    scene = Scene()
    store.create([(scene, source)])
    back = store.load([scene])[scene.pk].to_ink()
    assert scene_to_dict(replace(back, scene_id=source.scene_id)) == scene_to_dict(source)
    worker.rank_labels([scene.pk])
    assert [label.ranking[0]["label"] for label in scene.labels.order_by("pk")] == ["house", "umbrella"]


@pytest.mark.parametrize(("strokes", "rests"), [(200, False), (201, True)])
def test_only_a_large_scene_edited_during_its_turn_sits_out(editor, monkeypatch, strokes, rests):
    edit = editor()
    edit.draw("a", [shapes.star()[0]] * (strokes - 1))
    monkeypatch.setattr(broker, "push_labels", lambda _: edit.draw("b", shapes.cloud()))
    with transaction.atomic():  # which stops the database's clock
        worker.label_waiting()
        assert Scene.objects.filter(waiting_since__gt=TransactionNow()).exists() == rests
    assert Scene.objects.get().waiting_since


def test_scenes_whose_rows_stay_locked_hold_up_no_other(editor):
    frozen = [editor() for _ in range(worker.SCENES_AT_ONCE)]
    for edit in (*frozen, free := editor()):
        edit.draw("a", shapes.house())
    with closing(connection.copy()) as other, other.cursor() as cursor:
        keys = [edit.scene.pk for edit in frozen]
        cursor.execute("BEGIN; SELECT FROM scenes_scene WHERE id = ANY(%s) FOR NO KEY UPDATE", [keys])
        for _ in range(3):
            worker.label_waiting()
        assert best(free) == ["house"]
    wait_for(lambda: not worker.label_waiting() and not Scene.objects.exclude(waiting_since=None).exists())
    assert best(frozen[0]) == ["house"]


def test_a_late_scene_lets_fresh_edits_by_but_not_for_ever(editor, monkeypatch):
    monkeypatch.setattr(worker, "SCENES_AT_ONCE", 1)
    edits = {seconds: editor() for seconds in (1, 0, 3)}
    for edit in edits.values():
        edit.draw("a", shapes.house())
    order = []
    with transaction.atomic():  # which stops the database's clock
        for seconds, edit in edits.items():
            moment = TransactionNow() - timedelta(seconds=seconds)
            Scene.objects.filter(pk=edit.scene.pk).update(waiting_since=moment, updated_at=moment)
        while worker.label_waiting():
            done = predictions.load(edit.scene.pk for edit in edits.values())
            order += [seconds for seconds, edit in edits.items() if edit.scene.pk in done and seconds not in order]
    assert order == [3, 0, 1]
