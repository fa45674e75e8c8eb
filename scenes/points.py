"""A stroke's raw points as stored: little-endian doubles, four a point, NaN where time or pressure is not known."""

from collections.abc import Iterator

import numpy as np
from django.db import connection
from numpy.typing import ArrayLike, NDArray

from ink import limits
from ink.scene import Stroke

X, Y, TIME, PRESSURE = range(4)
BYTES_A_POINT = 32


def pack(x: ArrayLike, y: ArrayLike, time: ArrayLike = np.nan, pressure: ArrayLike = np.nan) -> bytes:
    rows = np.empty((np.size(x), 4), "<f8")
    rows[:, X], rows[:, Y], rows[:, TIME], rows[:, PRESSURE] = x, y, time, pressure
    return rows.tobytes()


def unpack(data: bytes | memoryview) -> NDArray[np.float64]:
    return np.frombuffer(data, "<f8").reshape(-1, 4)


def read(stroke_ids: list[int]) -> Iterator[tuple[int, memoryview]]:
    """Each stroke's id and points. Rows are decoded one at a time, so other threads get their turn in between."""
    if stroke_ids:
        with connection.cursor() as cursor:
            cursor.execute("SELECT id, points FROM scenes_stroke WHERE id = ANY(%s)", [stroke_ids])
            yield from cursor


def overshoot(data: bytes | memoryview, dx: float, dy: float) -> NDArray[np.float64]:
    """How far the stroke, at this offset, lies past the limit on coordinates along x and y. It is signed."""
    placed = unpack(data)[:, :2] + (dx, dy)
    return (placed.max(0) - limits.COORDINATE).clip(min=0) + (placed.min(0) + limits.COORDINATE).clip(max=0)


def length(data: bytes | memoryview) -> float:
    return float(np.hypot(*np.diff(unpack(data)[:, :2], axis=0).T).sum())


def to_ink(data: bytes | memoryview, dx: float, dy: float) -> Stroke:
    """The stroke where it now stands."""
    rows = unpack(data)
    return moved(rows[:, : 2 if np.isnan(rows[0, TIME]) else 3].copy(), dx, dy)


def moved(stroke: Stroke, dx: float, dy: float) -> Stroke:
    return stroke + np.array([dx, dy, 0])[: stroke.shape[1]] if dx or dy else stroke
