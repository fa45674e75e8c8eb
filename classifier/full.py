"""A model with two looks: the network's, and then SigLIP's."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from classifier.devices import usable_cores
from classifier.model import Drawing, Model, in_batches
from classifier.second_look import SecondLook
from classifier.siglip.encoder import shared_encoder
from classifier.weights import Weights
from ink.errors import InputError

MAX_NAMES = 500  # the context's tables grow with the square of the number of categories


class FullModel(Model):
    """Nothing of SigLIP is loaded until a second look is taken."""

    def __init__(
        self,
        weights: Weights,
        digest: str,
        threads: int | None = None,
        by_name: tuple[str, ...] = (),
        fast: Model | None = None,
    ) -> None:
        super().__init__(weights, digest, threads)
        self._fast, self.look = fast or Model(weights, digest, threads), SecondLook.of(weights)
        self.by_name, self.categories = by_name, (*self.categories, *by_name)

    @property
    def fast(self) -> Model:
        return self._fast

    @property
    def accepted_names(self) -> None:
        return None

    def knowing(self, names: Iterable[str]) -> "FullModel":
        further = set(names) - set(self.fast.categories)
        if len(further) > MAX_NAMES:
            raise InputError(f"At most {MAX_NAMES} categories can be known by name alone, not {len(further):,}.")
        return self if further <= set(self.by_name) else _with_names(self, tuple(sorted(further)))

    def prepare(self) -> None:
        shared_encoder()

    def first_logits(self, drawings: Sequence[Drawing]) -> NDArray[np.float32]:
        """The network's. Categories that it lacks come last."""
        logits = self.fast.logits(drawings)
        return np.hstack([logits, logits.min(1, keepdims=True).repeat(len(self.by_name), 1)])

    def logits_and_features(self, drawings: Sequence[Drawing]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self.fast.logits_and_features(drawings)

    def _compute(self, drawings: Sequence[Drawing]) -> NDArray[np.float32]:
        logits = self.first_logits(drawings)
        # The network can be as sure as it likes of a drawing whose category it lacks.
        asked = np.arange(len(drawings)) if self.by_name else np.flatnonzero(self.look.is_worth_it(logits))
        if len(asked):
            embeddings = embed([drawings[row] for row in asked.tolist()], self._threads)
            logits[asked] = self.look.logits(logits[asked, : len(self.fast.categories)], embeddings, self._names)
        return logits

    @cached_property
    def _names(self) -> NDArray[np.float32]:
        return shared_encoder().names(self.by_name)


def embed(drawings: Sequence[Drawing], threads: int | None = None) -> NDArray[np.float32]:
    encoder = shared_encoder()
    return np.vstack(in_batches(encoder.drawings, drawings, encoder.vision.batch, threads or usable_cores()))


@lru_cache(maxsize=16)
def _with_names(model: FullModel, names: tuple[str, ...]) -> FullModel:
    return FullModel(model.weights, model.digest, model._threads, names, model.fast)
