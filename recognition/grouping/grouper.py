"""Groups loose strokes into objects, a bounded window at a time, so that a stroke costs the same in any scene."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, count, takewhile

import numpy as np
from numpy.typing import NDArray

from classifier.model import Model
from ink.scene import Box, Scene, SceneObject, Stroke
from recognition.grouping import segmentation
from recognition.grouping.objectness import objectness, uncertain_runs
from recognition.grouping.runtime import grouping_model

NEW = -1
WINDOW = 48  # strokes in a row that the network sees at most
LOOKBACK = 24  # of which so many come before the new ones
REVISABLE = 8  # a stroke may change group until so many more are drawn
RECALLED = 12  # strokes of earlier objects that join the window
CLASSIFIER_CALLS = 2  # the most runs to classify, plus one for each new stroke; most are in the model's cache
HYSTERESIS = 1.0  # log-odds in favour of the last result
REJOIN = -1.0  # log-odds above which a run is added to an earlier object


def group_strokes(strokes: Sequence[Stroke], model: Model, previous: Sequence[Sequence[int]] = ()) -> list[list[int]]:
    """Return the indices of each object's strokes, in drawing order.

    `previous` is the last result, as indices into `strokes`. Strokes that it lacks are assigned to objects, and only
    the `REVISABLE` strokes before them are reconsidered.
    """
    owners = np.full(len(strokes), NEW)
    owners[list(chain.from_iterable(previous))] = np.repeat(range(len(previous)), list(map(len, previous)))
    groups: dict[int, list[int]] = {}
    for index, owner in enumerate(assign_strokes(strokes, owners, model).tolist()):
        groups.setdefault(owner, []).append(index)
    return list(groups.values())


def assign_strokes(
    strokes: Sequence[Stroke],
    owners: NDArray[np.intp],
    model: Model,
    *,
    first_points: NDArray[np.complex128] | None = None,
    hurry: bool = False,
) -> NDArray[np.intp]:
    """`group_strokes` on arrays: each stroke's group as a number, or `NEW`, and the same with none left `NEW`.

    A caller that keeps `first_points`, each stroke's as x + iy, spares a pass over all the strokes. With `hurry`, the
    classifier is not asked.
    """
    grouping = _Grouping(strokes, model, owners, hurry=hurry)
    if first_points is not None:
        grouping.first_points = first_points
    while len(new := np.flatnonzero(grouping.owners == NEW)):
        first = int(new[0])
        room = WINDOW - min(first, LOOKBACK)
        grouping.assign(first, first + int((new[:room] == first + np.arange(len(new[:room]))).sum()))
    return grouping.owners


def group_scene(scene: Scene, model: Model) -> Scene:
    """Turn the scene's loose strokes into proposed objects, which follow the objects it already has."""
    taken = set(chain.from_iterable(scene.stroke_numbers()))
    numbers = [number for number in range(len(taken) + len(scene.loose)) if number not in taken]
    found = (
        SceneObject(tuple(scene.loose[i] for i in group), numbers=tuple(numbers[i] for i in group), proposed=True)
        for group in group_strokes(scene.loose, model)
    )
    return replace(scene, objects=(*scene.objects, *found), loose=())


class _Grouping:
    def __init__(self, strokes: Sequence[Stroke], model: Model, owners: NDArray[np.intp], *, hurry: bool) -> None:
        self.strokes, self.model, self.hurry = strokes, model, hurry
        self.owners, self.shown = owners.copy(), owners
        self.unused = count(owners.max(initial=NEW) + 1)

    def assign(self, first: int, end: int) -> None:
        """Find owners for the strokes from `first` up to `end`."""
        start = max(first - LOOKBACK, 0)
        ahead = list(takewhile(lambda i: self.owners[i] != NEW, range(end, min(end + REVISABLE, len(self.strokes)))))
        reopened = first if ahead else max(first - REVISABLE, 0)  # restoring an old stroke regroups no others
        window = np.array([*self._recall(start, reopened, first, end), *range(start, end), *ahead])
        strokes, shown = [self.strokes[i] for i in window], self.shown[window]
        owners = np.where((window >= reopened) & (window < end), NEW, self.owners[window])

        runs, same = grouping_model()(strokes)
        hysteresis = HYSTERESIS * np.outer(shown != NEW, shown != NEW) * np.where(shown[:, None] == shown, 1, -1)
        evidence = (
            segmentation.pause_evidence(strokes, np.diff(window, prepend=-2) == 1) - np.r_[0, hysteresis.diagonal(1)]
        )
        alone = segmentation.isolated(strokes)
        evidence += segmentation.DECISIVE * (alone | np.roll(alone, 1))
        same = same + hysteresis - segmentation.DECISIVE * (alone[:, None] | alone)
        scores = np.where(segmentation.allowed_runs(owners), runs + evidence[:, None], segmentation.IMPOSSIBLE)
        most = CLASSIFIER_CALLS + end - first
        if not self.hurry and (asked := uncertain_runs(segmentation.run_probabilities(scores), most)):
            drawings = [strokes[i : j + 1] for i, j in asked]
            scores[tuple(np.transpose(asked))] += objectness(self.model, grouping_model().objectness_weights, drawings)
        found = segmentation.best_runs(scores)
        for run in found:
            owners[run] = owners[run].max()
        for run in found:
            if owners[run.start] == NEW:
                owners[run] = self._owner_for(run, owners, same)
        self.owners[window] = owners

    def _owner_for(self, run: range, owners: NDArray[np.intp], same: NDArray[np.floating]) -> int:
        """The earlier object that the run rejoins, or a new one. The runs that it was just cut from are excluded."""
        neighbours = owners[max(run.start - 1, 0) : run.stop + 1].tolist()
        affinity = same[run].mean(0)
        odds = {owner: affinity[owners == owner].mean() for owner in set(owners.tolist()).difference(neighbours)}
        best = max(odds, key=odds.__getitem__, default=NEW)
        return best if best != NEW and odds[best] > REJOIN else next(self.unused)

    def _recall(self, start: int, reopened: int, first: int, end: int) -> list[int]:
        """Strokes before `start` that matter: from revisable strokes' objects and objects under the new ones."""
        if not start:
            return []
        earlier, first_points = self.owners[:start], self.first_points[first:end]
        wanted = set(self.owners[reopened:first].tolist()) & set(earlier.tolist())
        distances = np.abs(self.first_points[:start, None] - first_points).min(1)
        for _ in range(3):
            members = np.flatnonzero(earlier == earlier[distances.argmin()])
            distances[members] = np.inf
            left, top, right, bottom = Box.around([self.strokes[i] for i in members[:RECALLED]])
            reach = max(right - left, bottom - top) / 4
            across, down = (
                np.abs(first_points.real - (left + right) / 2),
                np.abs(first_points.imag - (top + bottom) / 2),
            )
            if ((across <= (right - left) / 2 + reach) & (down <= (bottom - top) / 2 + reach)).any():
                wanted.add(earlier[members[0]])
        each = max(RECALLED // max(len(wanted), 1), 1)
        return sorted(i for owner in wanted for i in np.flatnonzero(earlier == owner)[:each].tolist())

    @cached_property
    def first_points(self) -> NDArray[np.complex128]:
        """Where each stroke begins. This is all that is read of strokes outside the window."""
        return np.array([complex(stroke.item(0), stroke.item(1)) for stroke in self.strokes])
