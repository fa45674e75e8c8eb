"""Strokes to the network's input, for training and serving alike.

`to_segments` removes position, size and sampling rate. `rasterise` draws a batch of its results, with NumPy or with
torch on any device.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ink.scene import Stroke

SPAN, TOLERANCE = 255, 2  # Quick Draw simplifies drawings 255 units across by Ramer-Douglas-Peucker at 2
SIMPLIFY_CHUNK = 4096  # points simplified at a time: the algorithm's worst case is quadratic
FILL = 0.9  # the share of the image that a drawing's longer side takes
SAMPLES_PER_PIXEL = 1.5
MAX_SAMPLES = 50_000  # longer ink, which covers the image several times over, is sampled more thinly


class Segments(NamedTuple):
    """A drawing as straight segments in drawing order, centred on 0, with a longer side of 1."""

    starts: NDArray[np.float32]  # (segments, 2)
    steps: NDArray[np.float32]  # (segments, 2); zero for a dot


def centre_and_scale(points: NDArray[np.floating], side: float = 1) -> NDArray[np.float32]:
    """Centre (n, 2) points on 0 and scale their longer side to `side`."""
    columns = np.ascontiguousarray(points.T)  # reductions along rows are several times as fast
    low, high = columns.min(1), columns.max(1)
    extent = (high - low).max() or 1
    return ((points - (low + high) / 2) / extent * side).astype(np.float32)


def simplify(strokes: Sequence[Stroke]) -> list[NDArray[np.float32]]:
    """Simplify strokes as Quick Draw does. Every line returned has two points or more."""
    points = centre_and_scale(np.concatenate([stroke[:, :2] for stroke in strokes], dtype=np.float64), SPAN)
    lines, first = [], 0
    for stroke in strokes:
        end = first + len(stroke)
        for start in range(first, max(end - 1, first + 1), SIMPLIFY_CHUNK):
            lines.append(_simplify_line(points[start : min(start + SIMPLIFY_CHUNK + 1, end)]))
        first = end
    return lines


def _simplify_line(points: NDArray[np.float32]) -> NDArray[np.float32]:
    ends = points[[0, -1]]
    if len(points) <= 2:
        return ends
    if ends[0].tolist() == ends[1].tolist():
        # OpenCV would take this for a polygon, start it elsewhere and leave out its last side.
        points = points.copy()
        points[-1] += 0.01
    line = np.asarray(cv2.approxPolyDP(points, TOLERANCE, closed=False), np.float32).reshape(-1, 2)
    line[-1] = ends[1]
    return line if len(line) > 2 else ends


def to_segments(strokes: Sequence[Stroke]) -> Segments:
    lines = simplify(strokes)
    ends = centre_and_scale(np.concatenate([line[:-1] for line in lines] + [line[1:] for line in lines]))
    starts, stops = ends.reshape(2, -1, 2)
    return Segments(starts, stops - starts)


def rasterise(drawings: Sequence[Segments], size: int, xp: Any = np, device: Any = "cpu") -> Any:
    """Return (n, 3, size, size) images: ink, ink weighted by how late it was drawn, and by how early.

    `xp` is `numpy` or `torch`. Segments are sampled evenly, and each sample is shared among its four nearest pixels.
    """
    table, counts = _sampling_table(drawings, size)
    segment = xp.searchsorted(
        xp.asarray(counts.cumsum(), device=device), xp.arange(int(counts.sum()), device=device), side="right"
    )
    x, y, time, dx, dy, dtime, weight, image, first = xp.asarray(table, device=device)[:, segment]
    along = xp.arange(len(segment), device=device) - first + 0.5
    x, y, time = x + along * dx, y + along * dy, time + along * dtime

    left, top = xp.floor(x), xp.floor(y)
    right, lower = x - left, (y - top) * weight
    upper = weight - lower
    corner = xp.asarray((image * size + top) * size + left, dtype=xp.int64)
    pixels = xp.stack([corner, corner + 1, corner + size, corner + size + 1]).reshape(-1)
    shares = xp.stack([upper * (1 - right), upper * right, lower * (1 - right), lower * right])

    def gather(values: Any) -> Any:
        sums = xp.bincount(pixels, values.reshape(-1), minlength=len(drawings) * size * size)
        return xp.asarray(sums, dtype=xp.float32).reshape(-1, size, size)

    mass = gather(shares)
    ink = (3 * mass).clip(0, 2)
    late = ink * gather(shares * time) / (mass + 1e-9)
    return xp.stack([ink, late, ink - late], 1)


def _sampling_table(drawings: Sequence[Segments], size: int) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """A table with a column for each segment (its start, and its step between samples), and the sample counts."""
    starts = np.concatenate([drawn.starts for drawn in drawings], dtype=np.float64) * (FILL * size) + (size - 1) / 2
    steps = np.concatenate([drawn.steps for drawn in drawings], dtype=np.float64) * (FILL * size)
    image = np.repeat(np.arange(len(drawings)), [len(drawn.steps) for drawn in drawings])
    lengths = np.maximum(np.hypot(*steps.T), 0.5)  # a dot weighs half a pixel
    totals = np.bincount(image, lengths)
    total, earlier = totals[image], (totals.cumsum() - totals)[image]
    counts = np.ceil(lengths * np.minimum(SAMPLES_PER_PIXEL, MAX_SAMPLES / total)).astype(np.int64)
    weight = lengths / counts
    time = (lengths.cumsum() - lengths - earlier) / total
    rows = [*starts.T, time, *(steps.T / counts), weight / total, weight, image, counts.cumsum() - counts]
    return np.array(rows), counts
