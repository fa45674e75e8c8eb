"""How SigLIP's embedding of a drawing revises the network's logits.

The embedding is compared with each category's name, and by linear discriminant analysis with examples of it. Only
means and a covariance are kept of the examples, so a category can be added or taught further without the others'.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from classifier.weights import Tensors, Weights

Floats = NDArray[np.float32]

NETWORK_WEIGHT, NAME_WEIGHT, EXAMPLE_WEIGHT = 0.85, 22.0, 0.055
SURE = 0.9  # a drawing that the network gives this probability gets no second look
SHRINKAGE = 2.0  # of the covariance, in units of its mean variance
MEAN_NOISE, FEW_EXAMPLES = 0.3, 5  # in smoothing a category's mean: the noise in it is twice as much with this few
KINSHIP = 4.0  # how quickly the network's probability for a category stops counting for names less like its own
UNSEEN_PROBABILITY = 0.02  # stands in for the network's probability of a category that it lacks
BY_NAME_WEIGHT, BY_NAME_GAP_WEIGHT = 56.0, 30.0


@dataclass(frozen=True)
class SecondLook:
    names: Floats
    """The embedding of each of the network's categories' names."""
    sums: Floats
    """Of each one's examples' embeddings, less `centre`."""
    counts: Floats
    centre: Floats
    covariance: Floats
    """Within categories."""

    @classmethod
    def of(cls, weights: Weights) -> Self:
        return cls(**weights.with_prefix("look."))

    def to_tensors(self) -> Tensors:
        tensors = {f"look.{field.name}": getattr(self, field.name) for field in fields(self)}
        return {name: tensor.astype(np.float16 if tensor.ndim > 1 else np.float32) for name, tensor in tensors.items()}

    @classmethod
    def fit(cls, names: Floats, embeddings: Floats, columns: NDArray[np.intp]) -> Self:
        width = names.shape[1]
        empty = cls(names[:0], names[:0], np.zeros(0, np.float32), embeddings.mean(0), np.eye(width, dtype=np.float32))
        look = empty.taught(names, embeddings, columns)
        spread = embeddings - look.centre - look.sums[columns] / look.counts[columns, None]
        # In thousandths, which half precision can hold.
        return replace(look, covariance=1000 * spread.T @ spread / max(len(spread) - np.count_nonzero(look.counts), 1))

    def taught(self, new_names: Floats, embeddings: Floats, columns: NDArray[np.intp]) -> Self:
        """With further categories after its own, and with further examples of any."""
        names = np.vstack([self.names, new_names])
        sums, counts = np.pad(self.sums, ((0, len(new_names)), (0, 0))), np.pad(self.counts, (0, len(new_names)))
        np.add.at(sums, columns, embeddings - self.centre)
        np.add.at(counts, columns, 1)
        return replace(self, names=names, sums=sums, counts=counts)

    def is_worth_it(self, logits: Floats) -> NDArray[np.bool_]:
        return _log_softmax(logits).max(1) < np.log(SURE)

    def logits(self, network: Floats, embeddings: Floats, further_names: Floats) -> Floats:
        """For the network's categories, and then for `further_names`, which are embeddings too."""
        network, similarity = _log_softmax(network), embeddings @ self.names.T
        weights, biases = self._discriminant
        examples = (embeddings - self.centre) @ weights + biases
        known = _log_softmax(NETWORK_WEIGHT * network + NAME_WEIGHT * similarity + EXAMPLE_WEIGHT * examples)
        if not len(further_names):
            return known
        # The network lends a name the probability of categories that are called something like it. Then the names'
        # odds against all known categories are found without examples, which only the known ones have.
        kinship = np.exp(KINSHIP * (self._directions(self.names) @ self._directions(further_names).T - 1))
        lent, further = np.log(np.exp(network) @ kinship + UNSEEN_PROBABILITY), embeddings @ further_names.T
        gap = further - np.maximum(similarity.max(1), further.max(1))[:, None]
        named = NETWORK_WEIGHT * lent + BY_NAME_WEIGHT * further + BY_NAME_GAP_WEIGHT * gap
        return np.hstack([known, named - _log_sum(NETWORK_WEIGHT * network + BY_NAME_WEIGHT * similarity)])

    def _directions(self, names: Floats) -> Floats:
        centred = names - self.names.mean(0)
        return centred / np.linalg.norm(centred, axis=1, keepdims=True)

    @cached_property
    def _discriminant(self) -> tuple[Floats, Floats]:
        """Means are smoothed by kernel regression on the names, so a category with few examples borrows its kin's."""
        directions, counts = self._directions(self.names), self.counts + 1e-3
        kernel = directions @ directions.T
        noise = np.diag(MEAN_NOISE * (1 + FEW_EXAMPLES / counts))
        means = kernel @ np.linalg.solve(kernel + noise, self.sums / counts[:, None])
        ridge = SHRINKAGE * max(self.covariance.diagonal().mean(), 0.01) * np.eye(len(self.centre), dtype=np.float32)
        weights = np.linalg.solve((self.covariance + ridge) / 1000, means.T)
        return weights, -np.vecdot(means, weights.T) / 2


def _log_sum(logits: Floats) -> Floats:
    most = logits.max(1, keepdims=True)
    return most + np.log(np.exp(logits - most).sum(1, keepdims=True))


def _log_softmax(logits: Floats) -> Floats:
    return logits - _log_sum(logits)
