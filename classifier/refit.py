"""Teach a model new categories and a new crowd's way of drawing, by refitting its last layer.

The body stays as it is, so this needs no torch and runs once over each drawing. The features of training drawings that
the model file keeps are rehearsed beside the new examples, which stops a new category from taking over its neighbours.
"""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from classifier.model import Drawing, Model
from classifier.weights import SMOOTHING, Weights

Floats = NDArray[np.float32]

ENOUGH = 20  # a category's examples weigh this much at most in all, so a study's habits do not become a prior
REHEARSAL = 0.2  # the weight of a remembered drawing
STIFFNESS, NEW_STIFFNESS = 50.0, 10.0  # the pull of a category's weights towards where they start
STEPS = 60
ALLOWED_LOSS = 0.006  # the share of other categories' drawings that new categories may take for their head start
MOST_HEAD_START = 4.0  # in logits
CHUNK = 256  # drawings between reports of progress


def refit(model: Model, drawings: Sequence[Drawing], labels: Sequence[str], progress: Callable[[str], None]) -> Weights:
    """Weights whose categories are the model's, followed by the labels that it lacks."""
    categories = (*model.categories, *sorted(set(labels) - set(model.categories)))
    known, added = len(model.categories), len(categories) - len(model.categories)
    chunks = []
    for first in range(0, len(drawings), CHUNK):
        progress(f"Looking at drawing {first + 1:,} of {len(drawings):,}")
        chunks.append(model.run(drawings[first : first + CHUNK])[1])
    features, columns = np.vstack(chunks), np.array([categories.index(label) for label in labels])
    targets = np.eye(len(categories), dtype=np.float32)[columns] * (1 - SMOOTHING) + SMOOTHING / len(categories)

    old, memory = model.weights.part("head."), model.weights.memory()
    head = np.column_stack([old["weight"], old["bias"]])
    remembered = _softmax(_logits(head, memory))
    head = _solve(
        np.vstack([head, np.tile(head.mean(0), (added, 1))]),  # an average, which is never ahead of them all
        np.repeat([STIFFNESS, NEW_STIFFNESS], [known, added]).astype(np.float32),
        np.vstack([features, memory]),
        np.vstack([targets, np.pad(remembered, ((0, 0), (0, added)))]),
        np.concatenate(
            [np.minimum(ENOUGH / np.bincount(columns)[columns], 1), np.full(len(memory), REHEARSAL)], dtype=np.float32
        ),
        progress,
    )
    if added:
        own = _logits(head, features[columns < known])
        right = own[:, :known].argmax(1) == columns[columns < known]
        head[known:, -1] += min(
            _head_start(_logits(head, memory), remembered.max(1, initial=0), known), _head_start(own, right, known)
        )
    tensors = dict(model.weights.tensors)
    tensors["head.weight"], tensors["head.bias"] = head[:, :-1].astype(np.float16), head[:, -1]
    return Weights(replace(model.weights.card, categories=categories), tensors)


def _head_start(logits: Floats, right: NDArray, known: int) -> float:
    """How far the new categories can be raised at the allowed loss to drawings of the first `known` ones.

    Twenty examples leave a category too timid beside those that had thousands. `right` is the chance that each drawing
    is labelled correctly while no new category takes it.
    """
    margins = logits[:, :known].max(1) - logits[:, known:].max(1)
    order = margins.argsort()
    too_many = right[order].cumsum() > ALLOWED_LOSS * len(order)
    return max(float(margins[order][too_many].min(initial=MOST_HEAD_START)) - 0.01, 0)


def _logits(head: Floats, features: Floats) -> Floats:
    return features @ head[:, :-1].T + head[:, -1]


def _softmax(logits: Floats) -> Floats:
    shares = np.exp(logits - logits.max(1, keepdims=True))
    return shares / shares.sum(1, keepdims=True)


def _solve(
    start: Floats,
    stiffness: Floats,
    features: Floats,
    targets: Floats,
    weights: Floats,
    progress: Callable[[str], None],
) -> Floats:
    """Weighted softmax regression, each row pulled towards its `start`. The last column is the bias."""
    from scipy.optimize import minimize

    inputs = np.pad(features - features.mean(0), ((0, 0), (0, 1)), constant_values=3)
    logits = _logits(start, features)
    scale = stiffness[:, None] ** -0.5  # in these units every row is pulled equally, which L-BFGS converges on sooner

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        progress("Fitting the last layer")
        change = flat.reshape(start.shape).astype(np.float32)
        shares = _softmax(logits + inputs @ (change * scale).T)
        surprise = -weights @ (targets * np.log(shares + 1e-30)).sum(1)
        gradient = ((shares - targets) * weights[:, None]).T @ inputs * scale + change
        return float(surprise + flat @ flat / 2), gradient.ravel().astype(np.float64)

    found = minimize(loss, np.zeros(start.size), jac=True, method="L-BFGS-B", options={"maxiter": STEPS, "maxcor": 5})
    change = found.x.reshape(start.shape) * scale
    change[:, -1] = 3 * change[:, -1] - change[:, :-1] @ features.mean(0)
    return (start + change).astype(np.float32)
