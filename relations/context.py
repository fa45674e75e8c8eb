"""The default method: a weighted sum of terms from the network and from the other objects in the scene."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relations.graph import Graph
from relations.priors import PLACES, TOGETHER, Priors
from relations.scene_arrays import Contribution, Floats, Indices, SceneArrays, log_softmax, softmax
from relations.spatial import CELLS, cells, shapes

TERMS = (
    *("network", "sureness"),  # the object's own ink
    *("repeat", "look-alike", "correction", "empty repeat"),  # neighbours of the same category
    *("frequency", "position", "size", "places", "together"),  # what the scene expects
)
ALIKE, EXPECTED, PAIRED = slice(2, 6), slice(6, 11), slice(7, 11)
FREQUENCY = TERMS.index("frequency")

NEIGHBOURS = 8  # the closest objects are the context, so cost and influence are bounded in any scene
CANDIDATES = 3  # of an unlabelled neighbour
ROUNDS = 2
P_UNRELATED = 0.1  # that an object has nothing to do with its scene, which limits how far context lowers a category
P_DOODLE = 0.95  # that an object alone on the canvas is a doodle, for which all categories are equally likely
HALF_TRUST = 1e-5  # a given label with this network probability counts half in the terms for look-alikes
TARGET_BATCH = 32


def combine(terms: Floats, weights: Floats) -> Floats:
    """Scores (..., vocabulary) from terms (..., terms, vocabulary)."""
    expected = softmax(weights[EXPECTED] @ terms[..., EXPECTED, :])
    seen = weights[: EXPECTED.start] @ terms[..., : EXPECTED.start, :]
    return seen + np.log((1 - P_UNRELATED) * expected + P_UNRELATED / terms.shape[-1])


class Neighbourhood(NamedTuple):
    """The neighbours of some targets. Each array is (targets, neighbours), with a last axis where noted."""

    objects: Indices
    weights: Floats
    cells: Indices  # rows of the table: position, size, places, together
    similarity: Floats

    def take(self, part: slice | tuple[slice, NDArray[np.bool_]]) -> "Neighbourhood":
        return Neighbourhood(self.objects[part], self.weights[part], self.cells[part], self.similarity[part])


class Beliefs(NamedTuple):
    """The current estimate of each object's category."""

    labels: Indices  # (objects, candidates)
    probabilities: Floats  # (objects, candidates)
    distribution: Floats  # (objects, vocabulary)
    residual: Floats  # (objects, vocabulary): a given label, less the network's probabilities


class ContextScorer:
    def __init__(self, graph: Graph, categories: Sequence[str]) -> None:
        self.priors = Priors(graph, categories)
        self.weights = np.array([graph.weights[term] for term in TERMS], np.float32)

    def scores(self, arrays: SceneArrays) -> Floats:
        return combine(self.terms(arrays), self.weights)

    def terms(self, arrays: SceneArrays) -> Floats:
        """(targets, terms, vocabulary)"""
        return self._infer(arrays)[0]

    def contributions(self, arrays: SceneArrays, row: int, column: int) -> list[Contribution]:
        """How the score changes when each term of each neighbour in turn is left out."""
        terms, nearby, beliefs = self._infer(arrays)
        target, category, terms = arrays.targets[row], arrays.columns[column], terms[row]
        scores = combine(terms, self.weights)

        def effect(kind: str, rows: slice | int, reduced: Floats) -> Contribution:
            without = terms.copy()
            without[rows] = reduced[rows]
            return Contribution.between(scores, combine(without, self.weights), column)._replace(kind=kind)

        level = np.full_like(terms, np.log(np.exp(terms[FREQUENCY]).mean()))
        found = [effect("frequency", FREQUENCY, level)._replace(own=float((terms - level)[FREQUENCY, column]))]
        if softmax(self.weights[EXPECTED] @ terms[EXPECTED])[column] < P_UNRELATED / len(scores):
            # The prior is at its floor, so no single term matters.
            found = [effect("unexpected", EXPECTED, np.zeros_like(terms))]
        own = nearby.take(slice(row, row + 1))
        for slot, other in enumerate(own.objects[0].tolist()):
            reduced, kept = terms[None].copy(), np.arange(own.objects.shape[1]) != slot
            self._add_neighbours(reduced, own.take((slice(None), kept)), beliefs, arrays, target[None])
            label = beliefs.labels[other, beliefs.probabilities[other].argmax()]
            name = arrays.labels[other] or self.priors.labels[label]
            found.append(effect("look-alike", ALIKE, reduced[0])._replace(neighbour=other, name=name))
            for number, kind in enumerate(TERMS[PAIRED]):
                term = effect(kind, PAIRED.start + number, reduced[0])._replace(neighbour=other, name=name)
                term = term._replace(own=float((terms - reduced[0])[PAIRED.start + number, column]))
                found.append(term._replace(met=self._detail(category, label, own.cells[0, slot, number])))
        return found

    def _detail(self, category: int, label: int, cell: int) -> tuple[str, ...]:
        if cell >= len(CELLS):
            return (self.priors.common_place(category, label),) if cell == PLACES else ()
        share = self.priors.share(category, label, [c for c, name in enumerate(CELLS) if name == CELLS[cell]])
        return "usually" if share >= 0.5 else "often" if share >= 0.2 else "sometimes", CELLS[cell]

    def _infer(self, arrays: SceneArrays) -> tuple[Floats, Neighbourhood, Beliefs]:
        """Unlabelled objects start from their ink, then revise one another for a few rounds of mean field."""
        seen = log_softmax(arrays.logits)
        network = np.exp(seen)
        terms = np.zeros((len(arrays.targets), len(TERMS), len(arrays.columns)), np.float32)
        terms[:, 0] = seen[arrays.targets].take(arrays.columns, axis=1)
        terms[:, 1] = np.log(np.exp(terms[:, 0]) + 0.01)  # lets high and low probabilities be trusted differently
        terms[:, FREQUENCY] = self.priors.prior[arrays.columns]
        if len(arrays.labels) == 1:
            terms[:, FREQUENCY] = np.log((1 - P_DOODLE) * softmax(terms[:, FREQUENCY]) + P_DOODLE / len(arrays.columns))
        if not arrays.has_ink[-1]:
            terms[-1, FREQUENCY] += self.priors.shape[shapes(arrays.boxes[-1]), arrays.columns]
        nearby, beliefs = _find_neighbours(arrays), self._initial_beliefs(arrays, network)
        several = len(arrays.targets) > 1
        for _ in range(ROUNDS if several else 1):
            if several:
                guessed = softmax(combine(terms, self.weights)) * arrays.has_ink[arrays.targets, None]
                _update_beliefs(beliefs, arrays, guessed)
            for start in range(0, len(terms), TARGET_BATCH):
                rows = slice(start, start + TARGET_BATCH)
                self._add_neighbours(terms[rows], nearby.take(rows), beliefs, arrays, arrays.targets[rows])
        return terms, nearby, beliefs

    def _initial_beliefs(self, arrays: SceneArrays, network: Floats) -> Beliefs:
        """Beliefs from the given labels and the network, before the first round."""
        count = min(CANDIDATES, len(arrays.columns)) if len(arrays.targets) > 1 else 1
        numbers = np.array([self.priors.index.get(label or "", -1) for label in arrays.labels])
        probabilities = np.zeros((len(numbers), count), np.float32)
        probabilities[:, 0] = 1
        labelled = numbers[:, None] == np.arange(network.shape[1])
        agreement = (network * labelled).sum(1, keepdims=True)
        trust = agreement / (agreement + HALF_TRUST)
        residual = (trust * (labelled - network)).take(arrays.columns, axis=1)
        distribution = network.take(arrays.columns, axis=1) + residual
        return Beliefs(numbers[:, None].repeat(count, 1), probabilities, distribution, residual)

    def _add_neighbours(
        self, terms: Floats, nearby: Neighbourhood, beliefs: Beliefs, arrays: SceneArrays, targets: Indices
    ) -> None:
        """Fill in the terms that depend on neighbours."""
        count, table = len(terms), self.priors.table
        labels = beliefs.labels[nearby.objects][:, None]
        rows = table[labels, nearby.cells.swapaxes(1, 2)[..., None]]  # (targets, 4, neighbours, candidates, categories)
        weights = (nearby.weights[..., None] * beliefs.probabilities[nearby.objects]).reshape(count, 1, 1, -1)
        paired = weights @ rows.reshape(count, 4, weights.shape[-1], table.shape[-1])
        terms[:, PAIRED] = paired[:, :, 0].take(arrays.columns, axis=2)

        # People draw a second cloud like the first, so a look-alike's label corrects the network's reading of both.
        distribution, has_ink = beliefs.distribution[nearby.objects], arrays.has_ink[targets, None]
        repeat = distribution.max(1, initial=0)
        alike = (distribution * nearby.similarity[..., None]).max(1, initial=0)
        correction = (nearby.similarity[:, None] @ beliefs.residual[nearby.objects])[:, 0]
        correction /= np.maximum(nearby.similarity.sum(1, keepdims=True), 1)
        for row, term in enumerate((repeat * has_ink, alike, correction, repeat * ~has_ink), ALIKE.start):
            terms[:, row] = term


def _find_neighbours(arrays: SceneArrays) -> Neighbourhood:
    """Neighbours count for more the closer they are, on the page and in the drawing order."""
    boxes, targets = arrays.boxes, arrays.targets
    corners = np.ascontiguousarray(boxes).view(np.complex128)
    centres, diagonals = corners[:, 0] + corners[:, 1], np.abs(corners[:, 1] - corners[:, 0])
    distance = np.abs(centres[targets, None] - centres) / (diagonals[targets, None] + diagonals + 1e-100)
    steps = np.abs(targets[:, None] - np.arange(len(boxes)))
    remoteness = (0.5 + np.minimum(distance, 1e3)) * np.sqrt(np.where(arrays.has_ink[targets, None], steps, steps > 0))
    centred = arrays.logits - arrays.logits.mean(1, keepdims=True)
    centred /= np.sqrt(np.vecdot(centred, centred))[:, None] + 1e-12
    similarity = np.maximum(centred[targets] @ centred.T, 0)  # the correlation of the logits
    # Unlabelled look-alikes share the network's mistakes, so they count for little as evidence about each other.
    novelty = np.ones(similarity.shape)
    novelty[:, targets] = 1.001 - similarity[:, targets] ** 2
    # The target sorts first. Rounding keeps equals in drawing order at any scale.
    objects = np.argsort((remoteness / novelty).astype(np.float32), axis=1, kind="stable")[:, 1 : NEIGHBOURS + 1]
    chosen = np.arange(len(targets))[:, None], objects
    novelty = novelty[chosen]
    weights = novelty / remoteness[chosen]
    weights *= np.sqrt(novelty.sum(1, keepdims=True)) / (weights.sum(1, keepdims=True) + 1e-100)

    rows = np.empty((*objects.shape, 4), np.int64)
    rows[..., :2], rows[..., 2:] = cells(boxes[targets, None], boxes[objects]), (PLACES, TOGETHER)
    return Neighbourhood(objects, weights.astype(np.float32), rows, similarity[chosen])


def _update_beliefs(beliefs: Beliefs, arrays: SceneArrays, guessed: Floats) -> None:
    best = np.argpartition(-guessed, beliefs.labels.shape[1] - 1, axis=1)[:, : beliefs.labels.shape[1]]
    beliefs.distribution[arrays.targets] = guessed
    beliefs.labels[arrays.targets] = arrays.columns[best]
    beliefs.probabilities[arrays.targets] = guessed[np.arange(len(best))[:, None], best]
