"""Zhang et al. 2018, Equations 1 to 5, as published and in one variant. Categories are the network's columns."""

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import compress

import numpy as np

from relations.counts import Counts
from relations.graph import RELATIONSHIPS, Graph, usual
from relations.scene_arrays import Contribution, Floats, Indices, SceneArrays, log_softmax, softmax
from relations.spatial import ATTRIBUTES, Boxes, attributes

FLOOR = 50  # images, in Eq. 1
BONUS, PENALTY = 1.5, 0.5  # a and b, in Eq. 2
LAMBDA = 0.001
CANDIDATES = 10  # k
BEAM = 20  # r, which the paper does not give
MAX_JOINT_OBJECTS = 50  # the search is cubic, so more unlabelled objects than this are searched in chunks

BITS = 1 << np.arange(len(ATTRIBUTES))
BONUSES, PENALTIES = (factor ** np.arange(len(ATTRIBUTES)) for factor in (BONUS, PENALTY))


def counted_pairs(graph: Graph) -> Counts:
    """The annotated relationships, as in the paper. If the graph has none, the pairs that share a picture."""
    return graph.sources.get(RELATIONSHIPS) or reduce(Counts.plus, graph.sources.values())


class Edges:
    """The paper's graph G over `categories`. A last, further category stands for every unknown label."""

    def __init__(self, graph: Graph, categories: Sequence[str], *, spatial: bool = True) -> None:
        self.categories = categories
        self.index = {category: number for number, category in enumerate(categories)}
        size, counts = len(categories) + 1, counted_pairs(graph)
        ends = np.array([self.index.get(category, -1) for category in graph.categories])[counts.pairs]
        kept = (counts.together >= FLOOR) & (ends >= 0).all(1)
        together, edge = counts.together[kept, None], tuple(ends[kept].T)
        self.eta = np.zeros((size, size))
        self.eta[edge] = (together / counts.present[counts.pairs[kept]]).mean(1)  # Eq. 1
        self.usual = np.zeros((size, size), np.int64)  # R, as bits
        self.usual[edge] = usual(counts.attributes[kept] / together) @ BITS * spatial
        self.linked = np.count_nonzero(self.eta, axis=1) > 0

    def numbers(self, labels: Iterable[str]) -> Indices:
        return np.array([self.index.get(label, len(self.index)) for label in labels], np.int64)

    def psi(self, held: Indices, u: Indices, v: Indices) -> Floats:
        """How well two objects, of which the attributes `held` are true, suit the categories u and v."""
        expected = self.usual[u, v]
        satisfied, unsatisfied = np.bitwise_count(expected & held), np.bitwise_count(expected & ~held)  # Δ, |R| - Δ
        rho = BONUSES[satisfied] * PENALTIES[unsatisfied]  # Eq. 2
        return self.eta[u, v] * rho  # Eq. 3

    def compatibility(self, box: Boxes, categories: Indices, boxes: Boxes, labels: Indices) -> Floats:
        """ψ of an object at `box`, for each of `categories` (rows) with each context object (columns)."""
        psi, rows = np.zeros((len(categories), len(labels))), self.linked[categories]
        psi[rows] = self.psi(attributes(box, boxes) @ BITS, categories[rows, None], labels)
        return psi


def related_categories(graph: Graph, categories: Sequence[str]) -> list[str]:
    """The paper's vocabulary (its section 6.1): the categories that have a co-occurrence with another."""
    eta = Edges(graph, categories).eta
    np.fill_diagonal(eta, 0)
    return sorted(compress(categories, eta.sum(1) > 0))


def support(psi: Floats) -> Floats:
    """The factor that multiplies the network's probability in Eq. 4, given ψ with each context object."""
    return np.maximum((psi > 0).sum(-1) * psi.sum(-1), LAMBDA)


class BeamSearch:
    """Eq. 5 and its beam search. A choice is an object with one of its candidates; a set holds one choice an object."""

    def __init__(self, edges: Edges, boxes: Boxes, candidates: Indices, probabilities: Floats, given: Floats) -> None:
        """`candidates` and `probabilities` are (n, k); `given` is ψ with the labelled objects, (n, k, labelled)."""
        self.n, self.k = candidates.shape
        self.p = probabilities.ravel()
        self.owner = np.repeat(np.arange(self.n), self.k)
        self.with_edges = np.flatnonzero(edges.linked[candidates.ravel()])  # the choices that have an edge at all
        owners, categories = self.owner[self.with_edges], candidates.ravel()[self.with_edges]
        held = (attributes(boxes[:, None], boxes) @ BITS)[owners[:, None], owners]
        self.psi = np.zeros((len(self.p), len(self.p)))
        self.psi[np.ix_(self.with_edges, self.with_edges)] = edges.psi(held, categories[:, None], categories)
        self.psi[self.owner[:, None] == self.owner] = 0
        self.linked = (self.psi > 0).astype(np.float64)
        self.given_sum, self.given_count = given.sum(-1).ravel(), (given > 0).sum(-1).ravel()

    def delta(self, sets: Indices) -> Floats:
        """Eq. 5 for sets of one size, each a row of choices."""
        block = sets[:, :, None], sets[:, None, :]
        total, m = self.psi[block].sum(2) + self.given_sum[sets], self.linked[block].sum(2) + self.given_count[sets]
        return self.term(self.p[sets], np.maximum(m * total, LAMBDA)).sum(1)

    @staticmethod
    def term(probability: Floats, factor: Floats) -> Floats:
        """What one object adds to δ."""
        return probability * factor

    def best(self, beam: int = BEAM) -> Indices:
        """Each object's index among its candidates in the best full set that the search finds."""
        if self.n == 1:
            return _highest(self.delta(np.arange(self.k)[:, None]), 1)
        pairs = np.argwhere(self.owner[:, None] < self.owner)
        pairs = pairs[_highest(self.delta(pairs), beam)]
        smaller, sets = pairs[:0, :1], pairs
        for _ in range(3, self.n + 1):
            by_one, scores = self._with_one_more(sets, beam)
            by_two = self._with_two_more(smaller, pairs)
            grown = np.sort(np.concatenate([by_one, by_two]), axis=1)
            distinct: dict[bytes, int] = {}
            for row in _highest(np.concatenate([scores, self.delta(by_two)]), len(grown)):
                distinct.setdefault(grown[row].tobytes(), row)
                if len(distinct) == beam:
                    break
            smaller, sets = sets, grown[list(distinct.values())]
        return sets[0] % self.k

    def _with_one_more(self, sets: Indices, beam: int) -> tuple[Indices, Floats]:
        """The best extensions of the sets by one choice, with their δ: enough of them to fill the beam."""
        rows = np.arange(len(sets))[:, None]
        inside = np.zeros((len(sets), len(self.p)))
        inside[rows, sets] = 1
        total, m = inside @ self.psi + self.given_sum, inside @ self.linked + self.given_count  # (sets, choices)
        alone = self.term(self.p, np.maximum(m * total, LAMBDA))
        delta = alone + alone[rows, sets].sum(1, keepdims=True)
        # A choice with an edge also changes what the set's members score.
        added = self.psi[:, self.with_edges][sets]  # (sets, members, live choices)
        after = np.maximum((m[rows, sets, None] + (added > 0)) * (total[rows, sets, None] + added), LAMBDA)
        delta[:, self.with_edges] = alone[:, self.with_edges] + self.term(self.p[sets, None], after).sum(1)
        which, choice = np.nonzero(inside.reshape(len(sets), self.n, self.k).sum(2)[:, self.owner] == 0)
        kept = _highest(delta[which, choice], beam * (sets.shape[1] + 1))  # a set arises once from each of its subsets
        return np.column_stack([sets[which[kept]], choice[kept]]), delta[which[kept], choice[kept]]

    def _with_two_more(self, sets: Indices, pairs: Indices) -> Indices:
        """Every set joined with every kept pair that brings two new objects."""
        clash = (self.owner[sets][:, None, :, None] == self.owner[pairs][None, :, None, :]).any((2, 3))
        which, pair = np.nonzero(~clash)
        return np.concatenate([sets[which], pairs[pair]], axis=1)


class ProductSearch(BeamSearch):
    """Eq. 5 with a product over the objects in place of its sum. δ is the product's logarithm."""

    @staticmethod
    def term(probability: Floats, factor: Floats) -> Floats:
        return np.log(np.maximum(probability, 1e-300)) + np.log(factor)


def _highest(scores: Floats, count: int) -> Indices:
    """Best first, and equals in their order."""
    enough = np.flatnonzero(scores >= (np.partition(scores, -count)[-count] if count < len(scores) else -np.inf))
    return enough[np.argsort(-scores[enough], kind="stable")[:count]]


class PaperScorer:
    """The paper's two algorithms as one method: labelled objects are context, and the others are labelled jointly."""

    search = BeamSearch
    temperature = 1.0

    def __init__(self, graph: Graph, categories: Sequence[str], *, spatial: bool = True) -> None:
        self.edges = Edges(graph, categories, spatial=spatial)

    def scores(self, arrays: SceneArrays) -> Floats:
        """An empty box has equal probabilities, which leaves the context factor, as the paper's section 7 asks."""
        scores = log_softmax(self._logits(arrays))
        chosen = self._assign(arrays)
        for row, target in enumerate(arrays.targets):
            scores[row] += np.log(support(self._psi(arrays, target, chosen)))  # Eq. 4
            if chosen[target] in arrays.columns:  # Eq. 5 gives no ranking, so swap its choice with Eq. 4's best
                best, winner = scores[row].argmax(), arrays.columns.searchsorted(chosen[target])
                scores[row, [best, winner]] = scores[row, winner], scores[row, best] + 1e-9
        return scores

    def contributions(self, arrays: SceneArrays, row: int, column: int) -> list[Contribution]:
        """How Eq. 4 changes when each neighbour in turn is left out."""
        target, chosen = arrays.targets[row], self._assign(arrays)
        psi = self._psi(arrays, target, chosen)
        factor = np.log(support(psi))
        scores, found = self._logits(arrays)[row] + factor, []
        for other in np.flatnonzero(psi.any(0)).tolist():
            part = Contribution.between(scores, scores - factor + np.log(support(np.delete(psi, other, 1))), column)
            expected = self.edges.usual[arrays.columns[column], chosen[other]] & BITS > 0
            held = attributes(arrays.boxes[target], arrays.boxes[other])
            met, unmet = (tuple(compress(ATTRIBUTES, expected & side)) for side in (held, ~held))
            name = self.edges.categories[chosen[other]]
            found.append(part._replace(kind="relation", neighbour=other, name=name, met=met, unmet=unmet))
        return found

    def log_support(self, arrays: SceneArrays) -> Floats:
        """The logarithm of Eq. 4's context factor for the last target, over the vocabulary."""
        return np.log(support(self._psi(arrays, arrays.targets[-1], self._assign(arrays))))

    def _logits(self, arrays: SceneArrays) -> Floats:
        return arrays.target_logits().astype(np.float64) / self.temperature

    def _psi(self, arrays: SceneArrays, target: int, chosen: Indices) -> Floats:
        psi = self.edges.compatibility(arrays.boxes[target], arrays.columns, arrays.boxes, chosen)
        psi[:, target] = 0
        return psi

    def _assign(self, arrays: SceneArrays) -> Indices:
        """Every object's label or, where several are unlabelled, what co-classification gives them."""
        chosen = self.edges.numbers(label or "" for label in arrays.labels)
        rows = np.flatnonzero(arrays.has_ink[arrays.targets])
        if len(arrays.targets) < 2 or not len(rows):
            return chosen
        known = np.array([label is not None for label in arrays.labels])
        context = arrays.boxes[known], chosen[known]
        probabilities = softmax(self._logits(arrays))
        for chunk in np.array_split(rows, math.ceil(len(rows) / MAX_JOINT_OBJECTS)):
            top = np.argsort(-probabilities[chunk], axis=1, kind="stable")[:, :CANDIDATES]
            boxes, candidates = arrays.boxes[arrays.targets[chunk]], arrays.columns[top]
            given = np.array([self.edges.compatibility(*one, *context) for one in zip(boxes, candidates, strict=True)])
            search = self.search(self.edges, boxes, candidates, np.take_along_axis(probabilities[chunk], top, 1), given)
            chosen[arrays.targets[chunk]] = candidates[np.arange(len(chunk)), search.best()]
        return chosen


class ProductScorer(PaperScorer):
    """Not the paper's: Eq. 5 is a product, and the network's logits are divided by the graph's temperature.

    A sum lets a sure object take an unlikely label for its neighbours' sake, since it loses only its own term.
    """

    search = ProductSearch

    def __init__(self, graph: Graph, categories: Sequence[str]) -> None:
        super().__init__(graph, categories)
        self.temperature = graph.temperature
