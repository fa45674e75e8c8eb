"""Lays out a category's neighbours in three bands: usually above it, usually below it, and neither."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from relations.graph import Neighbour

WIDTH, CARD_WIDTH, CARD_HEIGHT, PITCH = 440, 168, 48, 58
HEADING, PADDING, HUB_WIDTH = 30, 8, 44
LETTERS = 34  # of the chosen name; the template cuts it there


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


class Band(NamedTuple):
    place: str
    """`above`, `below`, or empty for neither."""
    y: int
    height: int


class Picture(NamedTuple):
    width: int
    height: int
    hub: Rectangle
    middle: int
    cards: list[Card]
    bands: list[Band]


def rows_for(neighbours: Iterable[Neighbour]) -> list[Row]:
    return [Row(n, n.photos + n.sketches, [(name, n.shares[name]) for name in n.attributes]) for n in neighbours]


def lay_out(category: str, rows: Sequence[Row]) -> Picture:
    """A neighbour is above or below only where its row says so. The hub is tall, so that the others are beside it."""
    above, below = ([row for row in rows if place in row.neighbour.attributes] for place in ("above", "below"))
    beside = [row for row in rows if row not in above + below]
    heights = [HEADING + PITCH * math.ceil(len(own) / 2) + PADDING if own else 0 for own in (above, beside, below)]
    heights[1] = max(heights[1], 2 * PADDING + 40 + 11 * min(len(category), LETTERS))
    hub = Rectangle((WIDTH - HUB_WIDTH) // 2, heights[0] + PADDING, HUB_WIDTH, heights[1] - 2 * PADDING)
    most = max((row.pictures for row in rows), default=1)
    bands, cards = [], []
    for index, (place, own) in enumerate({"above": above, "": beside, "below": below}.items()):
        if not own:
            continue
        bands.append(band := Band(place, sum(heights[:index]), heights[index]))
        for number, row in enumerate(own):
            side, rank = (1 if number % 2 else -1), number // 2
            line = math.ceil(len(own) / 2) - 1 - rank if place == "above" else rank  # the strongest are nearest
            y = band.y + HEADING + PITCH * line + PITCH // 2
            root = WIDTH // 2 + side * max(12 - 4 * rank, 0)
            start = {"above": hub.y + HUB_WIDTH / 2, "below": hub.y + hub.height - HUB_WIDTH / 2}.get(place, y)
            edge = WIDTH // 2 + side * (WIDTH // 2 - CARD_WIDTH - PADDING)
            link = f"M{root} {start}C{root} {y} {root} {y} {edge} {y}"
            thickness = round(1 + 5 * math.sqrt(row.pictures / most), 1)
            cards.append(Card(row, edge if side > 0 else edge - CARD_WIDTH, y - CARD_HEIGHT // 2, link, thickness))
    return Picture(WIDTH, sum(heights), hub, heights[0] + heights[1] // 2, cards, bands)
