"""Ranks a scene's groups again after an edit. In a large scene, only those near what the edit touched."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np

from classifier.model import Drawing
from classifier.protocol import Classifier
from recognition.recogniser import Guess, Ranking
from relations.scene_arrays import SceneArrays
from scenes.live import second_look
from scenes.live.groups import StrokeGroup
from scenes.live.second_look import LiveModel
from scenes.live.snapshot import SceneSnapshot

TOP = 5
REACH = 16
"""An edit changes the rankings of so many objects before and after it in drawing order. As many again are context."""


def described(guesses: Iterable[Guess]) -> list[dict[str, Any]]:
    return [{"label": guess.label, "probability": round(float(guess.probability), 4)} for guess in guesses]


def ranked(ranking: Ranking | None, look: str = "") -> dict[str, Any]:
    """Only a full model's rankings say which `look` they are from."""
    if ranking is None:
        return {"ranking": [], "network": None}
    fields = {"ranking": described(ranking.guesses), "network": described([ranking.network])[0]}
    return fields | {"unsure": ranking.unsure} | ({"look": look} if look else {})


def look_of(model: Classifier, drawing: Drawing) -> str:
    if isinstance(model, LiveModel):
        return model.looks([drawing])[1][0]
    return "" if model is model.fast else "second"


def add_logits(scenes: Iterable[tuple[SceneSnapshot, list[StrokeGroup]]]) -> None:
    """Runs each model once, on all the groups that it has not seen."""
    unseen: dict[Classifier, list[StrokeGroup]] = {}
    for scene, groups in scenes:
        if all(group.drawn.label for group in groups):
            continue
        if isinstance(model := scene.recogniser.model, LiveModel):
            _add_looks(scene, groups, model)
        else:
            unseen.setdefault(model, []).extend(group for group in groups if group.logits is None)
    for model, groups in unseen.items():
        for group, logits in zip(groups, model.logits([group.drawn.strokes for group in groups]), strict=True):
            group.logits = logits.copy()  # a view would keep the batch alive


def _add_looks(scene: SceneSnapshot, groups: list[StrokeGroup], model: LiveModel) -> None:
    """Takes the second looks that have arrived, and asks for the others if anybody will see them."""
    outdated = ("", "first") if second_look.have_arrived(scene.id) else ("",)
    due = [group for group in groups if group.look in outdated]
    for group, logits, look in zip(due, *model.looks([group.drawn.strokes for group in due]), strict=True):
        if look != group.look:
            group.logits, group.look = logits.copy(), look
            scene.groups.touched.append(group.first)
    if scene.rules.live_labels:
        waiting = [group.drawn.strokes for group in groups if group.look == "first" and not group.drawn.label]
        second_look.request(scene.id, model, waiting, edited=scene.revision != scene.labelled_revision)


def rank(scene: SceneSnapshot, groups: list[StrokeGroup]) -> bytes:
    """The unlabelled groups with their rankings, as JSON. `add_logits` comes first."""
    touched, scene.groups.touched = scene.groups.touched, []
    if touched and any(group.drawn.label is None for group in groups):
        context, due = _around(touched, groups)
        for group, ranking in zip(context, rankings(scene, context), strict=True):
            if group.drawn.label is None and group in due:
                fields = {"object": group.key, "strokes": group.strokes} | ranked(ranking, group.look)
                group.ranked = msgspec.json.encode(fields)
    return b"[" + b",".join([group.ranked for group in groups if group.ranked]) + b"]"


def rankings(scene: SceneSnapshot, groups: Sequence[StrokeGroup]) -> list[Ranking | None]:
    recogniser, labels = scene.recogniser, [group.drawn.label for group in groups]
    if not recogniser.categories or None not in labels:
        return [None] * len(groups)
    logits = np.array([group.logits for group in groups])
    arrays = SceneArrays.of(np.array([group.drawn.box for group in groups]), labels, logits, recogniser.columns)
    found = dict(zip(arrays.targets.tolist(), recogniser.rank_arrays(arrays, TOP), strict=True))
    return [found.get(index) for index in range(len(groups))]


def _around(touched: list[int], groups: list[StrokeGroup]) -> tuple[list[StrokeGroup], set[StrokeGroup]]:
    """The groups to rank together, and those of them whose ranking is to be replaced.

    Neighbours count by how close they are in drawing order as well as on the page. Leaving out those far in order
    changes a ranking less than leaving out those far on the page.
    """
    first, last = (bisect_left(groups, end(touched), key=lambda group: group.first) for end in (min, max))
    context, due = (groups[max(first - reach, 0) : last + reach + 1] for reach in (2 * REACH, REACH))
    return context, set(groups if len(context) == len(groups) else due)
