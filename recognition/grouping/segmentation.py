"""Cuts a window of strokes into runs. Entry (i, j) of every matrix here is about the run of strokes i to j."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from operator import add
from statistics import median_low

import numpy as np
from numpy.typing import NDArray

from ink.scene import Stroke
from recognition.grouping.features import boxes

Matrix = NDArray[np.float64]

IMPOSSIBLE = -np.inf
RUN_COST = 0.2  # subtracted from each run's probability, so that unlikely runs are not chosen
ISOLATED = 2  # times the larger stroke's size
DECISIVE = 30  # log-odds
PAUSE_WEIGHT = 1.0
PAUSE_RANGE = (-1.0, 2.5)
SHORT_PAUSE = 150  # ms; shorter pauses are all alike


def run_probabilities(scores: Matrix) -> Matrix:
    """Return each run's probability, where a way to cut is as likely as the exponential of its runs' scores."""
    n = len(scores)
    both = np.array([scores.T, scores[::-1, ::-1]])
    sums = np.zeros((2, n + 1))  # log-sums over all ways to cut the first j strokes, and the last j
    for j in range(1, n + 1):
        np.logaddexp.reduce(sums[:, :j] + both[:, j - 1, :j], axis=1, out=sums[:, j])
    before, after = sums[0], sums[1, ::-1]
    return np.exp(np.where(_backwards(n), IMPOSSIBLE, before[:-1, None] + scores + (after[1:] - before[n])))


def best_runs(scores: Matrix, probabilities: Matrix) -> list[range]:
    """Return the way to cut that is expected to get the most runs exactly right."""
    totals, starts = [0.0], [0]
    for gains in np.where(scores > IMPOSSIBLE, probabilities - RUN_COST, IMPOSSIBLE).T.tolist():
        options = list(map(add, totals, gains))
        totals.append(max(options))
        starts.append(options.index(totals[-1]))
    cuts = [len(scores)]
    while cuts[-1]:
        cuts.append(starts[cuts[-1]])
    return [range(*bounds) for bounds in pairwise(reversed(cuts))]


def allowed_runs(owners: Sequence[int]) -> NDArray[np.bool_]:
    """Which runs neither split nor merge settled objects. A stroke is settled if its owner is not negative."""
    n = len(owners)
    allowed = np.zeros((n, n), bool)
    end = settled = n  # going back: where a run from here must stop, and the next settled stroke
    for i in reversed(range(n)):
        if owners[i] >= 0:
            end, settled = settled if settled < n and owners[settled] != owners[i] else end, i
        allowed[i, i:end] = i == 0 or owners[i] < 0 or owners[i] != owners[i - 1]
    return allowed


def isolated(strokes: Sequence[Stroke]) -> NDArray[np.bool_]:
    """Which strokes are far from all others. The network would take any scattered marks for grass or rain."""
    _, low, high = boxes(strokes)
    sizes, gaps = np.maximum(*(high - low)), np.maximum(*(low[:, :, None] - high[:, None]))
    return (np.maximum(gaps, gaps.T) <= ISOLATED * np.maximum(sizes[:, None], sizes)).sum(1) == 1


def pause_evidence(strokes: Sequence[Stroke], follows: Sequence[bool]) -> NDArray[np.float64]:
    """Log-odds for a cut before each stroke, from how long the pen was up compared with this person's median pause.

    `follows` says which strokes came straight after the one before them in the window.
    """
    lengths = {
        i: math.log(pause + SHORT_PAUSE)
        for i, (last, stroke) in enumerate(pairwise(strokes), 1)
        if follows[i] and last.shape[1] > 2 and stroke.shape[1] > 2
        if (pause := stroke.item(0, 2) - last.item(-1, 2)) >= 0  # a clock that runs backwards says nothing
    }
    evidence = np.zeros(len(strokes))
    if lengths:
        excess = np.subtract(list(lengths.values()), median_low(lengths.values()))
        evidence[list(lengths)] = PAUSE_WEIGHT * excess.clip(*PAUSE_RANGE)
    return evidence


@lru_cache(maxsize=64)
def _backwards(n: int) -> NDArray[np.bool_]:
    return np.tri(n, k=-1, dtype=bool)
