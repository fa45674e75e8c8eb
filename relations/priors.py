"""The default method's priors, computed from a graph: for each category, and for each one given a neighbour."""

from collections.abc import Sequence

import numpy as np

from relations.graph import RELATIONSHIPS, SKETCHES, Graph
from relations.scene_arrays import Floats, Indices
from relations.spatial import CELLS, POSITIONS, SHAPES, SIZES, SQUARE

MAX_PHOTOS_AS_SKETCHES = 1_500  # however large, a set of photos counts as this many sketched scenes at most
PAIR_SMOOTHING = 1  # pictures
CELL_SMOOTHING = 8
UNLISTED_SHARE = 0.004  # the share of any place's pictures that hold a category not listed for it
SKETCH_WEIGHT = 0.15  # how far the sketched scenes correct the table of places
PHOTO_WEIGHT = 0.3  # the photos' part in a category's log frequency
PLACES, TOGETHER = len(CELLS), len(CELLS) + 1


class Priors:
    """Log ratios of how likely each of the model's categories is beside a neighbour to how likely it is anywhere.

    `table` is (neighbours' labels, cells + 2, categories). A label that nothing is known of has a row of zeros.
    """

    def __init__(self, graph: Graph, categories: Sequence[str]) -> None:
        self.labels = list(dict.fromkeys([*categories, *graph.categories]))  # so a category's number is its label's
        self.index = {label: number for number, label in enumerate(self.labels)}
        self.graph, self.size, self.count = graph, len(self.labels) + 1, len(categories)
        self.renumber: Indices = np.array([self.index[category] for category in graph.categories], np.int64)
        self.place_table = graph.places or {"any place": {}}
        self.table = np.zeros((self.size, len(CELLS) + 2, self.count), np.float32)
        self._add_counts()
        self._add_places()

    def share(self, category: int, neighbour: int, cells: Sequence[int]) -> float:
        """How often the category is expected in these cells of one kind, against the neighbour."""
        return float(np.exp(self.table[neighbour, cells, category]) @ self.cell_shares[neighbour, cells])

    def common_place(self, category: int, neighbour: int) -> str:
        return list(self.place_table)[(self.places[:, category] * self.places[:, neighbour]).argmax()]

    def _add_counts(self) -> None:
        seen, expected = np.zeros((2, self.size, self.count), np.float32)
        cell_counts = np.zeros((self.size, len(CELLS), self.count), np.float32)
        cell_totals = np.zeros((self.size, len(CELLS)), np.float32)
        self.photo_frequency = np.zeros(self.count)
        shape_counts = np.zeros((self.size, SHAPES))
        for source, counts in self.graph.sources.items():
            if source == RELATIONSHIPS:
                continue
            weight = 1 if source == SKETCHES else min(1, MAX_PHOTOS_AS_SKETCHES / counts.pictures)
            category, neighbour = self.renumber[counts.pairs.T]
            np.add.at(cell_totals, neighbour, weight * counts.cells)
            np.add.at(shape_counts, category, weight * counts.shapes)
            rows = category < self.count
            seen[neighbour[rows], category[rows]] += weight * counts.together[rows]
            cell_counts[neighbour[rows], :, category[rows]] += weight * counts.cells[rows]
            # Expected counts are per source. COCO annotates no trees, so pooling would make trees seem to avoid people.
            present = np.bincount(self.renumber, counts.present, self.size)
            expected += np.outer(present * weight / counts.pictures, present[: self.count])
            self.photo_frequency += present[: self.count] / counts.pictures * (source != SKETCHES)
        self.table[:, TOGETHER] = np.log((seen + PAIR_SMOOTHING) / (expected + PAIR_SMOOTHING))
        overall_shapes = _shares(shape_counts.sum(0, keepdims=True) + 1)
        shapes = _shares(shape_counts[: self.count] + CELL_SMOOTHING * overall_shapes)
        self.shape = _bounded_log(shapes / overall_shapes, 0.05).T
        self.shape[SQUARE] = 0  # a tap on the canvas gives a square box, so a square says nothing

        # A pair that was seldom seen backs off to how each of the two lies against everything else.
        self.cell_shares, own = np.empty_like(cell_totals), cell_counts.sum(0)
        for kind in (POSITIONS, SIZES):
            overall = _shares(cell_totals[:, kind].sum(0, keepdims=True) + 1)
            self.cell_shares[:, kind] = _shares(cell_totals[:, kind] + CELL_SMOOTHING * overall)
            usual = self.cell_shares[:, kind, None]
            category_lift = (own[None, kind] + CELL_SMOOTHING * overall[..., None]) / overall[..., None]
            pair = _shares(cell_counts[:, kind] + CELL_SMOOTHING * _shares(usual * category_lift))
            self.table[:, kind] = _bounded_log(pair / usual, 0.05)
        self.table[~cell_totals.any(1), : len(CELLS)] = 0

    def _add_places(self) -> None:
        listed = np.zeros((len(self.place_table), self.size))
        for row, shares in zip(listed, self.place_table.values(), strict=True):
            known = [name for name in shares if name in self.index]
            row[[self.index[name] for name in known]] = [shares[name] for name in known]
        trust = np.where(listed.any(0), 1 - SKETCH_WEIGHT, 0)
        places = trust * listed + (1 - trust) * self._sketched_places(listed)
        unknown = ~places.any(0)
        self.places = places + UNLISTED_SHARE
        frequency = self.places.mean(0)
        # A category that no place lists, such as one learned in a study, gets at least the median frequency.
        median = np.where(trust, 0, np.median(frequency[: self.count]))
        drawn, photo_frequency = np.maximum(frequency, median)[: self.count], self.photo_frequency + UNLISTED_SHARE / 2
        self.prior: Floats = (1 - PHOTO_WEIGHT) * np.log(drawn) + PHOTO_WEIGHT * np.log(photo_frequency)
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
            found /= counts.pictures + 100  # smoothing, so that a few scenes count for little
        return found


def _shares(counts: Floats) -> Floats:
    return counts / np.maximum(counts.sum(1, keepdims=True), 1e-12)


def _bounded_log(ratio: Floats, floor: float) -> Floats:
    """The log of the ratio mixed with a floor, which limits how far one odd neighbour can lower a category."""
    return np.log((1 - floor) * ratio + floor)
