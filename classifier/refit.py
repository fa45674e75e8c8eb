"""Teach a model new categories and a new crowd's way of drawing, by refitting its last layer.

The body stays as it is, so this needs no torch and runs once over each drawing. The features of training drawings that
the model file keeps are rehearsed beside the new examples, which stops a new category from taking over its neighbours.
"""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from classifier.model import Drawing, Model
from classifier.weights import LABEL_SMOOTHING, Weights

Floats = NDArray[np.float32]

MAX_CATEGORY_WEIGHT = 20  # for all of a category's examples, so that a study's frequencies do not become a prior
MEMORY_WEIGHT = 0.2  # the weight of each drawing in the model's memory
L2, L2_NEW = 50.0, 10.0  # penalties on the change in the weights of known and of new categories
STEPS = 60
MAX_ACCURACY_DROP = 0.006  # the share of known categories' drawings that boosting the new ones may make wrong
MAX_BIAS_BOOST = 4.0  # in logits
CHUNK = 256  # drawings between reports of progress


def refit(model: Model, drawings: Sequence[Drawing], labels: Sequence[str], progress: Callable[[str], None]) -> Weights:
    """Weights whose categories are the model's, followed by the labels that it lacks."""
    categories = (*model.categories, *sorted(set(labels) - set(model.categories)))
    known, added = len(model.categories), len(categories) - len(model.categories)
    chunks = []
    for first in range(0, len(drawings), CHUNK):
        progress(f"Looking at drawing {first + 1:,} of {len(drawings):,}")
        chunks.append(model.logits_and_features(drawings[first : first + CHUNK])[1])
    features, columns = np.vstack(chunks), np.array([categories.index(label) for label in labels])
    targets = np.eye(len(categories), dtype=np.float32)[columns] * (1 - LABEL_SMOOTHING) + LABEL_SMOOTHING / len(
        categories
    )

    old, memory = model.weights.with_prefix("head."), model.weights.memory()
    head = np.column_stack([old["weight"], old["bias"]])
    memory_targets = _softmax(_logits(head, memory))
    head = _solve(
        np.vstack([head, np.tile(head.mean(0), (added, 1))]),  # new categories start as the mean row
        np.repeat([L2, L2_NEW], [known, added]).astype(np.float32),
        np.vstack([features, memory]),
        np.vstack([targets, np.pad(memory_targets, ((0, 0), (0, added)))]),
        np.concatenate(
            [np.minimum(MAX_CATEGORY_WEIGHT / np.bincount(columns)[columns], 1), np.full(len(memory), MEMORY_WEIGHT)],
            dtype=np.float32,
        ),
        progress,
    )
    if added:
        study_logits = _logits(head, features[columns < known])
        correct = study_logits[:, :known].argmax(1) == columns[columns < known]
        head[known:, -1] += min(
            _bias_boost(_logits(head, memory), memory_targets.max(1, initial=0), known),
            _bias_boost(study_logits, correct, known),
        )
    tensors = dict(model.weights.tensors)
    tensors["head.weight"], tensors["head.bias"] = head[:, :-1].astype(np.float16), head[:, -1]
    return Weights(replace(model.weights.card, categories=categories), tensors)


def _bias_boost(logits: Floats, correct: NDArray, known: int) -> float:
    """How much the new categories' bias can rise before the first `known` categories lose `MAX_ACCURACY_DROP`.

    A category with twenty examples is predicted too seldom beside those that had thousands. `correct` is the
    probability that each drawing is labelled correctly while no new category wins it.
    """
    margins = logits[:, :known].max(1) - logits[:, known:].max(1)
    order = margins.argsort()
    too_many = correct[order].cumsum() > MAX_ACCURACY_DROP * len(order)
    return max(float(margins[order][too_many].min(initial=MAX_BIAS_BOOST)) - 0.01, 0)


def _logits(head: Floats, features: Floats) -> Floats:
    return features @ head[:, :-1].T + head[:, -1]


def _softmax(logits: Floats) -> Floats:
    probabilities = np.exp(logits - logits.max(1, keepdims=True))
    return probabilities / probabilities.sum(1, keepdims=True)


def _solve(
    start: Floats,
    l2: Floats,
    features: Floats,
    targets: Floats,
    weights: Floats,
    progress: Callable[[str], None],
) -> Floats:
    """Weighted softmax regression, with an L2 penalty on the change from `start`. The last column is the bias."""
    from scipy.optimize import minimize

    inputs = np.pad(features - features.mean(0), ((0, 0), (0, 1)), constant_values=3)
    logits = _logits(start, features)
    scale = l2[:, None] ** -0.5  # gives every row the same penalty, so that L-BFGS converges sooner

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        progress("Fitting the last layer")
        change = flat.reshape(start.shape).astype(np.float32)
        probabilities = _softmax(logits + inputs @ (change * scale).T)
        nll = -weights @ (targets * np.log(probabilities + 1e-30)).sum(1)
        gradient = ((probabilities - targets) * weights[:, None]).T @ inputs * scale + change
        return float(nll + flat @ flat / 2), gradient.ravel().astype(np.float64)

    found = minimize(loss, np.zeros(start.size), jac=True, method="L-BFGS-B", options={"maxiter": STEPS, "maxcor": 5})
    change = found.x.reshape(start.shape) * scale
    change[:, -1] = 3 * change[:, -1] - change[:, :-1] @ features.mean(0)
    return (start + change).astype(np.float32)
