"""Teach a network new categories and a new crowd's way of drawing, by refitting its last layer.

The body stays as it is, so this needs no torch and runs once over each drawing. The features of training drawings that
the model file keeps are rehearsed beside the new examples, which stops a new category from taking over its neighbours.
A head here is a row for each category, with the bias as its last column.
"""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp, softmax

from classifier.model import Drawing, Model
from classifier.weights import LABEL_SMOOTHING, ModelCard, Weights

Floats = NDArray[np.float32]
Progress = Callable[[str], None]

MAX_CATEGORY_WEIGHT = 20  # for all of a category's examples, so that a study's frequencies do not become a prior
MEMORY_WEIGHT, MEMORY_WEIGHT_NEW = 0.2, 0.04  # of each remembered drawing, in fitting known and new categories
L2, L2_NEW = 50.0, 1.0  # penalties on the change in their weights
STEPS = 60
FOLDS = 4
SHIFTS = np.arange(-4, 4.1, 0.25)  # of the new categories' logits
MAX_SHARE = 0.05  # of all objects, that one new category is expected to be
LOSS_AVERSION = 4  # a right answer that the study had before counts as this many new ones
MAX_FORGOTTEN = 0.025  # the share of the remembered drawings that new categories may spoil
FEW_CATEGORIES = 5
CHUNK = 256  # drawings between reports of progress


def refit(model: Model, drawings: Sequence[Drawing], labels: Sequence[str], progress: Progress) -> Weights:
    """Weights whose categories are the model's, followed by the labels that it lacks."""
    categories = (*model.categories, *sorted(set(labels) - set(model.categories)))
    features, columns = features_of(model, drawings, progress), np.array([categories.index(name) for name in labels])
    head, memory = head_of(model.weights), model.weights.memory()
    if (known := columns < len(head)).any():
        head = _refit_known(head, features[known], columns[known], memory, progress)
    if not known.all():
        head = np.vstack([head, _fit_new(head, features, columns, memory, progress)])
    return with_head(model.weights, replace(model.weights.card, categories=categories), head)


def features_of(model: Model, drawings: Sequence[Drawing], progress: Progress) -> Floats:
    chunks = []
    for first in range(0, len(drawings), CHUNK):
        progress(f"Looking at drawing {first + 1:,} of {len(drawings):,}")
        chunks.append(model.logits_and_features(drawings[first : first + CHUNK])[1])
    return np.vstack(chunks)


def head_of(weights: Weights) -> Floats:
    tensors = weights.with_prefix("head.")
    return np.column_stack([tensors["weight"], tensors["bias"]])


def with_head(weights: Weights, card: ModelCard, head: Floats) -> Weights:
    return Weights(card, weights.tensors | {"head.weight": head[:, :-1].astype(np.float16), "head.bias": head[:, -1]})


def fit_new_rows(
    head: Floats, features: Floats, classes: NDArray, added: int, weights: NDArray, l2: float, progress: Progress
) -> Floats:
    """Rows for `added` categories. Each competes with the others, and with all of the head's as the class `added`."""
    start = np.pad(logsumexp(_logits(head, features), 1, keepdims=True), ((0, 0), (added, 0)))
    return _solve(features, start, np.eye(added + 1, dtype=np.float32)[classes], weights, added, l2, progress)


def _refit_known(head: Floats, features: Floats, columns: NDArray, memory: Floats, progress: Progress) -> Floats:
    labelled = np.eye(len(head), dtype=np.float32)[columns] * (1 - LABEL_SMOOTHING) + LABEL_SMOOTHING / len(head)
    targets, inputs = np.vstack([labelled, softmax(_logits(head, memory), 1)]), np.vstack([features, memory])
    weights = np.append(_example_weights(columns), np.full(len(memory), MEMORY_WEIGHT))
    return head + _solve(inputs, _logits(head, inputs), targets, weights, len(head), L2, progress)


def _fit_new(head: Floats, features: Floats, columns: NDArray, memory: Floats, progress: Progress) -> Floats:
    """Rows for the categories after the head's, with the bias at which they gain most beyond what they take.

    That is judged on drawings held out in turn, since a fit on so few examples is nearly perfect on those it has seen.
    """
    added, inputs = columns.max() + 1 - len(head), np.vstack([features, memory])
    classes = np.append(np.where(columns < len(head), added, columns - len(head)), np.full(len(memory), added))
    weights = np.append(_example_weights(columns), np.full(len(memory), MEMORY_WEIGHT_NEW))
    known = _logits(head, inputs)

    def fit(rows: NDArray[np.bool_] | slice) -> Floats:
        return fit_new_rows(head, inputs[rows], classes[rows], added, weights[rows], L2_NEW, progress)

    folds = np.argsort(classes, kind="stable").argsort() % FOLDS
    new = np.empty((len(inputs), added), np.float32)
    for held_out in (folds == fold for fold in range(FOLDS)):
        new[held_out] = _logits(fit(~held_out), inputs[held_out])
    taken = (new.max(1) - known.max(1) + SHIFTS[:, None]) > 0  # (shifts, drawings)
    study, remembered, counts = slice(len(features)), slice(len(features), None), np.bincount(columns)[columns]
    gained = taken[:, study] @ ((new.argmax(1) == classes)[study] * np.minimum(1 / len(columns), MAX_SHARE / counts))
    lost = taken[:, study] @ (known[study].argmax(1) == columns) / len(columns)
    forgotten = taken[:, remembered] @ softmax(known[remembered], 1).max(1) / max(len(memory), 1)
    rows = fit(slice(None))
    worth = gained - np.maximum(LOSS_AVERSION * lost, forgotten) - 1e-4 * SHIFTS**2  # among equals, the least shift
    rows[:, -1] += SHIFTS[np.argmax(np.where(forgotten > MAX_FORGOTTEN, -np.inf, worth))]
    # Context lifts each new category further than could be seen here, so many of them share the room of a few.
    rows[:, -1] -= np.log(max(added / FEW_CATEGORIES, 1))
    return rows


def _example_weights(columns: NDArray) -> NDArray:
    return np.minimum(MAX_CATEGORY_WEIGHT / np.bincount(columns)[columns], 1)


def _logits(head: Floats, features: Floats) -> Floats:
    return features @ head[:, :-1].T + head[:, -1]


def _solve(
    features: Floats, start: Floats, targets: Floats, weights: NDArray, rows: int, l2: float, progress: Progress
) -> Floats:
    """Weighted softmax regression with an L2 penalty: the head to add to the first `rows` columns of logits `start`."""
    mean, weights = features.mean(0), weights.astype(np.float32)
    inputs = np.pad(features - mean, ((0, 0), (0, 1)), constant_values=3)

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        progress("Fitting the last layer")
        logits = start.copy()
        logits[:, :rows] += inputs @ flat.reshape(rows, -1).astype(np.float32).T
        likelihood = log_softmax(logits, 1)
        gradient = ((np.exp(likelihood) - targets)[:, :rows] * weights[:, None]).T @ inputs
        return float(l2 * flat @ flat / 2 - weights @ (targets * likelihood).sum(1)), gradient.ravel() + l2 * flat

    zero, options = np.zeros(rows * inputs.shape[1]), {"maxiter": STEPS, "maxcor": 5}
    head = minimize(loss, zero, jac=True, method="L-BFGS-B", options=options).x.reshape(rows, -1)
    head[:, -1] = 3 * head[:, -1] - head[:, :-1] @ mean
    return head.astype(np.float32)
