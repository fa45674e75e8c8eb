"""The paper's discrete spatial attributes (its section 4.2). They ignore where a pair lies and how large it is."""

import numpy as np
from numpy.typing import NDArray

Boxes = NDArray[np.float64]
"""Left, top, right and bottom along the last axis; y points down."""

FACETS = (
    ("above", "below"),
    ("near", "far"),
    ("wider", "narrower"),
    ("taller", "shorter"),
    ("full overlap", "partial overlap", "no overlap"),
)
ATTRIBUTES = tuple(attribute for facet in FACETS for attribute in facet)

NEAR = 0.5  # centres at most this share of the two diagonals' sum apart: the boxes' circumcircles touch
FULL_OVERLAP = 0.9  # of the smaller box's area
NO_OVERLAP = 0.05
TIE = 1e-6  # of the pair's size; rounding errors must not decide between equals


def attributes(first: Boxes, second: Boxes) -> NDArray[np.bool_]:
    """Which of `ATTRIBUTES` hold of `first`, compared with `second`, along the last axis. Equals are neither."""
    size, other = first[..., 2:] - first[..., :2], second[..., 2:] - second[..., :2]
    offset = first[..., :2] - second[..., :2] + (size - other) / 2
    distance = _length(offset)
    diagonals = _length(size) + _length(other)
    tie = TIE * (diagonals + distance) + 1e-100

    # Boxes grow by `tie`, so that a dot or a level line has an area and can lie inside another box.
    margin = tie[..., None]
    common = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2]) + margin
    overlap = _area(np.maximum(common, 0)) / np.minimum(_area(size + margin), _area(other + margin))
    full, none = overlap >= FULL_OVERLAP, overlap <= NO_OVERLAP
    near = distance <= NEAR * diagonals + tie
    down, wider, taller = offset[..., 1], size[..., 0] - other[..., 0], size[..., 1] - other[..., 1]
    sized = (wider > tie, wider < -tie, taller > tie, taller < -tie)
    return np.stack((down < -tie, down > tie, near, ~near, *sized, full, ~(full | none), none), axis=-1)


def _length(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def _area(sizes: NDArray[np.float64]) -> NDArray[np.float64]:
    return sizes[..., 0] * sizes[..., 1]
