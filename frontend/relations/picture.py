"""Lays out a category's neighbours: those mostly above it fan upwards, and the others downwards."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from relations.graph import Neighbour

WIDTH, CARD_WIDTH, CARD_HEIGHT, PITCH = 440, 178, 48, 58
MARGIN, HUB_SPACE, HUB_HEIGHT = 34, 46, 44


class Row(NamedTuple):
    neighbour: Neighbour
    pictures: int
    attributes: list[tuple[str, float]]
    """The usual ones, with their shares."""


class Rectangle(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Card(NamedTuple):
    row: Row
    x: int
    y: int
    link: str
    """The SVG path from the hub."""
    thickness: float
    emblem: tuple[Rectangle, Rectangle]
    """The chosen category's box and the neighbour's, in their usual layout."""


class Picture(NamedTuple):
    width: int
    height: int
    hub: Rectangle
    middle: int
    cards: list[Card]


def rows_for(neighbours: Iterable[Neighbour]) -> list[Row]:
    return [Row(n, n.photos + n.sketches, [(name, n.shares[name]) for name in n.attributes]) for n in neighbours]


def lay_out(category: str, rows: Sequence[Row]) -> Picture:
    level_first = sorted(rows, key=lambda row: abs(_balance(row.neighbour, "above", "below")))
    upper = [row for row in level_first if _balance(row.neighbour, "above", "below") > 0]
    lower = [row for row in level_first if row not in upper]
    above, below = (MARGIN + HUB_SPACE + PITCH * math.ceil(len(half) / 2) for half in (upper, lower))
    most = max((row.pictures for row in rows), default=1)
    cards = []
    for half, down in ((upper, -1), (lower, 1)):
        for index, row in enumerate(half):
            side, rank = (1 if index % 2 else -1), index // 2
            y = above + down * (HUB_SPACE + PITCH * rank + PITCH // 2)
            root, edge = WIDTH // 2 + side * max(22 - 4 * rank, 0), WIDTH // 2 + side * (WIDTH // 2 - CARD_WIDTH - 2)
            link = f"M{root} {above}C{root} {y} {root} {y} {edge} {y}"
            thickness = round(1 + 5 * math.sqrt(row.pictures / most), 1)
            x = edge if side > 0 else edge - CARD_WIDTH
            cards.append(Card(row, x, y - CARD_HEIGHT // 2, link, thickness, _emblem(row.neighbour)))
    hub_width = min(max(110, 40 + 11 * len(category)), WIDTH)
    hub = Rectangle((WIDTH - hub_width) / 2, above - HUB_HEIGHT / 2, hub_width, HUB_HEIGHT)
    return Picture(WIDTH, above + below, hub, above, sorted(cards, key=lambda card: (card.y, card.x)))


def _balance(neighbour: Neighbour, one: str, other: str) -> float:
    """From 1, where `one` always holds, to -1, where `other` does."""
    return neighbour.shares[one] - neighbour.shares[other]


def _emblem(neighbour: Neighbour) -> tuple[Rectangle, Rectangle]:
    """Two boxes around (0, 0), within 18 of it."""
    shares = neighbour.shares
    wider, taller = 4 * _balance(neighbour, "wider", "narrower"), 4 * _balance(neighbour, "taller", "shorter")
    apart = 12 * (shares["no overlap"] + 0.6 * shares["partial overlap"]) + 6 * shares["far"] + 2
    rise = _balance(neighbour, "above", "below")
    step = apart / 2 / max(abs(rise), 1 - abs(rise))
    x, y = step * (1 - abs(rise)), -step * rise

    def box(sign: int) -> Rectangle:
        width, height = 12 + sign * wider, 12 + sign * taller
        return Rectangle(*(round(value, 1) for value in (sign * x - width / 2, sign * y - height / 2, width, height)))

    return box(-1), box(1)
