"""How closely automatic grouping finds the objects that people marked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from ink.scene import Scene, SceneObject, Stroke
from recognition.grouping import group_strokes
from recognition.grouping.runtime import grouping_model
from recognition.recogniser import Recogniser


@dataclass(frozen=True)
class GroupingScore:
    scenes: int
    objects: int
    exact: float
    """The share of a scene's objects that got exactly their strokes, averaged over scenes."""
    stroke_iou: float
    """Each object's best intersection over union with a group, counted in strokes; averaged like `exact`."""
    exact_and_labelled: float
    """The share of all labelled objects that got exactly their strokes and, with no label given, their label."""
    left_out: int = 0
    """Scenes that were not scored because the grouping network learned from them."""


def ungroup(scene: Scene) -> tuple[list[Stroke], list[list[int]]]:
    """Return the strokes of the scene's objects in drawing order, and each object's indices among them."""
    numbers = scene.stroke_numbers()
    strokes = {
        n: s for own, drawn in zip(numbers, scene.objects, strict=True) for n, s in zip(own, drawn.strokes, strict=True)
    }
    index = {number: i for i, number in enumerate(sorted(strokes))}
    return [strokes[number] for number in index], [sorted(index[number] for number in own) for own in numbers]


def best_ious(truth: Sequence[Sequence[int]], groups: Sequence[Sequence[int]]) -> list[float]:
    """Return each true object's best intersection over union with a group: 1 where it was found exactly."""
    group_of = {index: group for group in map(frozenset, groups) for index in group}
    return [
        max(len(group.intersection(own)) / len(group.union(own)) for group in {group_of[index] for index in own})
        for own in truth
    ]


def score_grouping(scenes: Iterable[Scene], recogniser: Recogniser) -> GroupingScore:
    """Ungroup the scenes' objects, group and label their strokes afresh, and compare."""
    marked = [scene for scene in map(Scene.without_proposals, scenes) if scene.objects]
    unseen = [scene for scene in marked if scene.fingerprint not in grouping_model().learned_from]
    by_scene, correct = [], []
    for scene in unseen:
        strokes, truth = ungroup(scene)
        groups = group_strokes(strokes, recogniser.model)
        by_scene.append(best_ious(truth, groups))
        [rankings] = recogniser.rank([[SceneObject(tuple(strokes[i] for i in group)) for group in groups]], top=1)
        labels = {
            tuple(group): ranking.guesses[0].label
            for group, ranking in zip(groups, rankings, strict=True)
            if ranking and ranking.guesses
        }
        correct += [
            labels.get(tuple(own)) == drawn.label
            for own, drawn in zip(truth, scene.objects, strict=True)
            if drawn.label is not None
        ]
    return GroupingScore(
        scenes=len(by_scene),
        objects=sum(map(len, by_scene)),
        exact=fmean([fmean(iou == 1 for iou in ious) for ious in by_scene] or [0]),
        stroke_iou=fmean([fmean(ious) for ious in by_scene] or [0]),
        exact_and_labelled=fmean(correct or [0]),
        left_out=len(marked) - len(unseen),
    )
