"""Eitz and Hays's classifier: SIFT-like descriptors, a bag of visual words, one-against-all SVMs with RBF kernels.

The paper gives no settings, so the descriptor's size, the number of words and the grid are chosen here.
"""

import random
from collections.abc import Collection, Iterable, Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import MiniBatchKMeans
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from tqdm import tqdm

from classifier.model import Drawing, Model
from classifier.raster import rasterise, to_segments
from ink.errors import InputError
from ink.scene import Scene

SIZE = 128
GRID = 16  # descriptors along each side of the image
PATCH = 64  # pixels that a descriptor covers
WORDS = 500
SAMPLE = 60_000  # descriptors that the words are found from
FOLDS = 5
GAMMAS, COSTS = (0.5, 1.0, 2.0), (1.0, 3.0, 10.0)

_GRID_POSITIONS = (np.arange(GRID) + 0.5) * SIZE / GRID
# SIFT's patch is six keypoint sizes across.
_KEYPOINTS = [cv2.KeyPoint(x, y, PATCH / 6, 0) for y in _GRID_POSITIONS for x in _GRID_POSITIONS]


def sift_descriptors(drawing: Drawing) -> NDArray[np.uint8]:
    """Upright SIFT descriptors on a grid. Those of blank patches are dropped."""
    image = (rasterise([to_segments(drawing)], SIZE)[0, 0] * 127).astype(np.uint8)
    _, descriptors = cv2.SIFT.create().compute(image, _KEYPOINTS)
    return descriptors[descriptors.any(1)].astype(np.uint8)


class GridResult(NamedTuple):
    """The best settings of the grid, and their accuracy over the folds: the figure that the paper reports."""

    accuracy: float
    gamma: float
    cost: float


def sample(
    scenes: Iterable[Scene], known: Collection[str], categories: int, each: int, seed: int
) -> tuple[list[Drawing], list[str]]:
    """The first `each` drawings of categories chosen at random among the `known` ones that have so many."""
    found: dict[str, list[Drawing]] = {}
    for drawn in (drawn for scene in scenes for drawn in scene.objects):
        if drawn.label and drawn.label in known and len(found.setdefault(drawn.label, [])) < each:
            found[drawn.label].append(drawn.strokes)
    full = sorted(label for label, drawings in found.items() if len(drawings) == each)
    if len(full) < categories:
        raise InputError(f"{categories} categories need {each} drawings each, and {len(full)} have so many.")
    chosen = sorted(random.Random(seed).sample(full, categories))
    return [drawing for label in chosen for drawing in found[label]], [label for label in chosen for _ in range(each)]


def bag_of_words(drawings: Sequence[Drawing], seed: int) -> NDArray[np.float64]:
    """The square roots of each visual word's share in each drawing, so that distances are Hellinger's."""
    descriptors = [sift_descriptors(drawing) for drawing in tqdm(drawings, "Describing", unit=" drawings", delay=2)]
    some = np.random.default_rng(seed).permutation(np.vstack(descriptors))[:SAMPLE].astype(np.float32)
    words = MiniBatchKMeans(min(WORDS, len(some)), batch_size=4096, random_state=seed).fit(some)
    nearest = (words.predict(described.astype(np.float32)) for described in descriptors)
    return np.sqrt([np.bincount(found, minlength=words.n_clusters) / len(found) for found in nearest])


def grid_search(histograms: NDArray[np.float64], labels: Sequence[str], seed: int) -> GridResult:
    distances = euclidean_distances(histograms, squared=True)  # computed once for all the SVMs' kernels
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
    results = []
    for gamma, cost in tqdm(list(product(GAMMAS, COSTS)), "Grid search", unit=" settings", delay=2):
        svms = OneVsRestClassifier(SVC(C=cost, kernel="precomputed"))
        scores = cross_val_score(svms, np.exp(-gamma * distances), labels, cv=folds)
        results.append(GridResult(float(scores.mean()), gamma, cost))
    return max(results)


def network_accuracy(model: Model, drawings: Sequence[Drawing], labels: Sequence[str]) -> float:
    """Top-1 among the same categories."""
    names = sorted(set(labels))
    logits = model.logits_and_features(drawings)[0][:, [model.categories.index(name) for name in names]]
    return float(np.mean(np.array(names)[logits.argmax(1)] == labels))
