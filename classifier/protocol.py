"""What recognition needs of a classifier."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ink.scene import Stroke


class Classifier(Protocol):
    name: str
    digest: str
    """Names the file or the table that its scores come from."""
    categories: tuple[str, ...]
    learned_from: frozenset[str]
    """Fingerprints of the scenes that it is known to have been trained on."""

    @property
    def fast(self) -> "Classifier":
        """Its quickest form, which grouping asks."""

    def knowing(self, names: Iterable[str]) -> "Classifier":
        """The classifier that ranks as many of these names as it can."""

    def logits(self, drawings: Sequence[Sequence[Stroke]]) -> NDArray[np.float32]:
        """Log probabilities (drawings, categories), each row up to a constant."""
