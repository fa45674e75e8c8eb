"""Undo and redo bring back the groups that were on show, and a worker's memory of a scene never changes a result."""

import random

import numpy as np
import pytest
from django.contrib.postgres.functions import TransactionNow

from ink.scene import SceneObject
from recognition.grouping.grouper import NEW
from scenes.live import predictions, queries, ranking, snapshot, worker
from scenes.live.proposals import Proposals
from scenes.models import Scene
from tests import shapes
from tests.sockets import stroke

NAMES = sorted(shapes.SHAPES)


def shown(edit):
    """Each proposed group's strokes and best label, once the worker has caught up."""
    Scene.objects.exclude(waiting_since=None).update(waiting_since=TransactionNow())
    worker.label_waiting()
    prediction = predictions.load([edit.scene.pk])[edit.scene.pk]
    assert prediction.revision == edit.scene.revision
    return [(group["strokes"], group["ranking"][0]["label"]) for group in prediction.groups]


def crowded(seed, count):
    """Objects that overlap, so that grouping is in doubt and changes its mind."""
    chance = random.Random(seed)
    for _ in range(count):
        yield from shapes.SHAPES[chance.choice(NAMES)](
            chance.uniform(0, 300), chance.uniform(0, 200), chance.uniform(60, 220)
        )


def state(strokes, name):
    return {"op": "state", "strokes": strokes, "state": name}


@pytest.mark.parametrize("worker_remembers", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_undo_and_redo_restore_groups_and_guesses_exactly(editor, seed, worker_remembers):
    edit, chance, history = editor(), random.Random(seed), []

    def apply(changes):
        assert edit(*changes).type == "ack"
        if not worker_remembers:
            snapshot.read([edit.scene.pk])  # and does not give it back
        return shown(edit)

    now = []
    for number, points in enumerate(crowded(seed, 7)):
        key = f"s{number}"
        steps = [([stroke(key, points, None)], [state([key], "undone")], [state([key], "drawn")])]
        if now and chance.random() < 0.3:
            group, name = chance.choice(now)[0], f"o{number}"
            confirm = [
                {"op": "group", "strokes": group, "object": name},
                {"op": "label", "object": name, "label": "sun"},
            ]
            take_back = [
                {"op": "label", "object": name, "label": None},
                {"op": "group", "strokes": group, "object": None},
            ]
            erase = [state(group[: chance.randint(1, len(group))], "erased")]
            options = [(confirm, take_back, confirm), (erase, [erase[0] | {"state": "drawn"}], erase)]
            steps.insert(0, chance.choice(options))
        for do, undo, redo in steps:
            history.append((now, undo, redo, now := apply(do)))
    assert [apply(undo) for _, undo, _, _ in reversed(history)] == [before for before, *_ in reversed(history)]
    assert [apply(redo) for _, _, redo, _ in history] == [after for *_, after in history]


def test_a_regrouping_lasts_only_while_the_stroke_that_caused_it_is_not_undone():
    proposals = Proposals()
    proposals.record(np.arange(3), np.full(3, NEW), np.array([0, 1, 1]))
    assert proposals.record(np.array([0, 1, 3]), np.array([0, 1, NEW]), np.array([2, 2, 2])).tolist() == [0, 0, 0]
    stored = Proposals(bytes(proposals))
    assert stored.groups(np.zeros(5, bool)).tolist() == [0, 0, 1, 0, NEW]
    assert stored.groups(np.arange(4) == 3).tolist() == [0, 1, 1, 0]


def test_a_new_group_never_takes_the_number_of_a_hidden_one():
    proposals = Proposals()
    proposals.record(np.arange(2), np.full(2, NEW), np.arange(2))
    assert proposals.record(np.array([0, 2]), np.array([0, NEW]), np.array([0, 1])).tolist() == [0, 2]


def test_moves_questions_and_a_restored_database_leave_the_worker_with_the_right_ink(editor):
    edit = editor()
    edit.draw("a", shapes.house())
    assert shown(edit) == [(["a-0", "a-1", "a-2"], "house")]
    edit.draw("b", shapes.sun(300), "moon")
    guesses = queries.answer(edit.scene.pk, {"type": "guess", "id": 1, "stroke": "b-0"})
    assert guesses["ranking"][0]["label"] == "sun"
    edit({"op": "move", "strokes": ["a-1"], "dx": 900, "dy": 900})
    assert shown(edit)[0][1] != "house" and edit.scene.labels.get().ranking[0]["label"] == "sun"

    edit.scene.strokes.all().delete()
    Scene.objects.update(revision=0, reworked=0, stroke_count=0)
    edit.draw("c", shapes.star())
    assert shown(edit) == [(["c-0"], "star")]


def test_in_a_large_scene_only_what_is_near_an_edit_is_ranked_again_and_agrees_with_ranking_it_all(editor, monkeypatch):
    edit, sizes, rankings = editor(), [], ranking.rankings
    objects = [shapes.SHAPES[NAMES[n % len(NAMES)]](250 * (n % 10), 250 * (n // 10), 150 + n) for n in range(70)]
    for number, strokes in enumerate(objects[:60]):
        edit.draw(f"o{number}", strokes)
    shown(edit)
    monkeypatch.setattr(ranking, "rankings", lambda scene, groups: sizes.append(len(groups)) or rankings(scene, groups))
    for number, strokes in enumerate(objects[60:], 60):
        edit.draw(f"o{number}", strokes)
        labels = [label for _, label in shown(edit)]
    [scene] = snapshot.read([edit.scene.pk])
    [whole] = scene.recogniser.rank([list(map(SceneObject, objects))])
    assert (labels, sizes) == ([each.guesses[0].label for each in whole], [2 * ranking.REACH + 1] * 10)
