"""What a context method is given, and what it answers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from relations.spatial import Boxes

Floats = NDArray[np.floating]
Indices = NDArray[np.int64]


class View(NamedTuple):
    """A scene as arrays. The targets are its objects without a label; a target without ink asks for a suggestion."""

    boxes: Boxes  # (objects, 4)
    labels: Sequence[str | None]  # (objects,)
    targets: Indices  # (targets,)
    inked: NDArray[np.bool_]  # (targets,)
    logits: Floats  # (targets, vocabulary); zero without ink
    embeddings: Floats  # (objects, features); zero without ink


class Term(NamedTuple):
    """One part of a category's score."""

    kind: str
    effect: float
    neighbour: int | None = None
    name: str = ""
    """The neighbour's category, given or guessed, or whatever else the term is about."""
    met: tuple[str, ...] = ()
    """Attributes that are expected of the pair and hold."""
    unmet: tuple[str, ...] = ()


class Method(Protocol):
    """`columns` picks the vocabulary from the model's categories."""

    uses_embeddings: bool

    def scores(self, view: View, columns: Indices) -> Floats:
        """Log scores, (targets, vocabulary), each row up to a constant."""

    def reasons(self, view: View, columns: Indices, row: int, column: int) -> list[Term]:
        """What context added to one entry of `scores`."""


def log_softmax(scores: Floats) -> Floats:
    shifted = scores - scores.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))
