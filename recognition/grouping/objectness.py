"""Uses the classifier's output to estimate whether a run of strokes is one whole object."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from classifier.model import Model
from ink.scene import Stroke
from recognition.grouping import segmentation
from relations.scene_arrays import log_softmax

MIN_UNCERTAINTY = 0.02  # the classifier is asked about runs whose probability is further than this from 0 and 1
GENERAL = ("(any)", "(best probability)", "(entropy)")


def uncertain_runs(
    probabilities: segmentation.Matrix, most: int, margin: float = MIN_UNCERTAINTY
) -> list[tuple[int, int]]:
    """The ends of up to `most` runs that geometry is least sure about, all further than `margin` from 0 and 1."""
    uncertainty = np.minimum(probabilities, 1 - probabilities)
    runs = [(i, j) for i, j in np.argwhere(uncertainty > margin).tolist()]
    return sorted(runs, key=lambda run: -uncertainty[run])[:most]


def term_names(model: Model) -> tuple[str, ...]:
    return (*GENERAL, *model.categories)


def terms(model: Model, drawings: Sequence[Sequence[Stroke]]) -> NDArray[np.float64]:
    """Features of the classifier's confidence and categories. Categories matter: a wheel is often only a part."""
    logs = log_softmax(model.logits(drawings).astype(np.float64))
    predicted = np.exp(logs)
    return np.column_stack([np.ones(len(logs)), predicted.max(1), -(predicted * logs).sum(1), np.sqrt(predicted)])


def objectness(model: Model, weights: Mapping[str, float], drawings: Sequence[Sequence[Stroke]]) -> NDArray[np.float64]:
    """Log-odds to add to each drawing's run. Weights go by name, so they serve a model with other categories too."""
    return terms(model, drawings) @ np.array([weights.get(name, 0) for name in term_names(model)])
