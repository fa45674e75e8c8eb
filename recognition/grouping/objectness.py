"""Uses the classifier's output to estimate whether a run of strokes is one whole object."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from classifier.protocol import Classifier
from ink.scene import Stroke
from recognition.grouping import segmentation
from relations.scene_arrays import log_softmax

MIN_UNCERTAINTY = 0.02  # the classifier is asked about runs whose probability is further than this from 0 and 1
GENERAL = (
    *("(any)", "(best probability)", "(entropy)", "(strokes)", "(everything)", "(everything, best probability)"),
    *("(like a longer run)", "(like a shorter run)", "(less sure than a longer run)", "(less sure than a shorter run)"),
)


def uncertain_runs(
    probabilities: segmentation.Matrix, most: int, margin: float = MIN_UNCERTAINTY
) -> list[tuple[int, int]]:
    """The ends of up to `most` runs that geometry is least sure about, all further than `margin` from 0 and 1."""
    uncertainty = np.minimum(probabilities, 1 - probabilities)
    runs = [(i, j) for i, j in np.argwhere(uncertainty > margin).tolist()]
    return sorted(runs, key=lambda run: -uncertainty[run])[:most]


def term_names(model: Classifier) -> tuple[str, ...]:
    return (*GENERAL, *model.categories)


def terms(
    model: Classifier, strokes: Sequence[Stroke], runs: Sequence[tuple[int, int]], *, complete: bool = True
) -> NDArray[np.float64]:
    """A row for each run, of how sure the classifier is and of what: a wheel is often only a part.

    Runs are also compared with those they hold or lie in: a house without its door looks like the whole, but less so.
    `complete` says that `strokes` are a whole window of finished drawing.
    """
    logs = log_softmax(model.logits([strokes[i : j + 1] for i, j in runs]).astype(np.float64))
    predicted = np.exp(logs)
    best, roots = predicted.max(1), np.sqrt(predicted)
    first, last = np.transpose(runs)
    sizes = last - first + 1
    everything = (sizes == len(strokes)) & complete
    within = (first[:, None] >= first) & (last[:, None] <= last) & (sizes[:, None] < sizes)
    alike, surer = roots @ roots.T, np.maximum(best - best[:, None], 0)
    compared = [(measure * others).max(1) for measure in (alike, alike * surer) for others in (within, within.T)]
    own = [np.ones(len(runs)), best, -(predicted * logs).sum(1), np.log(sizes), everything, everything * best]
    return np.column_stack([*own, *compared, roots])


def weight_vector(model: Classifier, weights: Mapping[str, float]) -> NDArray[np.float64]:
    """What turns `terms` into log-odds. Weights go by name, so they serve a model with other categories too."""
    return np.array([weights.get(name, 0) for name in term_names(model)])
