"""Ranks the unlabelled objects of a scene, given its labelled ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from classifier.protocol import Classifier
from ink.errors import InputError
from ink.scene import Box, SceneObject
from recognition.reasons import Reason, reasons
from relations.context import ContextScorer
from relations.graph import Graph
from relations.paper import PaperScorer, ProductScorer
from relations.scene_arrays import Contribution, Floats, SceneArrays, Scorer, softmax

SURE = 0.5  # the probability that a first label needs
MIN_IN_VOCABULARY = 0.05  # the probability that the model must give the whole vocabulary


class Guess(NamedTuple):
    label: str
    probability: float


@dataclass(frozen=True)
class Ranking:
    guesses: list[Guess]
    network: Guess
    """The best label without context."""
    unsure: bool = False
    """No label fits well, or the drawing seems to be of something outside the vocabulary."""


class NetworkScorer:
    def __init__(self, graph: Graph, categories: Sequence[str]) -> None:
        pass

    def scores(self, arrays: SceneArrays) -> Floats:
        return arrays.target_logits()

    def contributions(self, arrays: SceneArrays, row: int, column: int) -> list[Contribution]:
        return []


_SCORERS: dict[str, Callable[[Graph, Sequence[str]], Scorer]] = {
    "context": ContextScorer,
    "cnn": NetworkScorer,
    "paper": PaperScorer,
    "paper-no-spatial": partial(PaperScorer, spatial=False),
    "paper-product": ProductScorer,
}
METHODS = tuple(_SCORERS)


@cached(LRUCache(2 * len(METHODS)), key=lambda name, categories, graph: (name, categories, graph.digest), lock=Lock())
def _scorer(name: str, categories: tuple[str, ...], graph: Graph) -> Scorer:
    """A method's tables cover all of the model's categories, so every vocabulary shares them."""
    return _SCORERS[name](graph, categories)


class Recogniser:
    """Names in `vocabulary` that the model cannot rank are legal. Any name can be a neighbour's label."""

    def __init__(
        self, model: Classifier, graph: Graph, method: str = "context", vocabulary: Sequence[str] | None = None
    ) -> None:
        if method not in METHODS:
            raise InputError(f'There is no method "{method}". Choose from {", ".join(METHODS)}.')
        model = model.knowing(vocabulary or ())
        self.model, self.graph, self.method = model, graph, method
        allowed = set(model.categories if vocabulary is None else vocabulary)
        self.columns = np.flatnonzero([category in allowed for category in model.categories])
        self.categories = [category for category in model.categories if category in allowed]
        self.scorer = _scorer(method, model.categories, graph)

    def rank(self, scenes: Sequence[Sequence[SceneObject]], top: int = 5) -> list[list[Ranking | None]]:
        """For each object its `top` labels, or None where it has a label or the model knows none of the vocabulary."""
        results: list[list[Ranking | None]] = [[None] * len(objects) for objects in scenes]
        waiting = [number for number, objects in enumerate(scenes) if any(o.label is None for o in objects)]
        if not self.categories:
            return results
        for number, arrays in zip(waiting, self.to_arrays([scenes[number] for number in waiting]), strict=True):
            for target, ranking in zip(arrays.targets, self.rank_arrays(arrays, top), strict=True):
                results[number][target] = ranking
        return results

    def rank_arrays(self, arrays: SceneArrays, top: int) -> list[Ranking]:
        """A ranking for each of the scene's targets."""
        logits = arrays.target_logits()
        guesses, alone = self._best(self.scorer.scores(arrays), top), self._best(logits, 1)
        outside = (softmax(arrays.logits[arrays.targets])[:, arrays.columns].sum(1) < MIN_IN_VOCABULARY).tolist()
        return [
            Ranking(ranked, network, unsure=is_outside or ranked[0].probability < SURE)
            for ranked, (network,), is_outside in zip(guesses, alone, outside, strict=True)
        ]

    def suggest(self, objects: Sequence[SceneObject], box: Box, top: int = 5) -> list[Guess]:
        """What would fit in an empty box: the ranking of one more object, which has no ink."""
        if self.method == "cnn":  # the network cannot score a box with no ink
            return Recogniser(self.model, self.graph, "context", self.categories).suggest(objects, box, top)
        if not self.categories:
            return []
        guesses = self.rank_arrays(self.to_arrays([objects])[0].with_empty_box(box), len(self.categories))[-1].guesses
        # The paper gives λ to every category that has no edge here, and their order means nothing.
        tied = [guess for guess in guesses if guess.probability == guesses[-1].probability]
        return (guesses[: -len(tied)] if len(tied) > 1 and self.method != "context" else guesses)[:top]

    def explain(self, objects: Sequence[SceneObject], index: int, label: str) -> list[Reason]:
        """What moved `label` for one object, its shape first. A label that the object already has is set aside."""
        if label not in self.categories or len(self.categories) == 1:
            return []
        unlabelled = SceneObject(objects[index].strokes)
        arrays = self.to_arrays([[*objects[:index], unlabelled, *objects[index + 1 :]]])[0]
        row, column = arrays.targets.tolist().index(index), self.categories.index(label)
        guessed = self.rank_arrays(arrays, 1)
        # Neighbours go by the names that they have while this object keeps its label.
        shown = iter(filter(None, self.rank([objects], 1)[0]) if objects[index].label else guessed)
        names = {number: drawn.label or next(shown).guesses[0].label for number, drawn in enumerate(objects)}
        parts, first = self.scorer.contributions(arrays, row, column), guessed[row].guesses[0].label == label
        return reasons(self.categories, column, arrays.target_logits()[row], parts, names, first=first)

    def to_arrays(self, scenes: Sequence[Sequence[SceneObject]]) -> list[SceneArrays]:
        """The scenes as arrays, from one batch through the network."""
        logits = self.model.logits([drawn.strokes for objects in scenes for drawn in objects])
        batch = []
        for objects, end in zip(scenes, accumulate(map(len, scenes)), strict=True):
            labels = [drawn.label for drawn in objects]
            boxes = np.array([drawn.box for drawn in objects]).reshape(-1, 4)
            batch.append(SceneArrays.of(boxes, labels, logits[end - len(objects) : end], self.columns))
        return batch

    def _best(self, scores: Floats, top: int) -> list[list[Guess]]:
        probabilities = softmax(scores)
        if top == 1:
            order = scores.argmax(1)[:, None]
        else:  # levelling the scores that cannot be among the best makes the sort several times as fast
            least = np.sort(scores)[:, -min(top, scores.shape[1]), None]
            order = np.argsort(np.where(scores < least, np.inf, -scores), axis=1, kind="stable")[:, :top]
        rows = zip(order.tolist(), probabilities[np.arange(len(order))[:, None], order].tolist(), strict=True)
        return [[Guess(self.categories[column], p) for column, p in zip(*row, strict=True)] for row in rows]
