"""Gives a network a second look, or teaches the one that it has. It needs no torch."""

from collections.abc import Callable, Sequence

import numpy as np

from classifier.full import embed
from classifier.model import Drawing
from classifier.second_look import SecondLook
from classifier.siglip.encoder import shared_encoder
from classifier.weights import Weights

CHUNK = 16  # drawings between reports of progress


def with_second_look(
    weights: Weights, drawings: Sequence[Drawing], labels: Sequence[str], progress: Callable[[str], None]
) -> Weights:
    """Every label is one of the weights' categories. A second look that they have may lack the last of those."""
    chunks, categories = [], weights.card.categories
    for first in range(0, len(drawings), CHUNK):
        progress(f"Taking a second look at drawing {first + 1:,} of {len(drawings):,}")
        chunks.append(embed(drawings[first : first + CHUNK]))
    embeddings, columns = np.vstack(chunks), np.array([categories.index(label) for label in labels])
    if weights.has_look:
        look = SecondLook.of(weights)
        look = look.taught(shared_encoder().names(categories[len(look.names) :]), embeddings, columns)
    else:
        look = SecondLook.fit(shared_encoder().names(categories), embeddings, columns)
    return Weights(weights.card, weights.tensors | look.to_tensors())
