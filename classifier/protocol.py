"""What recognition needs of a classifier."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ink.scene import Stroke


class Classifier(Protocol):
    name: str
    digest: str
    """The same only for classifiers that give the same scores to the same categories."""
    categories: tuple[str, ...]
    learned_from: frozenset[str]
    """Fingerprints of the scenes that it is known to have been trained on."""

    def logits(self, drawings: Sequence[Sequence[Stroke]]) -> NDArray[np.float32]:
        """Log probabilities (drawings, categories), each row up to a constant."""
