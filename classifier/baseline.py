"""Eitz and Hays's classifier: SIFT-like descriptors, a bag of visual words, one-against-all SVMs with RBF kernels.

The paper gives no settings, so the descriptor's size, the number of words and the grid are chosen here.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import MiniBatchKMeans
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from classifier.model import Drawing
from classifier.raster import outline, paint

SIZE = 128
GRID = 16  # descriptors along each side of the image
PATCH = 64  # pixels that a descriptor covers
WORDS = 500
SAMPLE = 60_000  # descriptors that the words are found from
FOLDS = 5
GAMMAS, COSTS = (0.5, 1.0, 2.0, 4.0), (1.0, 10.0, 100.0)

_PLACES = (np.arange(GRID) + 0.5) * SIZE / GRID
_KEYPOINTS = [cv2.KeyPoint(x, y, PATCH / 6, 0) for y in _PLACES for x in _PLACES]  # SIFT's patch is six sizes across


def describe(drawing: Drawing) -> NDArray[np.uint8]:
    """Upright SIFT descriptors on a grid, but for those of blank paper."""
    image = (paint([outline(drawing)], SIZE)[0, 0] * 127).astype(np.uint8)
    _, descriptors = cv2.SIFT.create().compute(image, _KEYPOINTS)
    return descriptors[descriptors.any(1)].astype(np.uint8)


@dataclass(frozen=True)
class Baseline:
    words: MiniBatchKMeans
    histograms: NDArray[np.float64]
    machines: OneVsRestClassifier
    gamma: float
    cost: float
    cross_validated: float
    """The accuracy of the best settings over the folds: the figure that the paper reports."""

    def predict(self, drawings: Sequence[Drawing]) -> NDArray[np.str_]:
        histograms = _histograms(self.words, [describe(drawing) for drawing in drawings])
        distances = euclidean_distances(histograms, self.histograms, squared=True)
        return self.machines.predict(np.exp(-self.gamma * distances))


def fit(drawings: Sequence[Drawing], labels: Sequence[str], seed: int, progress: Callable[[str], None]) -> Baseline:
    progress("Describing the drawings")
    descriptors = [describe(drawing) for drawing in drawings]
    progress("Finding visual words")
    sample = np.random.default_rng(seed).permutation(np.vstack(descriptors))[:SAMPLE].astype(np.float32)
    words = MiniBatchKMeans(min(WORDS, len(sample)), batch_size=4096, random_state=seed).fit(sample)
    histograms = _histograms(words, descriptors)

    # Every category's machine uses the same kernel, so it is computed once for each γ.
    distances = euclidean_distances(histograms, squared=True)
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
    searches = {}
    for gamma in GAMMAS:
        progress(f"Searching the grid at γ = {gamma:g}")
        machines = OneVsRestClassifier(SVC(kernel="precomputed"))
        searches[gamma] = GridSearchCV(machines, {"estimator__C": COSTS}, cv=folds, refit=False)
        searches[gamma].fit(np.exp(-gamma * distances), labels)
    gamma = max(searches, key=lambda gamma: searches[gamma].best_score_)
    cost = searches[gamma].best_params_["estimator__C"]
    machines = OneVsRestClassifier(SVC(C=cost, kernel="precomputed")).fit(np.exp(-gamma * distances), labels)
    return Baseline(words, histograms, machines, gamma, cost, searches[gamma].best_score_)


def _histograms(words: MiniBatchKMeans, descriptors: Sequence[NDArray[np.uint8]]) -> NDArray[np.float64]:
    """The square roots of each word's share, so that distances are Hellinger's."""
    nearest = (words.predict(described.astype(np.float32)) for described in descriptors)
    return np.sqrt([np.bincount(found, minlength=words.n_clusters) / len(found) for found in nearest])
