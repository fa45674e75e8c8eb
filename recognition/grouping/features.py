"""The grouping network's input: features of a window of strokes that ignore its position, size and sampling rate."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ink.scene import Stroke

Array = NDArray[np.float32]

SHAPE_POINTS = 13  # along each stroke; every second one is a probe, whose distance to the other strokes is measured
MAX_POINTS = 256  # a longer stroke is thinned before it is simplified
MIN_LENGTH = 0.003  # lengths below this share of the window are treated as noise
STROKE_FEATURES, PAIR_FEATURES = 58, 38


class WindowFeatures(NamedTuple):
    strokes: Array  # (n, STROKE_FEATURES)
    pairs: Array  # (n, n, PAIR_FEATURES)


class _Lines(NamedTuple):
    """Simplified strokes end to end, in a window centred on 0 whose longer side is 1."""

    points: Array  # (points, 2)
    firsts: NDArray[np.intp]  # (n,) where each stroke starts
    low: Array  # (2, n) the corners of each stroke's box
    high: Array


def extract_features(strokes: Sequence[Stroke]) -> WindowFeatures:
    lines = _simplify(strokes)
    shapes, lengths = _resample(lines)  # (n, SHAPE_POINTS, 2), (n,)
    sides = lines.high - lines.low + MIN_LENGTH
    sizes, centres = np.hypot(*sides), (lines.low + lines.high) / 2
    centred = (shapes - centres.T[:, None]) / sizes[:, None, None] * 3
    steps = np.diff(shapes, axis=1) / (lengths + MIN_LENGTH)[:, None, None] * SHAPE_POINTS
    closure = np.hypot(*(shapes[:, 0] - shapes[:, -1]).T)
    log_sizes = np.log(sizes)
    measures = [
        *centres * 3,
        *np.log(sides) / 2 + 1.5,
        log_sizes + 2,
        log_sizes - log_sizes.mean(),
        np.log((lengths + MIN_LENGTH) / sizes) * 2,
        np.log((closure + MIN_LENGTH) / sizes) + 1,
    ]
    own = np.column_stack([centred.reshape(len(sizes), -1), steps.reshape(len(sizes), -1), *measures])
    return WindowFeatures(own.astype(np.float32), np.stack(_relate(lines, shapes, sizes), axis=-1, dtype=np.float32))


def _simplify(strokes: Sequence[Stroke]) -> _Lines:
    thinned = [s if len(s) <= MAX_POINTS else s[np.linspace(0, len(s) - 1, MAX_POINTS, dtype=int)] for s in strokes]
    raw = np.concatenate([stroke[:, :2] for stroke in thinned], dtype=np.float64)
    counts = np.array([len(stroke) for stroke in thinned])
    ends = counts.cumsum()
    low, high = np.minimum.reduceat(raw, ends - counts), np.maximum.reduceat(raw, ends - counts)
    middle, extent = (low.min(0) + high.max(0)) / 2, (high.max(0) - low.min(0)).max() or 1
    points, low, high = (((corner - middle) / extent).astype(np.float32) for corner in (raw, low, high))
    points[ends - 1] += 1e-6  # OpenCV would take a stroke that ends where it began for a polygon
    tolerances = np.maximum((high - low).max(1) * 0.02, MIN_LENGTH / 2)
    lines = [
        cv2.approxPolyDP(points[end - count : end], tolerance, False) if count > 2 else points[end - count : end, None]
        for end, count, tolerance in zip(ends.tolist(), counts.tolist(), tolerances.tolist(), strict=True)
    ]
    firsts = np.cumsum([0, *map(len, lines[:-1])])
    return _Lines(np.concatenate(lines, dtype=np.float32)[:, 0], firsts, low.T.copy(), high.T.copy())


def _resample(lines: _Lines) -> tuple[Array, Array]:
    """Return evenly spaced points along each stroke, and its length."""
    steps = np.hypot(*np.diff(lines.points, axis=0, prepend=0).T).astype(np.float64)
    steps[lines.firsts] = 1
    travelled = steps.cumsum()
    starts, ends = travelled[lines.firsts], travelled[np.roll(lines.firsts, -1) - 1]
    positions = starts[:, None] + (ends - starts)[:, None] * np.linspace(0, 1, SHAPE_POINTS)
    shapes = np.stack([np.interp(positions, travelled, axis) for axis in lines.points.T], axis=-1, dtype=np.float32)
    return shapes, (ends - starts).astype(np.float32)


def _distances(lines: _Lines, probes: Array) -> Array:
    """From (n, probes, 2) points to each stroke's line: (probes, stroke measured to, stroke that owns the probe)."""
    steps = np.roll(lines.points, -1, axis=0) - lines.points
    steps[lines.firsts - 1] = 0  # the pen is up
    dx, dy = steps.T[:, :, None]
    x, y = (probes[..., axis].T.ravel() - lines.points[:, axis, None] for axis in (0, 1))  # (points, probes * n)
    along = np.clip((x * dx + y * dy) / (dx * dx + dy * dy + 1e-12), 0, 1)
    x -= along * dx
    y -= along * dy
    nearest = np.sqrt(np.minimum.reduceat(x * x + y * y, lines.firsts))
    return nearest.reshape(len(probes), -1, len(probes)).transpose(1, 0, 2)


def _relate(lines: _Lines, shapes: Array, sizes: Array) -> list[NDArray]:
    """Return (n, n) features of stroke j (the column) as seen from stroke i, and from the run of strokes i to j."""
    n = len(sizes)
    lag = np.arange(n, dtype=np.float32) - np.arange(n, dtype=np.float32)[:, None]
    size_i, size_j = sizes[:, None], sizes[None, :]
    distances = _distances(lines, shapes[:, ::2]) + MIN_LENGTH
    gap = np.minimum(distances.min(0), distances.min(0).T)
    low_j, high_j = lines.low[:, None, :], lines.high[:, None, :]

    def least_in_run(values: Array) -> Array:
        """Entry (i, j) becomes the least of column j over the strokes from i up to j, itself left out."""
        before = np.minimum.accumulate(np.where(lag > 0, values, np.inf)[..., ::-1, :], axis=-2)[..., ::-1, :]
        after = np.minimum.accumulate(np.where(lag < 0, values, np.inf), axis=-2)
        return np.where(lag == 0, values, np.minimum(before, after))

    def against(low: Array, high: Array, distance: Array) -> list[Array]:
        """Stroke j against boxes whose ink is `distance` away."""
        sides = high - low + MIN_LENGTH
        size = np.hypot(*sides)
        shared = np.maximum(np.minimum(high, high_j) - np.maximum(low, low_j) + MIN_LENGTH, 0)
        return [
            *np.arcsinh((low_j - low) / sides * 2),
            *np.arcsinh((high_j - high) / sides * 2),
            *shared / (high_j - low_j + MIN_LENGTH),
            (shared / sides).prod(0),
            np.log(size_j / size),
            np.log(distance / size) / 2 + 1,
            np.log(distance / size_j) / 2 + 1,
        ]

    low_i, high_i = lines.low[:, :, None], lines.high[:, :, None]
    run_low, run_high, run_gap = least_in_run(low_i), -least_in_run(-high_i), least_in_run(gap)
    x, y = (shapes[:, end, axis] for axis in (0, 1) for end in [[0, -1]])  # (n, 2) each: both ends of each stroke
    tips = [np.hypot(x[:, a, None] - x[:, b], y[:, a, None] - y[:, b]) + MIN_LENGTH for a in (0, 1) for b in (0, 1)]
    reaches = [distances[0], distances[-1], distances.mean(0), distances.max(0)]
    return [
        *against(low_i, high_i, gap),
        *against(run_low, run_high, run_gap),
        *np.log(np.maximum(run_high, high_j) - np.minimum(run_low, low_j) + MIN_LENGTH) + 1.5,
        *(np.log(reach / size_j) / 2 for reach in reaches),
        *(np.log(reach.T / size_i) / 2 for reach in reaches[:3]),
        *(np.log(tip / (size_i + size_j)) / 2 + 0.5 for tip in (tips[0], tips[2], np.minimum.reduce(tips))),
        np.log(gap) / 2 + 1.5,
        np.log(run_gap) / 2 + 2,
        np.sign(lag),
        np.log1p(np.abs(lag)) - 2,
        np.abs(lag) == 1,
        lag == 0,
    ]
