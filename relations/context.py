"""The default method: a weighted sum of what the network sees and of what the scene leads one to expect."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relations.graph import Graph
from relations.priors import PLACES, TOGETHER, Expectations
from relations.scene_arrays import Floats, Indices, Term, View, log_softmax, softmax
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
ANYTHING = 0.1  # the chance that an object has nothing to do with its scene, which keeps rare categories in reach
ALONE = 0.95  # the chance that an object with no scene around it is a doodle, of any category at all
DOUBT = 1e-4  # a label to which the network gives this probability is half believed, as a guide to look-alikes
TARGETS_AT_ONCE = 32


def combine(terms: Floats, weights: Floats) -> Floats:
    """Scores (..., vocabulary) from terms (..., terms, vocabulary)."""
    expected = softmax(weights[EXPECTED] @ terms[..., EXPECTED, :])
    seen = weights[: EXPECTED.start] @ terms[..., : EXPECTED.start, :]
    return seen + np.log((1 - ANYTHING) * expected + ANYTHING / terms.shape[-1])


class Around(NamedTuple):
    """The neighbours of some targets. Each array is (targets, neighbours), with a last axis where noted."""

    objects: Indices
    weights: Floats
    cells: Indices  # rows of the table: position, size, places, together
    likeness: Floats

    def take(self, part: slice | tuple[slice, NDArray[np.bool_]]) -> "Around":
        return Around(self.objects[part], self.weights[part], self.cells[part], self.likeness[part])


class Beliefs(NamedTuple):
    """What each object is taken to be."""

    labels: Indices  # (objects, candidates)
    chances: Floats  # (objects, candidates)
    spread: Floats  # (objects, vocabulary)
    misread: Floats  # (objects, vocabulary): a given label, less the network's probabilities


class Context:
    def __init__(self, graph: Graph, categories: Sequence[str]) -> None:
        self.expectations = Expectations(graph, categories)
        self.weights = np.array([graph.weights[term] for term in TERMS], np.float32)

    def scores(self, view: View) -> Floats:
        return combine(self.terms(view), self.weights)

    def terms(self, view: View) -> Floats:
        """(targets, terms, vocabulary)"""
        return self._settle(view)[0]

    def reasons(self, view: View, row: int, column: int) -> list[Term]:
        """How the score changes when each term of each neighbour in turn is left out."""
        terms, around, beliefs = self._settle(view)
        target, category, terms = view.targets[row], view.columns[column], terms[row]
        scores = combine(terms, self.weights)

        def effect(kind: str, rows: slice | int, reduced: Floats) -> Term:
            without = terms.copy()
            without[rows] = reduced[rows]
            return Term.between(scores, combine(without, self.weights), column)._replace(kind=kind)

        level = np.full_like(terms, np.log(np.exp(terms[FREQUENCY]).mean()))
        found = [effect("frequency", FREQUENCY, level)._replace(own=float((terms - level)[FREQUENCY, column]))]
        if softmax(self.weights[EXPECTED] @ terms[EXPECTED])[column] < ANYTHING / len(scores):
            found = [effect("unexpected", EXPECTED, np.zeros_like(terms))]  # at the floor, no one term matters
        own = around.take(slice(row, row + 1))
        for place, other in enumerate(own.objects[0].tolist()):
            reduced, kept = terms[None].copy(), np.arange(own.objects.shape[1]) != place
            self._add_neighbours(reduced, own.take((slice(None), kept)), beliefs, view, target[None])
            label = beliefs.labels[other, beliefs.chances[other].argmax()]
            name = view.labels[other] or self.expectations.labels[label]
            found.append(effect("look-alike", ALIKE, reduced[0])._replace(neighbour=other, name=name))
            for number, kind in enumerate(TERMS[PAIRED]):
                term = effect(kind, PAIRED.start + number, reduced[0])._replace(neighbour=other, name=name)
                term = term._replace(own=float((terms - reduced[0])[PAIRED.start + number, column]))
                found.append(term._replace(met=self._detail(category, label, own.cells[0, place, number])))
        return found

    def _detail(self, category: int, label: int, cell: int) -> tuple[str, ...]:
        if cell >= len(CELLS):
            return (self.expectations.common_place(category, label),) if cell == PLACES else ()
        share = self.expectations.share(category, label, [c for c, name in enumerate(CELLS) if name == CELLS[cell]])
        return "usually" if share >= 0.5 else "often" if share >= 0.2 else "sometimes", CELLS[cell]

    def _settle(self, view: View) -> tuple[Floats, Around, Beliefs]:
        """Unlabelled objects start from their ink, then revise one another for a few rounds of mean field."""
        seen = log_softmax(view.logits)
        network = np.exp(seen)
        terms = np.zeros((len(view.targets), len(TERMS), len(view.columns)), np.float32)
        terms[:, 0] = seen[view.targets].take(view.columns, axis=1)
        terms[:, 1] = np.log(np.exp(terms[:, 0]) + 0.01)  # lets high and low probabilities be trusted differently
        terms[:, FREQUENCY] = self.expectations.prior[view.columns]
        if len(view.labels) == 1:
            terms[:, FREQUENCY] = np.log((1 - ALONE) * softmax(terms[:, FREQUENCY]) + ALONE / len(view.columns))
        if not view.inked[-1]:
            terms[-1, FREQUENCY] += self.expectations.shape[shapes(view.boxes[-1]), view.columns]
        around, beliefs = _around(view), self._given(view, network)
        several = len(view.targets) > 1
        for _ in range(ROUNDS if several else 1):
            if several:
                _believe(beliefs, view, softmax(combine(terms, self.weights)) * view.inked[view.targets, None])
            for start in range(0, len(terms), TARGETS_AT_ONCE):
                rows = slice(start, start + TARGETS_AT_ONCE)
                self._add_neighbours(terms[rows], around.take(rows), beliefs, view, view.targets[rows])
        return terms, around, beliefs

    def _given(self, view: View, network: Floats) -> Beliefs:
        """Beliefs that hold the labelled objects."""
        count = min(CANDIDATES, len(view.columns)) if len(view.targets) > 1 else 1
        numbers = np.array([self.expectations.index.get(label or "", -1) for label in view.labels])
        chances = np.zeros((len(numbers), count), np.float32)
        chances[:, 0] = 1
        labelled = numbers[:, None] == np.arange(network.shape[1])
        agreement = (network * labelled).sum(1, keepdims=True)
        trust = agreement / (agreement + DOUBT)
        misread = (trust * (labelled - network)).take(view.columns, axis=1)
        spread = network.take(view.columns, axis=1) + misread
        return Beliefs(numbers[:, None].repeat(count, 1), chances, spread, misread)

    def _add_neighbours(self, terms: Floats, around: Around, beliefs: Beliefs, view: View, targets: Indices) -> None:
        """Fill in the terms that depend on neighbours."""
        count, table = len(terms), self.expectations.table
        labels = beliefs.labels[around.objects][:, None]
        rows = table[labels, around.cells.swapaxes(1, 2)[..., None]]  # (targets, 4, neighbours, candidates, categories)
        weights = (around.weights[..., None] * beliefs.chances[around.objects]).reshape(count, 1, 1, -1)
        paired = weights @ rows.reshape(count, 4, weights.shape[-1], table.shape[-1])
        terms[:, PAIRED] = paired[:, :, 0].take(view.columns, axis=2)

        # People draw a second cloud like the first, so a look-alike's label corrects the network's reading of both.
        spread, inked = beliefs.spread[around.objects], view.inked[targets, None]
        repeat = spread.max(1, initial=0)
        alike = (spread * around.likeness[..., None]).max(1, initial=0)
        correction = (around.likeness[:, None] @ beliefs.misread[around.objects])[:, 0]
        correction /= np.maximum(around.likeness.sum(1, keepdims=True), 1)
        for row, term in enumerate((repeat * inked, alike, correction, repeat * ~inked), ALIKE.start):
            terms[:, row] = term


def _around(view: View) -> Around:
    """Neighbours count for more the closer they are, on the page and in the drawing order."""
    boxes, targets = view.boxes, view.targets
    corners = np.ascontiguousarray(boxes).view(np.complex128)
    centres, diagonals = corners[:, 0] + corners[:, 1], np.abs(corners[:, 1] - corners[:, 0])
    distance = np.abs(centres[targets, None] - centres) / (diagonals[targets, None] + diagonals + 1e-100)
    steps = np.abs(targets[:, None] - np.arange(len(boxes)))
    remoteness = (0.5 + np.minimum(distance, 1e3)) * np.sqrt(np.where(view.inked[targets, None], steps, steps > 0))
    looks = view.logits - view.logits.mean(1, keepdims=True)
    looks /= np.sqrt(np.vecdot(looks, looks))[:, None] + 1e-12
    likeness = np.maximum(looks[targets] @ looks.T, 0)  # the correlation of the logits
    # Eight unlabelled trees that all look like knives are no evidence of a kitchen.
    news = np.ones(likeness.shape)
    news[:, targets] = 1.001 - likeness[:, targets] ** 2
    # The target sorts first. Rounding keeps equals in drawing order at any scale.
    objects = np.argsort((remoteness / news).astype(np.float32), axis=1, kind="stable")[:, 1 : NEIGHBOURS + 1]
    chosen = np.arange(len(targets))[:, None], objects
    news = news[chosen]
    weights = news / remoteness[chosen]
    weights *= np.sqrt(news.sum(1, keepdims=True)) / (weights.sum(1, keepdims=True) + 1e-100)

    rows = np.empty((*objects.shape, 4), np.int64)
    rows[..., :2], rows[..., 2:] = cells(boxes[targets, None], boxes[objects]), (PLACES, TOGETHER)
    return Around(objects, weights.astype(np.float32), rows, likeness[chosen])


def _believe(beliefs: Beliefs, view: View, guessed: Floats) -> None:
    best = np.argpartition(-guessed, beliefs.labels.shape[1] - 1, axis=1)[:, : beliefs.labels.shape[1]]
    beliefs.spread[view.targets] = guessed
    beliefs.labels[view.targets] = view.columns[best]
    beliefs.chances[view.targets] = guessed[np.arange(len(best))[:, None], best]
