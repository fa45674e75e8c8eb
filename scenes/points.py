"""A stroke's raw points as stored: little-endian doubles, four a point, NaN where time or pressure is not known."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ink.scene import Stroke

X, Y, TIME, PRESSURE = range(4)
BYTES_A_POINT = 32


def pack(x: ArrayLike, y: ArrayLike, time: ArrayLike = np.nan, pressure: ArrayLike = np.nan) -> bytes:
    rows = np.empty((np.size(x), 4), "<f8")
    rows[:, X], rows[:, Y], rows[:, TIME], rows[:, PRESSURE] = x, y, time, pressure
    return rows.tobytes()


def unpack(data: bytes | memoryview) -> NDArray[np.float64]:
    return np.frombuffer(data, "<f8").reshape(-1, 4)


def to_ink(data: bytes | memoryview, dx: float, dy: float) -> Stroke:
    """The stroke where it now stands."""
    rows = unpack(data)
    return moved(rows[:, : 2 if np.isnan(rows[0, TIME]) else 3].copy(), dx, dy)


def moved(stroke: Stroke, dx: float, dy: float) -> Stroke:
    return stroke + np.array([dx, dy, 0])[: stroke.shape[1]] if dx or dy else stroke
