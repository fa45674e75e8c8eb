"""Cuts a window of strokes into runs. Entry (i, j) of every matrix here is about the run of strokes i to j."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ink.scene import Stroke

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
    before, after = np.zeros(n + 1), np.zeros(n + 1)  # forward and backward log-sums over all ways to cut
    for j in range(n):
        before[j + 1] = np.logaddexp.reduce(before[: j + 1] + scores[: j + 1, j])
        i = n - 1 - j
        after[i] = np.logaddexp.reduce(after[i + 1 :] + scores[i, i:])
    return np.exp(np.where(np.tri(n, k=-1), IMPOSSIBLE, before[:-1, None] + scores + after[1:] - before[n]))


def best_runs(scores: Matrix) -> list[range]:
    """Return the way to cut that is expected to get the most runs exactly right."""
    gains = np.where(scores > IMPOSSIBLE, run_probabilities(scores) - RUN_COST, IMPOSSIBLE)
    totals, starts = np.zeros(len(gains) + 1), [0]
    for j in range(len(gains)):
        options = totals[: j + 1] + gains[: j + 1, j]
        starts.append(int(options.argmax()))
        totals[j + 1] = options[starts[-1]]
    cuts = [len(gains)]
    while cuts[-1]:
        cuts.append(starts[cuts[-1]])
    return [range(*bounds) for bounds in pairwise(reversed(cuts))]


def allowed_runs(owners: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Which runs neither split nor merge settled objects. A stroke is settled if its owner is not negative."""
    n = len(owners)
    settled = owners >= 0
    clash = np.triu(settled[:, None] & settled & (owners[:, None] != owners))
    holds_clash = np.logical_or.accumulate(np.logical_or.accumulate(clash, axis=1)[::-1], axis=0)[::-1]
    may_start = np.r_[True, ~settled[1:] | (owners[1:] != owners[:-1])]
    return ~np.tri(n, k=-1, dtype=bool) & ~holds_clash & may_start[:, None]


def isolated(strokes: Sequence[Stroke]) -> NDArray[np.bool_]:
    """Which strokes are far from all others. The network would take any scattered marks for grass or rain."""
    points, firsts = np.concatenate([stroke[:, :2] for stroke in strokes]), np.cumsum([0, *map(len, strokes[:-1])])
    low, high = np.minimum.reduceat(points, firsts), np.maximum.reduceat(points, firsts)
    sizes, gaps = (high - low).max(1), (low[:, None] - high).max(2)
    return (np.maximum(gaps, gaps.T) <= ISOLATED * np.maximum(sizes[:, None], sizes)).sum(1) == 1


def pause_evidence(strokes: Sequence[Stroke], follows: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Log-odds for a cut before each stroke, from how long the pen was up compared with this person's median pause.

    `follows` says which strokes came straight after the one before them in the window.
    """
    times = np.array([(s[0, 2], s[-1, 2]) if s.shape[1] > 2 else (np.nan, np.nan) for s in strokes])
    pauses = np.r_[np.nan, times[1:, 0] - times[:-1, 1]]
    known = follows & (pauses >= 0)  # a clock that runs backwards says nothing
    evidence = np.zeros(len(strokes))
    if known.any():
        lengths = np.log(pauses[known] + SHORT_PAUSE)
        median = np.sort(lengths)[(len(lengths) - 1) // 2]
        evidence[known] = PAUSE_WEIGHT * np.clip(lengths - median, *PAUSE_RANGE)
    return evidence
