"""Model-drawn objects that the shipped network names with a wide margin.

Each function takes the top left corner and the side of a square, and returns strokes of (x, y) rows within it.
`SHAPES` maps each category to its function.
"""

import numpy as np

from ink.scene import Scene, SceneObject

SHAPES = {}


def shape(draw):
    """Register a drawing made on a square of 100."""

    def placed(x=0.0, y=0.0, size=200.0):
        return tuple(np.array(line, float) * size / 100 + (x, y) for line in draw())

    SHAPES[draw.__name__] = placed
    return placed


def arc(x, y, rx, ry, start=0, stop=360, points=24):
    angles = np.radians(np.linspace(start, stop, points))
    return np.column_stack([x + rx * np.cos(angles), y + ry * np.sin(angles)])


def puff(x, y, rx, ry, bumps):
    """A closed outline of round bumps."""
    angles = np.linspace(0, 2 * np.pi, bumps * 8 + 1)
    reach = 0.75 + 0.25 * np.abs(np.sin(angles * bumps / 2))
    return np.column_stack([x - rx * reach * np.cos(angles), y - ry * reach * np.sin(angles)])


def heart(x=0.0, y=0.0, size=200.0):
    """Not in `SHAPES`: the network has no such category."""
    t = np.linspace(0, 2 * np.pi, 60)
    up = 13 * np.cos(t) - 5 * np.cos(2 * t) - 2 * np.cos(3 * t) - np.cos(4 * t)
    return (np.column_stack([16 + 16 * np.sin(t) ** 3, 12 - up]) * size / 32 + (x, y),)


@shape
def house():
    return [
        [(12, 45), (13, 98), (87, 97), (88, 45)],
        [(4, 46), (50, 2), (96, 45), (5, 47)],
        [(42, 97), (42, 68), (59, 68), (60, 97)],
    ]


@shape
def tree():
    return [[(43, 56), (42, 85), (36, 100)], [(57, 56), (58, 85), (64, 100)], puff(50, 31, 38, 31, 8)]


@shape
def sun():
    rays = zip(arc(50, 50, 31, 31, points=9)[:-1], arc(50, 50, 50, 50, points=9)[:-1], strict=True)
    return [arc(50, 50, 24, 24), *rays]


@shape
def cloud():
    return [puff(50, 50, 50, 26, 7)]


@shape
def person():
    return [
        arc(50, 13, 12, 13),
        [(50, 26), (50, 66)],
        [(50, 66), (32, 100)],
        [(50, 66), (68, 100)],
        [(50, 40), (26, 28)],
        [(50, 40), (74, 28)],
    ]


@shape
def table():
    return [
        [(0, 25), (100, 25), (100, 35), (0, 35), (0, 26)],
        [(10, 35), (10, 80), (18, 80), (18, 35)],
        [(82, 35), (82, 80), (90, 80), (90, 35)],
    ]


@shape
def chair():
    return [[(28, 0), (29, 100)], [(29, 55), (72, 55), (73, 100)]]


@shape
def cup():
    return [arc(50, 10, 32, 9), [(18, 10), (29, 94), (40, 99), (60, 99), (71, 94), (82, 10)]]


@shape
def ladder():
    return [[(32, 0), (30, 100)], [(68, 0), (70, 100)], *([(31, y), (69, y)] for y in range(14, 95, 18))]


@shape
def umbrella():
    canopy = [*arc(50, 42, 48, 40, 180, 360), (2, 43)]
    return [canopy, [(50, 43), *arc(41, 89, 9, 10, 0, 180, 8)]]


@shape
def star():
    return [arc(50, 53, 50, 52, -90, 630, 6)]


def scene(*labels, scene_id="scene", labelled=True, **details):
    """A scene of these shapes side by side."""
    objects = (SceneObject(SHAPES[label](260 * i, 100), label if labelled else None) for i, label in enumerate(labels))
    return Scene(scene_id, tuple(objects), **details)
