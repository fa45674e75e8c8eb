"""Groups loose strokes into objects, a bounded window at a time, so that a stroke costs the same in any scene."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, compress, count, pairwise, takewhile
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from classifier.protocol import Classifier
from ink.scene import Box, Scene, SceneObject, Stroke
from recognition.grouping import segmentation
from recognition.grouping.objectness import MIN_UNCERTAINTY, terms, uncertain_runs, weight_vector
from recognition.grouping.runtime import grouping_model

NEW = -1
WINDOW = 48  # strokes in a row that the network sees at most
LOOKBACK = 24  # of which so many come before the new ones
HURRIED_LOOKBACK = 16
REVISABLE = 8  # a stroke may change group until so many more are drawn
RECALLED = 12  # strokes of earlier objects that join the window
CLASSIFIER_CALLS = 2  # the most runs to classify, plus one for each new stroke; most are in the model's cache
DOUBT = 0.2  # a live stroke's few questions seldom overturn a run whose probability is nearer than this to 0 or 1
HYSTERESIS = 1.0  # log-odds in favour of the last result
CUT = 0.5  # log-odds in favour of every cut: real scenes are more crowded than those that training composes
REJOIN = -0.5  # log-odds above which a run is added to an earlier object
REACH = 0.5  # the widest gap to that object, as a share of the larger of the two


def group_strokes(
    strokes: Sequence[Stroke], model: Classifier, previous: Sequence[Sequence[int]] = ()
) -> list[list[int]]:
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
    model: Classifier,
    *,
    first_points: NDArray[np.complex128] | None = None,
    hurry: bool = False,
) -> NDArray[np.intp]:
    """`group_strokes` on arrays: each stroke's group as a number, or `NEW`, and the same with none left `NEW`.

    A caller that keeps `first_points`, each stroke's as x + iy, spares a pass over all the strokes. With `hurry`, the
    classifier is not asked and the network sees fewer strokes.
    """
    grouping = _Grouping(strokes, model, owners, hurry=hurry)
    if first_points is not None:
        grouping.first_points = first_points
    while len(new := np.flatnonzero(grouping.owners == NEW)):
        first = int(new[0])
        room = WINDOW - min(first, LOOKBACK)
        grouping.assign(first, first + int((new[:room] == first + np.arange(len(new[:room]))).sum()))
    return grouping.owners


def group_scene(scene: Scene, model: Classifier) -> Scene:
    """Turn the scene's loose strokes into proposed objects, which follow the objects it already has."""
    taken = set(chain.from_iterable(scene.stroke_numbers()))
    numbers = [number for number in range(len(taken) + len(scene.loose)) if number not in taken]
    found = (
        SceneObject(tuple(scene.loose[i] for i in group), numbers=tuple(numbers[i] for i in group), proposed=True)
        for group in group_strokes(scene.loose, model)
    )
    return replace(scene, objects=(*scene.objects, *found), loose=())


def _within_reach(run: Sequence[Stroke], earlier: Sequence[Stroke]) -> bool:
    """The network sometimes takes two plain shapes for parts of one thing, however far apart they are."""
    (low, high), (other_low, other_high) = (np.reshape(Box.around(ink), (2, 2)) for ink in (run, earlier))
    return np.maximum(low - other_high, other_low - high).max() <= REACH * np.max([high - low, other_high - other_low])


class _Grouping:
    def __init__(self, strokes: Sequence[Stroke], model: Classifier, owners: NDArray[np.intp], *, hurry: bool) -> None:
        self.strokes, self.model, self.hurry = strokes, model, hurry
        self.owners, self.shown = owners.copy(), owners
        self.unused = count(int(owners.max(initial=NEW)) + 1)

    def assign(self, first: int, end: int) -> None:
        """Find owners for the strokes from `first` up to `end`."""
        start = max(first - (HURRIED_LOOKBACK if self.hurry else LOOKBACK), 0)
        ahead = list(takewhile(lambda i: self.owners[i] != NEW, range(end, min(end + REVISABLE, len(self.strokes)))))
        reopened = first if ahead else max(first - REVISABLE, 0)  # restoring an old stroke regroups no others
        window = [*self._recall(start, reopened, first, end), *range(start, end), *ahead]
        strokes, shown, owners = [self.strokes[i] for i in window], self.shown[window], self.owners[window].tolist()
        opened = window.index(reopened)
        owners[opened : opened + end - reopened] = [NEW] * (end - reopened)

        runs, same = grouping_model()(strokes)
        hysteresis = np.where(shown[:, None] == shown, HYSTERESIS, -HYSTERESIS) * (
            np.minimum.outer(shown, shown) != NEW
        )
        alone = segmentation.isolated(strokes)
        evidence = segmentation.pause_evidence(strokes, [False, *(j == i + 1 for i, j in pairwise(window))])
        evidence[1:] += CUT + segmentation.DECISIVE * (alone[1:] | alone[:-1]) - hysteresis.diagonal(1)
        same = same + hysteresis - segmentation.DECISIVE * (alone[:, None] | alone)

        # The cuts between settled strokes are certain, so only the last settled run takes part.
        cut = max(opened - 1, 0)
        while cut and owners[cut - 1] == owners[cut]:
            cut -= 1
        allowed = segmentation.allowed_runs(owners[cut:])
        scores = np.where(allowed, runs[cut:, cut:] + evidence[cut:, None], segmentation.IMPOSSIBLE)
        complete = not cut and end - first > 1  # a live stroke may be the next object's first
        best = self._cut(strokes[cut:], scores, end - first, complete=complete)
        found = [slice(cut + run.start, cut + run.stop) for run in best]
        for run in found:
            owners[run] = [max(owners[run])] * len(owners[run])
        for run in found:
            if owners[run.start] == NEW:
                owners[run] = [self._owner_for(run, strokes, owners, same)] * len(owners[run])
        self.owners[window] = owners

    def _cut(self, strokes: Sequence[Stroke], scores: segmentation.Matrix, new: int, *, complete: bool) -> list[range]:
        """The best runs, once the classifier has been asked about the doubtful ones."""
        probabilities = segmentation.run_probabilities(scores)
        margin = DOUBT if new == 1 else MIN_UNCERTAINTY
        if not self.hurry and (asked := uncertain_runs(probabilities, CLASSIFIER_CALLS + new, margin)):
            weights = weight_vector(self.model.fast, grouping_model().objectness_weights)
            scores[tuple(np.transpose(asked))] += terms(self.model.fast, strokes, asked, complete=complete) @ weights
            probabilities = segmentation.run_probabilities(scores)
        return segmentation.best_runs(scores, probabilities)

    def _owner_for(self, run: slice, strokes: list[Stroke], owners: list[int], same: NDArray[np.floating]) -> int:
        """The earlier object that the run rejoins, or a new one. The runs that it was just cut from are excluded."""
        excluded, odds = owners[max(run.start - 1, 0) : run.stop + 1], defaultdict(list)
        for owner, total in zip(owners, same[run].sum(0).tolist(), strict=True):
            if owner not in excluded:
                odds[owner].append(total / (run.stop - run.start))
        for affinity, owner in sorted(((fmean(values), owner) for owner, values in odds.items()), reverse=True):
            if affinity > REJOIN and _within_reach(strokes[run], list(compress(strokes, np.equal(owners, owner)))):
                return owner
        return next(self.unused)

    def _recall(self, start: int, reopened: int, first: int, end: int) -> list[int]:
        """Strokes before `start` that matter: from revisable strokes' objects and objects under the new ones."""
        if not start:
            return []
        earlier, points = self.owners[:start], self.first_points[first:end]
        members = {owner: (earlier == owner).nonzero()[0] for owner in set(self.owners[reopened:first].tolist())}
        distances = np.abs(points[:, None] - self.first_points[:start]).min(0)
        for _ in range(3):
            owner = earlier.item(distances.argmin())
            own = (earlier == owner).nonzero()[0]
            distances[own] = np.inf
            left, top, right, bottom = Box.around([self.strokes[i] for i in own[:RECALLED].tolist()])
            reach = max(right - left, bottom - top) / 4
            if any(max(left - p.real, p.real - right, top - p.imag, p.imag - bottom) <= reach for p in points.tolist()):
                members[owner] = own
        wanted = [own for own in members.values() if len(own)]
        return sorted(i for own in wanted for i in own[: max(RECALLED // len(wanted), 1)].tolist())

    @cached_property
    def first_points(self) -> NDArray[np.complex128]:
        """Where each stroke begins. This is all that is read of strokes outside the window."""
        return np.array([complex(stroke.item(0), stroke.item(1)) for stroke in self.strokes])
