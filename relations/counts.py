"""Counts of categories and of their pairs in one source of pictures."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from relations.scene_arrays import Indices
from relations.spatial import ATTRIBUTES, CELLS, SHAPES, Boxes, attributes, cells, shapes

PAIR_BATCH = 200_000


class Instances(NamedTuple):
    """Objects in pictures, one row each."""

    picture: Indices
    category: Indices
    box: Boxes

    @classmethod
    def from_rows(cls, rows: NDArray[np.float64]) -> Self:
        """From rows of picture, category, left, top, right and bottom."""
        return cls(rows[:, 0].astype(np.int64), rows[:, 1].astype(np.int64), rows[:, 2:])

    def take(self, rows: NDArray[np.int64] | NDArray[np.bool_] | slice) -> "Instances":
        return Instances(self.picture[rows], self.category[rows], self.box[rows])


@dataclass(frozen=True, eq=False)
class Counts:
    """Every count is of pictures, so twenty sheep in one photo count once. Pairs are listed both ways round."""

    pictures: int
    present: Indices  # (categories,): Λ(u)
    pairs: Indices  # (pairs, 2)
    together: Indices  # (pairs,): Λ(u, v)
    spatial: NDArray[np.float32]  # (pairs, attributes + cells + shapes): a picture adds its pairs' mean

    @property
    def attributes(self) -> NDArray[np.float32]:
        return self.spatial[:, : len(ATTRIBUTES)]

    @property
    def cells(self) -> NDArray[np.float32]:
        return self.spatial[:, len(ATTRIBUTES) : -SHAPES]

    @property
    def shapes(self) -> NDArray[np.float32]:
        """Of the pair's first object."""
        return self.spatial[:, -SHAPES:]

    @classmethod
    def of(cls, pictures: int, seen: Instances, pairs: Iterable[tuple[Instances, Instances]], size: int) -> Self:
        """Count `pairs`, which come in batches that do not share a picture, among `size` categories."""
        present = np.bincount(np.unique(seen.picture * size + seen.category) % size, minlength=size)
        nothing = np.zeros((0, len(ATTRIBUTES) + len(CELLS) + SHAPES), np.float32)
        total = cls(pictures, present, np.zeros((0, 2), np.int64), np.zeros(0, np.int64), nothing)
        for first, second in pairs:
            keys = (first.picture * size + first.category) * size + second.category
            keys, rows, repeats = np.unique(keys, return_inverse=True, return_counts=True)
            in_cell = np.eye(len(CELLS), dtype=bool)[cells(first.box, second.box)].any(1)
            in_shape = np.eye(SHAPES, dtype=bool)[shapes(first.box)]
            shares = _sum_rows(rows, np.hstack([attributes(first.box, second.box), in_cell, in_shape]))
            shares /= repeats[:, None]
            found = np.stack([keys // size % size, keys % size], axis=1)
            total = total.plus(cls(0, np.zeros_like(present), found, np.ones_like(keys), shares))
        return total

    def plus(self, other: "Counts") -> Self:
        """Both sets of pictures together. `other` may know further categories, after this one's."""
        size = len(other.present)
        keys, rows = np.unique(np.concatenate([self.pairs, other.pairs]) @ (size, 1), return_inverse=True)
        return type(self)(
            self.pictures + other.pictures,
            self.widened(size).present + other.present,
            np.stack(np.divmod(keys, size), axis=1),
            np.bincount(rows, np.concatenate([self.together, other.together])).astype(np.int64),
            _sum_rows(rows, np.concatenate([self.spatial, other.spatial])),
        )

    def widened(self, size: int) -> Self:
        present = np.pad(self.present, (0, size - len(self.present)))
        return type(self)(self.pictures, present, self.pairs, self.together, self.spatial)


def sharing_a_picture(seen: Instances) -> Iterator[tuple[Instances, Instances]]:
    """Every ordered pair of two objects in one picture, in batches of whole pictures."""
    seen = seen.take(np.argsort(seen.picture, kind="stable"))
    _, starts, sizes = np.unique(seen.picture, return_index=True, return_counts=True)
    cuts = np.unique(np.cumsum(sizes**2) // PAIR_BATCH, return_index=True)[1]
    for low, high in pairwise([*cuts, len(sizes)]):
        squares = sizes[low:high] ** 2
        offset = np.arange(squares.sum()) - np.repeat(np.cumsum(squares) - squares, squares)
        first, second = np.divmod(offset, np.repeat(sizes[low:high], squares)) + np.repeat(starts[low:high], squares)
        yield seen.take(first[first != second]), seen.take(second[first != second])


def _sum_rows(rows: Indices, values: NDArray[np.generic]) -> NDArray[np.float32]:
    return np.stack([np.bincount(rows, column) for column in values.T], axis=1).astype(np.float32)
