"""How one box lies and measures against another, wherever the pair is and however large.

The attributes are the paper's (its section 4.2). The default method uses finer cells: a position and a size.
"""

import numpy as np
from numpy.typing import NDArray

Boxes = NDArray[np.float64]
"""Left, top, right and bottom along the last axis; y points down."""

ATTRIBUTES = (
    *("above", "below", "near", "far", "wider", "narrower", "taller", "shorter"),
    *("full overlap", "partial overlap", "no overlap"),
)

NEAR = 0.5  # centres at most this share of the two diagonals' sum apart: the boxes' circumcircles touch
FULL_OVERLAP = 0.9  # of the smaller box's area
NO_OVERLAP = 0.05
TIE = 1e-6  # of the pair's size; rounding errors must not decide between equals

# Five heights, each in line with the other box and then to one side of it; then five sizes.
CELLS = (
    *("above", "above", "on", "beside", "in front of", "beside", "below", "beside", "below", "below"),
    *("much smaller than", "smaller than", "about the size of", "larger than", "much larger than"),
)
POSITIONS, SIZES = slice(0, 10), slice(10, 15)
HEIGHT_STEPS = np.array([-1, -0.3, 0.3, 1]) * (1 - TIE)  # between centres; at 1 the boxes just touch
SIZE_STEPS = np.exp([-1.2, -0.4, 0.4, 1.2])  # the ratio of the diagonals

SHAPE_STEPS = np.exp([-0.8, -0.25, 0.25, 0.8, 1.4])  # a box's width over its height
SHAPES, SQUARE = len(SHAPE_STEPS) + 1, 2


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


def cells(first: Boxes, second: Boxes) -> NDArray[np.int64]:
    """The position and the size of `first` against `second`, as two indices into `CELLS` along the last axis."""
    size, other = first[..., 2:] - first[..., :2], second[..., 2:] - second[..., :2]
    offset = (2 * (first[..., :2] - second[..., :2]) + size - other) / (size + other + 1e-100)
    position = 2 * HEIGHT_STEPS.searchsorted(offset[..., 1]) + (np.abs(offset[..., 0]) > HEIGHT_STEPS[-1])
    ratio = (_length(size) + 1e-100) / (_length(other) + 1e-100)
    return np.stack((position, SIZES.start + SIZE_STEPS.searchsorted(ratio)), axis=-1)


def shapes(boxes: Boxes) -> NDArray[np.int64]:
    """From 0 for a tall box, through `SQUARE`, to `SHAPES` - 1 for a flat one."""
    size = boxes[..., 2:] - boxes[..., :2] + 1e-100
    return SHAPE_STEPS.searchsorted(size[..., 0] / size[..., 1])


def _length(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def _area(sizes: NDArray[np.float64]) -> NDArray[np.float64]:
    return sizes[..., 0] * sizes[..., 1]
