"""Teach a model new categories and a new crowd's way of drawing, by refitting its last layer.

The body stays as it is, so this needs no torch and runs once over each drawing. The features of training drawings that
the model file keeps are rehearsed beside the new examples, which stops a new category from taking over its neighbours.
"""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from classifier.augment import stage, vary
from classifier.model import Drawing, Model
from classifier.raster import simplify
from classifier.weights import SMOOTHING, Weights

Floats = NDArray[np.float32]

ENOUGH = 20  # a category's examples weigh this much at most in all, so a study's habits do not become a prior
VIEWS, MOST_VIEWS = 80, 8  # varied copies of a category's drawings, and of one drawing
MOST_EXAMPLES = 200  # of a category
REHEARSAL = 1.0  # the weight of a remembered drawing
STIFFNESS, NEW_STIFFNESS = 100.0, 10.0  # the pull of a category's weights towards where they start
STEPS = 60


def refit(model: Model, drawings: Sequence[Drawing], labels: Sequence[str], progress: Callable[[str], None]) -> Weights:
    """Weights whose categories are the model's, followed by the labels that it lacks."""
    categories = (*model.categories, *sorted(set(labels) - set(model.categories)))
    features, targets, weights = _examples(model, drawings, labels, categories, progress)
    old = model.weights.part("head.")
    known = len(model.categories)
    memory = model.weights.memory()
    remembered = np.pad(_softmax(memory @ old["weight"].T + old["bias"]), ((0, 0), (0, len(categories) - known)))

    # A new category starts as the average of the old ones, which is never ahead of them all.
    start = np.column_stack([old["weight"], old["bias"]])
    start = np.vstack([start, np.tile(start.mean(0), (len(categories) - known, 1))])
    head = _solve(
        start,
        np.where(np.arange(len(categories)) < known, STIFFNESS, NEW_STIFFNESS).astype(np.float32),
        np.vstack([features, memory]),
        np.vstack([targets, remembered]),
        np.concatenate([weights, np.full(len(memory), REHEARSAL, np.float32)]),
        progress,
    )
    tensors = model.weights.tensors | {"head.weight": head[:, :-1].astype(np.float16), "head.bias": head[:, -1]}
    return Weights(replace(model.weights.card, categories=categories), tensors)


def _examples(
    model: Model,
    drawings: Sequence[Drawing],
    labels: Sequence[str],
    categories: Sequence[str],
    progress: Callable[[str], None],
) -> tuple[Floats, Floats, Floats]:
    """Features, target distributions and weights of the drawings and their varied copies."""
    rng = np.random.default_rng(0)
    features, columns, weights = [], [], []
    counts = Counter(labels)
    for done, (label, count) in enumerate(counts.items()):
        progress(f"Looking at the drawings of category {done + 1} of {len(counts)}")
        chosen = rng.permutation([index for index, other in enumerate(labels) if other == label])[:MOST_EXAMPLES]
        lines = [simplify(drawings[index]) for index in chosen]
        changes = [vary, stage] * MOST_VIEWS
        copies = [change(drawing, rng) for change in changes[: min(VIEWS // count, MOST_VIEWS)] for drawing in lines]
        views = [*(drawings[index] for index in chosen), *copies]
        features.append(model.run(views)[1])
        columns += [categories.index(label)] * len(views)
        weights += [min(count, ENOUGH) / len(views)] * len(views)
    targets = np.eye(len(categories), dtype=np.float32)[columns] * (1 - SMOOTHING) + SMOOTHING / len(categories)
    return np.vstack(features), targets, np.array(weights, np.float32)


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
    logits = features @ start[:, :-1].T + start[:, -1]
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
