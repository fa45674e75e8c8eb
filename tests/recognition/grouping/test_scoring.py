from dataclasses import replace

import pytest

from classifier.model import Model
from ink.scene import Scene, SceneObject
from recognition.grouping.runtime import grouping_model
from recognition.grouping.scoring import best_ious, score_grouping, ungroup
from recognition.recogniser import Recogniser
from relations.graph import Graph
from tests import shapes


@pytest.fixture(scope="module")
def recogniser():
    return Recogniser(Model.load(threads=1), Graph.load())


def test_each_object_is_compared_with_its_closest_group():
    assert best_ious([[0, 1], [2, 3, 4], [5]], [[0, 1], [2], [3, 4, 5]]) == [1, 2 / 4, 1 / 3]


def test_strokes_come_apart_in_the_order_they_were_drawn():
    a, b, c = shapes.tree()
    strokes, truth = ungroup(Scene("", (SceneObject((a, c), numbers=(0, 7)), SceneObject((b,), numbers=(3,)))))
    assert (list(map(id, strokes)), truth) == ([id(a), id(b), id(c)], [[0, 2], [1]])


def test_strokes_are_averaged_by_scene_and_labels_by_object(recogniser):
    house, tree, sun = shapes.scene("house", "tree", "sun").objects
    mislabelled = Scene("a", (house, tree, replace(sun, label="zebra")))
    two_as_one = Scene("b", (SceneObject((*shapes.cloud(), *shapes.star(600)), "cloud"),))
    score = score_grouping([mislabelled, two_as_one, Scene("empty")], recogniser)
    assert (score.scenes, score.objects) == (2, 4)
    assert (score.exact, score.stroke_iou, score.exact_and_labelled) == (0.5, 0.75, 0.5)


def test_scenes_that_the_grouping_network_learned_from_are_left_out(recogniser, monkeypatch):
    learned, fresh = shapes.scene("house", "tree"), shapes.scene("sun", "cup", "star")
    monkeypatch.setattr(grouping_model(), "learned_from", {learned.fingerprint})
    score = score_grouping([learned, fresh], recogniser)
    assert (score.scenes, score.objects, score.left_out) == (1, 3, 1)
