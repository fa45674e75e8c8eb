"""Random changes to a drawing that keep its category. Lines are simplified strokes, 255 units across."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from classifier.raster import SPAN, centre_and_scale

Lines = list[NDArray]


def jitter(lines: Lines, rng: Generator, strength: float = 1) -> Lines:
    """Imitates another person's drawing: mirrored, leaning, stretched and bent, with each stroke shifted a little."""
    lengths = [len(line) for line in lines]
    points = centre_and_scale(np.concatenate(lines)).astype(np.float64)
    points += np.repeat(rng.normal(0, 0.008 * strength, (len(lines), 2)), lengths, axis=0)
    points += 0.025 * strength * np.sin(points @ rng.normal(0, 4, (2, 2)) + rng.uniform(0, 2 * np.pi, 2))
    stretch = np.exp(rng.normal(0, 0.15 * strength))
    mirror = rng.choice((-1, 1))
    shear = np.array([[mirror * stretch, 0], [rng.normal(0, 0.08 * strength), 1]])
    return split_lines(points @ shear @ _rotation(rng.normal(0, 0.08 * strength)) * SPAN, lengths)


def jitter_as_in_scene(lines: Lines, rng: Generator) -> Lines:
    """Imitates an object in a scene: tilted, in perspective, partly hidden, repeated, or small and coarse."""
    lines = jitter(lines, rng)
    for probability, augment in (
        (0.15, _drop_details),
        (0.5, _perspective),
        (0.15, _occlude),
        (0.04, _repeat),
        (0.4, _pixelate),
    ):
        if rng.random() < probability:
            lines = augment(lines, rng)
    if rng.random() < 0.3:
        lines = [lines[index][:: rng.choice((-1, 1))] for index in rng.permutation(len(lines))]
    return lines


def roughen(lines: Lines, rng: Generator) -> Lines:
    """Imitates a hurried or a child's doodle: badly bent, and often left unfinished."""
    return jitter(lines[: int(np.ceil(len(lines) * rng.uniform(0.4, 1.2)))], rng, 2)


def _rotation(angle: float) -> NDArray:
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def split_lines(points: NDArray, lengths: Sequence[int]) -> Lines:
    ends = np.cumsum(lengths).tolist()
    return [points[end - length : end] for end, length in zip(ends, lengths, strict=True)]


def _scaled(lines: Lines, side: float = SPAN) -> Lines:
    return split_lines(centre_and_scale(np.concatenate(lines), side), [len(line) for line in lines])


def _distances(line: NDArray) -> NDArray:
    return np.concatenate([[0], np.hypot(*(line[1:] - line[:-1]).T).cumsum()])


def _resample(line: NDArray, step: float) -> NDArray:
    along = _distances(line)
    positions = np.linspace(0, along[-1], min(int(along[-1] / step) + 2, 2000))
    return np.column_stack([np.interp(positions, along, column) for column in line.T])


def _drop_details(lines: Lines, rng: Generator) -> Lines:
    """Leave out details: people spend fewer strokes on an object that is one of many."""
    lengths = np.array([_distances(line)[-1] for line in lines])
    min_length = rng.uniform(0.1, 0.4) * lengths.max()
    return [line for line, length in zip(lines, lengths, strict=True) if length >= min_length]


def _perspective(lines: Lines, rng: Generator) -> Lines:
    points: NDArray = centre_and_scale(np.concatenate(lines))
    points = points / np.maximum(1 + points @ rng.normal(0, 0.2, (2, 1)), 0.5)
    lean = np.array([[1, rng.normal(0, 0.12)], [rng.normal(0, 0.2), np.exp(rng.normal(-0.1, 0.3))]])
    angle = rng.normal(0, 0.8 if rng.random() < 0.2 else 0.1)
    return split_lines(points @ lean @ _rotation(angle) * SPAN, [len(line) for line in lines])


def _occlude(lines: Lines, rng: Generator) -> Lines:
    """Erase what a round thing in front of the object's edge would cover."""
    lines = _scaled(lines)
    points = np.concatenate(lines)
    centre, radius = points[rng.integers(len(points))] * 1.2, rng.uniform(0.15, 0.35) * SPAN
    pieces = []
    for line in (_resample(line, 4) for line in lines):
        shown = np.hypot(*(line - centre).T) > radius
        edges = np.flatnonzero(np.diff(shown, prepend=False, append=False))
        pieces += [line[start:stop] for start, stop in edges.reshape(-1, 2)]
    return pieces or lines


def _repeat(lines: Lines, rng: Generator) -> Lines:
    lines = _scaled(lines)
    step = np.array([np.ptp(np.concatenate(lines)[:, 0]) * rng.uniform(0.8, 1.4), rng.normal(0, 0.25 * SPAN)])
    return [line + copy * step for copy in range(rng.integers(2, 4)) for line in jitter(lines, rng, 0.7)]


def _pixelate(lines: Lines, rng: Generator) -> Lines:
    """Snap to whole pixels, as a mouse does to an object a few dozen pixels across."""
    lines = _scaled(lines, np.exp(rng.uniform(np.log(22), np.log(110))))
    step = rng.uniform(1, 3)
    return [np.round(_resample(line, step) + rng.random(2)) for line in lines]
