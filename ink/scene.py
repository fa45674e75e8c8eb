"""Strokes, objects and scenes as plain values. The y axis points down."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, count, pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Stroke = NDArray[np.float64]
"""One row a point, at least one: x, y and, where known, a third column of milliseconds."""


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, strokes: Sequence[Stroke]) -> Self:
        columns = np.concatenate([stroke[:, :2] for stroke in strokes]).T.copy()  # for a faster min and max
        return cls(*columns.min(1).tolist(), *columns.max(1).tolist())


@dataclass(frozen=True, eq=False)
class SceneObject:
    strokes: tuple[Stroke, ...]
    label: str | None = None
    numbers: tuple[int, ...] | None = None
    """The strokes' indices in the scene's drawing order. Needed only if objects were not drawn one after another."""
    guess: str | None = None
    """A model's label for an object that has none. Files show it, and it is never read back."""
    proposed: bool = False
    """Whether only a model has said that these strokes belong together. An object with a label is not proposed."""

    @cached_property
    def box(self) -> Box:
        return Box.around(self.strokes)


@dataclass(frozen=True, eq=False)
class Scene:
    scene_id: str
    objects: tuple[SceneObject, ...] = ()
    loose: tuple[Stroke, ...] = ()
    """Strokes in drawing order that belong to no object yet."""
    participant: str = ""
    scene_type: str = ""
    width: float | None = None
    height: float | None = None
    split: str = ""
    """`validation` or `test` in the paper's split, which divides each participant's scenes."""
    participant_split: str = ""
    """`validation` or `test` in the split that keeps each participant's scenes together."""
    labels_shown: bool | None = None
    """Whether the person drawing saw the model's guesses, where that is known."""

    def stroke_numbers(self) -> list[tuple[int, ...]]:
        """For each object, the indices of its strokes in the scene's drawing order."""
        bounds = pairwise(accumulate((len(drawn.strokes) for drawn in self.objects), initial=0))
        return [drawn.numbers or tuple(range(*bound)) for drawn, bound in zip(self.objects, bounds, strict=True)]

    def in_drawing_order(self) -> list[tuple[int | None, Stroke]]:
        """Every stroke with its object's index. Loose strokes (None) fill the gaps in the objects' stroke numbers."""
        by_number: dict[int, tuple[int | None, Stroke]] = {
            number: (index, stroke)
            for index, (drawn, numbers) in enumerate(zip(self.objects, self.stroke_numbers(), strict=True))
            for number, stroke in zip(numbers, drawn.strokes, strict=True)
        }
        free = (number for number in count() if number not in by_number)
        by_number |= {number: (None, stroke) for stroke, number in zip(self.loose, free, strict=False)}
        return [by_number[number] for number in sorted(by_number)]

    @property
    def strokes(self) -> list[Stroke]:
        """All of the ink: the objects' strokes, then the loose ones."""
        return [*(stroke for drawn in self.objects for stroke in drawn.strokes), *self.loose]

    def without_labels(self) -> Self:
        return replace(self, objects=tuple(replace(drawn, label=None) for drawn in self.objects))

    def without_proposals(self) -> Self:
        """The scene as people marked it: the strokes of proposed objects are loose."""
        if not any(drawn.proposed for drawn in self.objects):
            return self
        pairs = zip(self.objects, self.stroke_numbers(), strict=True)
        objects = tuple(replace(drawn, numbers=numbers) for drawn, numbers in pairs if not drawn.proposed)
        loose = tuple(stroke for i, stroke in self.in_drawing_order() if i is None or self.objects[i].proposed)
        return replace(self, objects=objects, loose=loose)

    @cached_property
    def fingerprint(self) -> str:
        """Identifies the ink, whatever the scene is called and however it is grouped or labelled."""
        parts = sorted((stroke[:, :2] + 0.0).astype("<f4").tobytes() for stroke in self.strokes)  # -0.0 is 0.0
        return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
