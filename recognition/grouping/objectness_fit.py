"""Fits the weights of `objectness.terms`, so that with the network's scores the true cuts are most likely."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from classifier.protocol import Classifier
from ink.scene import Stroke
from recognition.grouping import objectness, segmentation
from recognition.grouping.losses import run_loss
from recognition.grouping.runtime import GroupingModel

L2 = 4.0


class Case(NamedTuple):
    """A scene with doubtful runs. Strokes that no likely or true cut parts count as one, which keeps it small."""

    scores: segmentation.Matrix
    owners: NDArray[np.intp]
    rows: NDArray[np.intp]  # like `scores`: each run's row in the table of terms, or -1
    terms: NDArray[np.float64]


def fit_objectness(
    scenes: Iterable[tuple[Sequence[Stroke], Sequence[int]]], network: GroupingModel, model: Classifier, questions: int
) -> dict[str, float]:
    """`scenes` gives strokes and each one's object. They are read until `questions` runs have been classified."""
    cases, asked = [], 0
    with tqdm(desc="Asking the classifier", total=questions, disable=None) as progress:
        for strokes, owners in islice(scenes, questions):  # ends even if the network is sure of every run
            scores = network(strokes).runs.astype(np.float64)
            if runs := objectness.uncertain_runs(segmentation.run_probabilities(scores), len(strokes) + 2):
                cases.append(_case(scores, np.array(owners), runs, objectness.terms(model, strokes, runs), asked))
                asked += len(runs)
                progress.update(len(runs))
            if asked >= questions:
                break
    return dict(zip(objectness.term_names(model), _fit(cases), strict=True)) if cases else {}


def _case(
    scores: segmentation.Matrix,
    owners: NDArray[np.intp],
    runs: Sequence[tuple[int, int]],
    terms: NDArray[np.float64],
    first_row: int,
) -> Case:
    rows = np.full(scores.shape, -1)
    rows[tuple(np.transpose(runs))] = first_row + np.arange(len(runs))
    likely = segmentation.run_probabilities(scores).sum(1) > objectness.MIN_UNCERTAINTY / 4
    starts = np.flatnonzero(likely | (np.diff(owners, prepend=-1) != 0))
    kept = np.ix_(starts, np.append(starts[1:], len(owners)) - 1)
    return Case(scores[kept], owners[starts], rows[kept], terms)


def _fit(cases: Sequence[Case]) -> list[float]:
    by_size = defaultdict(list)
    for case in cases:
        by_size[len(case.owners)].append((case.scores, case.owners, case.rows))
    batches = [[torch.tensor(np.array(column)) for column in zip(*alike, strict=True)] for alike in by_size.values()]
    terms = torch.tensor(np.vstack([*(case.terms for case in cases), 0 * cases[0].terms[0]]))  # row -1 adds nothing
    weights = torch.zeros(terms.shape[1], dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        odds = terms @ weights
        total = L2 * weights @ weights / 2 + sum(run_loss(runs + odds[rows], owners) for runs, owners, rows in batches)
        total.backward()
        return total

    optimiser.step(loss)
    return [round(weight, 3) for weight in weights.tolist()]
