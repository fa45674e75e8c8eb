from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognition.grouping import segmentation


def all_ways(n):
    for count in range(n):
        for positions in combinations(range(1, n), count):
            yield [(i, j - 1) for i, j in pairwise((0, *positions, n))]


@given(st.integers(1, 7), st.integers(0, 1000))
def test_chances_and_the_best_runs_agree_with_trying_every_way(n, seed):
    scores = np.random.default_rng(seed).normal(0, 3, (n, n))
    expected = np.zeros((n, n))
    weights = [(way, np.exp(sum(scores[run] for run in way))) for way in all_ways(n)]
    for way, weight in weights:
        expected[tuple(np.transpose(way))] += weight / sum(weight for _, weight in weights)
    assert segmentation.run_probabilities(scores) == pytest.approx(expected)
    best = max(all_ways(n), key=lambda way: sum(expected[run] - segmentation.RUN_COST for run in way))
    assert [(run[0], run[-1]) for run in segmentation.best_runs(scores, expected)] == best


def test_settled_strokes_are_neither_parted_nor_united():
    allowed_runs = segmentation.allowed_runs([4, 4, -1, 7])
    ways = [way for way in all_ways(4) if all(allowed_runs[run] for run in way)]
    assert sorted(ways) == [[(0, 1), (2, 2), (3, 3)], [(0, 1), (2, 3)], [(0, 2), (3, 3)]]


def evidence(*times, follows=True):
    strokes = [np.array([[0, 0, time]] if time is not None else [[0, 0]], float) for time in times]
    return segmentation.pause_evidence(strokes, [follows] * len(times)).tolist()


def test_only_a_pause_that_is_unusual_for_this_person_is_evidence():
    assert evidence(0, 5000, 10_000, 15_000) == [0, 0, 0, 0]
    assert evidence(0, 300, 600, 600_000) == [0, 0, 0, segmentation.PAUSE_WEIGHT * segmentation.PAUSE_RANGE[1]]
    assert evidence(0, 2000, 4000, 4100)[-1] < 0


def test_missing_times_clocks_that_restart_and_skipped_strokes_say_nothing():
    assert evidence(0, 300, None, 9000) == [0, 0, 0, 0]
    assert evidence(9000, 9300, 9600, 0) == [0, 0, 0, 0]
    assert evidence(0, 300, 600, 9000, follows=False) == [0, 0, 0, 0]
