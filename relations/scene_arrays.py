"""The input and the output of a scoring method."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from relations.spatial import Boxes

Floats = NDArray[np.floating]
Indices = NDArray[np.int64]


class SceneArrays(NamedTuple):
    """A scene as arrays, in drawing order. The targets are its objects without a label."""

    boxes: Boxes  # (objects, 4)
    labels: Sequence[str | None]  # (objects,)
    logits: Floats  # (objects, the model's categories)
    has_ink: NDArray[np.bool_]  # (objects,)
    targets: Indices
    columns: Indices  # the vocabulary among the model's categories, ascending

    @classmethod
    def of(cls, boxes: Boxes, labels: Sequence[str | None], logits: Floats, columns: Indices) -> "SceneArrays":
        targets = np.array([number for number, label in enumerate(labels) if label is None], np.int64)
        return cls(boxes, labels, logits, np.ones(len(labels), bool), targets, columns)

    def subset(self, objects: Sequence[int], labels: Sequence[str | None]) -> "SceneArrays":
        """The scene of these objects alone, in this order and with these labels."""
        return SceneArrays.of(self.boxes[list(objects)], labels, self.logits[list(objects)], self.columns)

    def with_empty_box(self, box: Sequence[float]) -> "SceneArrays":
        """The scene with one more target, which has a box and no ink."""
        logits = np.pad(self.logits, ((0, 1), (0, 0)))
        arrays = SceneArrays.of(np.vstack([self.boxes, box]), [*self.labels, None], logits, self.columns)
        return arrays._replace(has_ink=np.append(self.has_ink, False))

    def target_logits(self) -> Floats:
        """The network's scores, (targets, vocabulary)."""
        return self.logits[self.targets].take(self.columns, axis=1)


class Contribution(NamedTuple):
    """The effect of one part of the score on one category."""

    effect: float
    """The category's log-odds with the part, less those without."""
    own: float
    """What the part added to the category's own score. It may have added more, or less, to a rival's."""
    rival: int
    """The other category of the vocabulary whose probability the part changed most in the opposite direction."""
    kind: str = ""
    neighbour: int | None = None
    name: str = ""
    """The neighbour's category, given or guessed."""
    met: tuple[str, ...] = ()
    """The spatial attributes that are expected of the pair and hold."""
    unmet: tuple[str, ...] = ()

    @classmethod
    def between(cls, scores: Floats, without: Floats, column: int) -> "Contribution":
        if len(scores) == 1:
            return cls(0, 0, column)
        rest = np.arange(len(scores)) != column
        now, before = (row[column] - np.logaddexp.reduce(row[rest]) for row in (scores, without))
        lost = np.sign(now - before) * (softmax(without) - softmax(scores))
        rival = int(np.where(rest, lost, -np.inf).argmax())
        return cls(float(now - before), float(scores[column] - without[column]), rival)


class Scorer(Protocol):
    def scores(self, arrays: SceneArrays) -> Floats:
        """Log scores, (targets, vocabulary), each row up to a constant."""

    def contributions(self, arrays: SceneArrays, row: int, column: int) -> list[Contribution]:
        """The effect of each part of the context on one entry of `scores`."""


def softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def log_softmax(scores: Floats) -> Floats:
    shifted = scores - scores.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))
