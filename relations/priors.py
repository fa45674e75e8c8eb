"""What a graph leads the default method to expect: of each category, and of each category beside a neighbour."""

from collections.abc import Sequence

import numpy as np

from relations.graph import RELATIONSHIPS, SKETCHES, Graph
from relations.scene_arrays import Floats, Indices
from relations.spatial import CELLS, POSITIONS, SHAPES, SIZES, SQUARE

PHOTOS_WORTH = 1_500  # however large, a set of photos counts as this many sketched scenes at most
PAIR_SMOOTHING = 2  # pictures
CELL_SMOOTHING = 8
ANYWHERE = 0.004  # the share of any place's pictures that hold a category not listed for it
SKETCHED = 0.15  # how far the sketched scenes correct the table of places
PHOTOGRAPHED = 0.3  # the photos' part in a category's log frequency
PLACES, TOGETHER = len(CELLS), len(CELLS) + 1


class Expectations:
    """Log ratios of how likely each of the model's categories is beside a neighbour to how likely it is anywhere.

    `table` is (neighbours' labels, cells + 2, categories). A label that nothing is known of has a row of zeros.
    """

    def __init__(self, graph: Graph, categories: Sequence[str]) -> None:
        self.labels = list(dict.fromkeys([*categories, *graph.categories]))  # so a category's number is its label's
        self.index = {label: number for number, label in enumerate(self.labels)}
        self.graph, self.size, self.count = graph, len(self.labels) + 1, len(categories)
        self.renumber: Indices = np.array([self.index[category] for category in graph.categories], np.int64)
        self.described = graph.places or {"any place": {}}
        self.table = np.zeros((self.size, len(CELLS) + 2, self.count), np.float32)
        self._add_counts()
        self._add_places()

    def share(self, category: int, neighbour: int, cells: Sequence[int]) -> float:
        """How often the category is expected in these cells of one kind, against the neighbour."""
        return float(np.exp(self.table[neighbour, cells, category]) @ self.around[neighbour, cells])

    def common_place(self, category: int, neighbour: int) -> str:
        return list(self.described)[(self.places[:, category] * self.places[:, neighbour]).argmax()]

    def _add_counts(self) -> None:
        seen, expected = np.zeros((2, self.size, self.count), np.float32)
        held = np.zeros((self.size, len(CELLS), self.count), np.float32)
        around = np.zeros((self.size, len(CELLS)), np.float32)
        self.photographed = np.zeros(self.count)
        shaped = np.zeros((self.size, SHAPES))
        for source, counts in self.graph.sources.items():
            if source == RELATIONSHIPS:
                continue
            worth = 1 if source == SKETCHES else min(1, PHOTOS_WORTH / counts.pictures)
            category, neighbour = self.renumber[counts.pairs.T]
            np.add.at(around, neighbour, worth * counts.cells)
            np.add.at(shaped, category, worth * counts.shapes)
            rows = category < self.count
            seen[neighbour[rows], category[rows]] += worth * counts.together[rows]
            held[neighbour[rows], :, category[rows]] += worth * counts.cells[rows]
            # By source, or a tree would seem to shun people for the one reason that COCO marks no trees.
            present = np.bincount(self.renumber, counts.present, self.size)
            expected += np.outer(present * worth / counts.pictures, present[: self.count])
            self.photographed += present[: self.count] / counts.pictures * (source != SKETCHES)
        self.table[:, TOGETHER] = np.log((seen + PAIR_SMOOTHING) / (expected + PAIR_SMOOTHING))
        anything = _shares(shaped.sum(0, keepdims=True) + 1)
        self.shape = _bounded_log(_shares(shaped[: self.count] + CELL_SMOOTHING * anything) / anything, 0.05).T
        self.shape[SQUARE] = 0  # a tap on the canvas marks a square, whatever is wanted there

        # A pair that was seldom seen backs off to how each of the two lies against everything else.
        self.around, own = np.empty_like(around), held.sum(0)
        for kind in (POSITIONS, SIZES):
            overall = _shares(around[:, kind].sum(0, keepdims=True) + 1)
            self.around[:, kind] = _shares(around[:, kind] + CELL_SMOOTHING * overall)
            usual = self.around[:, kind, None]
            habit = (own[None, kind] + CELL_SMOOTHING * overall[..., None]) / overall[..., None]
            pair = _shares(held[:, kind] + CELL_SMOOTHING * _shares(usual * habit))
            self.table[:, kind] = _bounded_log(pair / usual, 0.05)
        self.table[~around.any(1), : len(CELLS)] = 0

    def _add_places(self) -> None:
        listed = np.zeros((len(self.described), self.size))
        for row, shares in zip(listed, self.described.values(), strict=True):
            known = [name for name in shares if name in self.index]
            row[[self.index[name] for name in known]] = [shares[name] for name in known]
        trust = np.where(listed.any(0), 1 - SKETCHED, 0)
        places = trust * listed + (1 - trust) * self._sketched_places(listed)
        unknown = ~places.any(0)
        self.places = places + ANYWHERE
        frequency = self.places.mean(0)
        # A category that no place lists, such as one learned in a study, is taken to be at least middling common.
        middling = np.where(trust, 0, np.median(frequency[: self.count]))
        drawn, photographed = np.maximum(frequency, middling)[: self.count], self.photographed + ANYWHERE / 2
        self.prior: Floats = (1 - PHOTOGRAPHED) * np.log(drawn) + PHOTOGRAPHED * np.log(photographed)
        within = _shares(self.places)
        lift = within / within.mean(0)
        self.table[:, PLACES] = _bounded_log(lift.T @ lift[:, : self.count] / len(lift), 0.1)
        self.table[unknown, PLACES] = self.table[:, PLACES, unknown[: self.count]] = 0

    def _sketched_places(self, listed: Floats) -> Floats:
        """The table of places as the sketched scenes suggest it: a category belongs where its companions do."""
        found = np.zeros_like(listed)
        if counts := self.graph.sources.get(SKETCHES):
            category, companion = self.renumber[counts.pairs.T]
            np.add.at(found.T, category, counts.together[:, None] * _shares(listed.T)[companion])
            found = _shares(found.T + 1e-6).T * len(listed) * np.bincount(self.renumber, counts.present, self.size)
            found /= counts.pictures + 100  # three scenes with a kite each do not put a kite in every scene
        return found


def _shares(counts: Floats) -> Floats:
    return counts / np.maximum(counts.sum(1, keepdims=True), 1e-12)


def _bounded_log(ratio: Floats, chance: float) -> Floats:
    """With this chance the neighbour says nothing, which limits what one odd neighbour can take away."""
    return np.log((1 - chance) * ratio + chance)
