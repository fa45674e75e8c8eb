"""The grouping network's input: features of a window of strokes that ignore its position, size and sampling rate."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ink.scene import Stroke

Array = NDArray[np.float32]
Points = NDArray[np.complex64]

SHAPE_POINTS = 13  # along each stroke; every second one is a probe, whose distance to the other strokes is measured
MAX_POINTS = 256  # a longer stroke is thinned before it is simplified
MIN_LENGTH = 0.003  # lengths below this share of the window are treated as noise
STROKE_FEATURES, PAIR_FEATURES = 58, 38
_ALONG = np.linspace(0, 1, SHAPE_POINTS)


class WindowFeatures(NamedTuple):
    strokes: Array  # (n, STROKE_FEATURES)
    pairs: Array  # (n, n, PAIR_FEATURES)


class _Lines(NamedTuple):
    """Simplified strokes end to end, in a window centred on 0 whose longer side is 1. A point is x + iy."""

    points: Points
    firsts: NDArray[np.intp]  # (n,) where each stroke starts
    lasts: NDArray[np.intp]
    low: Array  # (2, n) the corners of each stroke's box
    high: Array


def extract_features(strokes: Sequence[Stroke]) -> WindowFeatures:
    lines = _simplify(strokes)
    shapes, lengths = _resample(lines)  # (n, SHAPE_POINTS), (n,)
    sides = lines.high - lines.low + MIN_LENGTH
    sizes, centres = np.hypot(*sides), (lines.low + lines.high) / 2
    centred = (shapes - (centres[0] + 1j * centres[1])[:, None]) * (3 / sizes)[:, None]
    steps = (shapes[:, 1:] - shapes[:, :-1]) * (SHAPE_POINTS / (lengths + MIN_LENGTH))[:, None]
    closure = np.abs(shapes[:, 0] - shapes[:, -1])
    log_sizes = np.log(sizes)
    measures = [
        *centres * 3,
        *np.log(sides) / 2 + 1.5,
        log_sizes + 2,
        log_sizes - log_sizes.sum() / len(sizes),
        np.log((lengths + MIN_LENGTH) / sizes) * 2,
        np.log((closure + MIN_LENGTH) / sizes) + 1,
    ]
    own = np.concatenate([centred.view(np.float32), steps.view(np.float32), np.array(measures).T], axis=1)
    return WindowFeatures(own, np.concatenate(_relate(lines, shapes, sizes)).transpose(1, 2, 0).copy())


def boxes(strokes: Sequence[Stroke]) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """All the points, (2, points), and the low and high corners of each stroke's box, (2, n) each."""
    firsts = [0, *accumulate(map(len, strokes))]
    points = np.concatenate([stroke.T[:2] for stroke in strokes], axis=1, out=np.empty((2, firsts.pop())))
    return points, np.minimum.reduceat(points, firsts, axis=1), np.maximum.reduceat(points, firsts, axis=1)


def _simplify(strokes: Sequence[Stroke]) -> _Lines:
    thinned = [s if len(s) <= MAX_POINTS else s[np.linspace(0, len(s) - 1, MAX_POINTS, dtype=int)] for s in strokes]
    raw, low, high = boxes(thinned)
    least, most = low.min(1, keepdims=True), high.max(1, keepdims=True)
    middle, extent = (least + most) / 2, (most - least).max() or 1
    raw, low, high = (((corner - middle) / extent).astype(np.float32) for corner in (raw, low, high))
    points, ends = np.empty((raw.shape[1], 1, 2), np.float32), list(accumulate(map(len, thinned)))
    points[:, 0, 0], points[:, 0, 1] = raw
    points[np.subtract(ends, 1)] += 1e-6  # OpenCV would take a stroke that ends where it began for a polygon
    tolerances = np.maximum(np.maximum(*(high - low)) * 0.02, MIN_LENGTH / 2).tolist()
    lines = [
        cv2.approxPolyDP(points[start:end], tolerance, False) if end - start > 2 else points[start:end]
        for (start, end), tolerance in zip(pairwise([0, *ends]), tolerances, strict=True)
    ]
    bounds = np.array([0, *accumulate(map(len, lines))])
    return _Lines(np.concatenate(lines).ravel().view(np.complex64), bounds[:-1], bounds[1:] - 1, low, high)


def _resample(lines: _Lines) -> tuple[Points, Array]:
    """Return evenly spaced points along each stroke, and its length."""
    steps = np.empty(len(lines.points))
    steps[1:] = np.abs(lines.points[1:] - lines.points[:-1])
    steps[lines.firsts] = 1
    travelled = steps.cumsum()
    starts, lengths = travelled[lines.firsts], travelled[lines.lasts] - travelled[lines.firsts]
    shapes = np.interp(starts[:, None] + lengths[:, None] * _ALONG, travelled, lines.points)
    return shapes.astype(np.complex64), lengths.astype(np.float32)


def _distances(lines: _Lines, probes: Points) -> Array:
    """From (n, probes) points to each stroke's line: (probes, stroke measured to, stroke that owns the probe)."""
    halves = np.empty_like(lines.points)
    halves[:-1] = (lines.points[1:] - lines.points[:-1]) / 2
    halves[lines.lasts] = 0  # the pen is up
    # Each probe as seen from each segment's middle, along the segment and across it: (points, probes * n)
    seen = probes.T.ravel() - (lines.points + halves)[:, None]
    seen *= np.exp(-1j * np.angle(halves))[:, None]
    beyond = np.abs(seen.real)
    beyond -= np.minimum(beyond, np.abs(halves)[:, None])
    beyond *= beyond
    beyond += np.square(seen.imag)
    nearest = np.sqrt(np.minimum.reduceat(beyond, lines.firsts))
    return nearest.reshape(len(probes), -1, len(probes)).transpose(1, 0, 2)


@lru_cache(maxsize=64)
def _order(n: int) -> tuple[Array, Array, Array]:
    """What depends only on the drawing order: masks that are infinite unless i < j, or i > j, and four features."""
    lag = np.arange(n, dtype=np.float32) - np.arange(n, dtype=np.float32)[:, None]
    features = np.array([np.sign(lag), np.log1p(np.abs(lag)) - 2, np.abs(lag) == 1, lag == 0])
    earlier = np.where(lag > 0, 0, np.inf).astype(np.float32)
    return earlier, earlier.T.copy(), features


def _relate(lines: _Lines, shapes: Points, sizes: Array) -> list[Array]:
    """Return (features, n, n) blocks on stroke j (the column) as seen from stroke i, and from the run of i to j."""
    n = len(sizes)
    earlier, later, order = _order(n)
    size_i, size_j = sizes[:, None], sizes
    distances = np.add(_distances(lines, shapes[:, ::2]), MIN_LENGTH, order="C")
    nearest = distances.min(0)

    # Stroke i, then the run from i up to j, itself left out: the low corner, minus the high corner, and the gap to j.
    others = np.empty((2, 5, n, n), np.float32)
    single, run = others
    single[:2], single[2:4], single[4] = lines.low[..., None], -lines.high[..., None], np.minimum(nearest, nearest.T)
    before = np.minimum.accumulate((single + earlier)[:, ::-1], axis=1)[:, ::-1]
    np.minimum(before, np.minimum.accumulate(single + later, axis=1), out=run)
    run.reshape(5, -1)[:, :: n + 1] = single.reshape(5, -1)[:, :: n + 1]

    low, high, gaps = others[:, :2], -others[:, 2:4], others[:, 4:]
    low_j, high_j = (corner.transpose(0, 2, 1).copy() for corner in (low[0], high[0]))
    sides = high - low + MIN_LENGTH
    shared = np.maximum(np.minimum(high, high_j) - np.maximum(low, low_j) + MIN_LENGTH, 0)
    covered, squares = shared / sides, sides * sides
    log_size, log_size_j = np.log(squares[:, :1] + squares[:, 1:]) / 2, np.log(size_j)
    log_gaps = np.log(gaps)
    against = [
        _arcsinh((low_j - low) / sides * 2),
        _arcsinh((high_j - high) / sides * 2),
        shared / (high_j - low_j + MIN_LENGTH),
        covered[:, :1] * covered[:, 1:],
        log_size_j - log_size,
        (log_gaps - log_size) / 2 + 1,
        (log_gaps - log_size_j) / 2 + 1,
    ]
    ends = shapes[:, :: SHAPE_POINTS - 1].T.copy()
    tips = np.abs(ends[:, None, :, None] - ends[:, None]).reshape(4, n, n) + MIN_LENGTH
    reaches = np.array([distances[0], distances[-1], distances.sum(0) / len(distances), distances.max(0)])
    log_reaches = np.log(reaches / size_j) / 2
    return [
        *np.concatenate(against, axis=1),
        np.log(np.maximum(high[1], high_j) - np.minimum(low[1], low_j) + MIN_LENGTH) + 1.5,
        log_reaches,
        log_reaches[:3].transpose(0, 2, 1),
        np.log(np.array([tips[0], tips[2], tips.min(0)]) / (size_i + size_j)) / 2 + 0.5,
        log_gaps[0] / 2 + 1.5,
        log_gaps[1] / 2 + 2,
        order,
    ]


def _arcsinh(values: Array) -> Array:
    """Several times as fast as NumPy's, which has no AVX2 form."""
    return np.copysign(np.log(np.abs(values) + np.sqrt(values * values + 1)), values)
