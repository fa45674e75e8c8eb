"""The one operation: rank the unlabelled objects of a scene, given its labelled ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from classifier.model import Model
from ink.errors import InputError
from ink.scene import Box, SceneObject
from recognition.reasons import Reason, reason
from relations.context import Context
from relations.graph import Graph
from relations.paper import Paper
from relations.scene_arrays import Floats, Method, Term, View, softmax

SMALLEST_EFFECT = 0.05  # in log-odds: less is not worth a sentence


class Guess(NamedTuple):
    label: str
    probability: float


@dataclass(frozen=True)
class Ranking:
    guesses: list[Guess]
    network: Guess
    """The best label without context."""


class NetworkAlone:
    def __init__(self, graph: Graph, categories: Sequence[str]) -> None:
        pass

    def scores(self, view: View) -> Floats:
        return view.own_logits()

    def reasons(self, view: View, row: int, column: int) -> list[Term]:
        return []


_MAKERS: dict[str, Callable[[Graph, Sequence[str]], Method]] = {
    "context": Context,
    "cnn": NetworkAlone,
    "paper": Paper,
    "paper-no-spatial": partial(Paper, spatial=False),
}
METHODS = tuple(_MAKERS)


@cached(LRUCache(8), key=lambda name, model, graph: (name, model.digest, graph.digest), lock=Lock())
def _method(name: str, model: Model, graph: Graph) -> Method:
    """A method's tables cover all of the model's categories, so every vocabulary shares them."""
    return _MAKERS[name](graph, model.categories)


class Recogniser:
    """Names in `vocabulary` that the model lacks are legal, and never ranked. Any name can be a neighbour's label."""

    def __init__(
        self, model: Model, graph: Graph, method: str = "context", vocabulary: Sequence[str] | None = None
    ) -> None:
        if method not in METHODS:
            raise InputError(f'There is no method "{method}". Choose from {", ".join(METHODS)}.')
        self.model, self.graph, self.method = model, graph, method
        allowed = set(model.categories if vocabulary is None else vocabulary)
        self.columns = np.flatnonzero([category in allowed for category in model.categories])
        self.categories = [category for category in model.categories if category in allowed]
        self.scorer = _method(method, model, graph)

    def rank(self, scenes: Sequence[Sequence[SceneObject]], top: int = 5) -> list[list[Ranking | None]]:
        """For each object its `top` labels, or None where it has a label or the model knows none of the vocabulary."""
        results: list[list[Ranking | None]] = [[None] * len(objects) for objects in scenes]
        waiting = [number for number, objects in enumerate(scenes) if any(o.label is None for o in objects)]
        if not self.categories:
            return results
        for number, view in zip(waiting, self.views([scenes[number] for number in waiting]), strict=True):
            for target, ranking in zip(view.targets, self.rank_view(view, top), strict=True):
                results[number][target] = ranking
        return results

    def rank_view(self, view: View, top: int) -> list[Ranking]:
        """The operation itself: a ranking for each of the view's targets."""
        guesses, alone = self._best(self.scorer.scores(view), top), self._best(view.own_logits(), 1)
        return [Ranking(ranked, network) for ranked, (network,) in zip(guesses, alone, strict=True)]

    def suggest(self, objects: Sequence[SceneObject], box: Box, top: int = 5) -> list[Guess]:
        """What would fit in an empty place: the ranking of one more object, which has no ink."""
        if self.method == "cnn":  # the network has nothing to say about an empty place
            return Recogniser(self.model, self.graph, "context", self.categories).suggest(objects, box, top)
        if not self.categories:
            return []
        guesses = self.rank_view(self.views([objects])[0].with_empty_place(box), len(self.categories))[-1].guesses
        # The paper gives λ to every category that has no edge here, and their order means nothing.
        tied = [guess for guess in guesses if guess.probability == guesses[-1].probability]
        return (guesses[: -len(tied)] if len(tied) > 1 and self.method != "context" else guesses)[:top]

    def explain(self, objects: Sequence[SceneObject], index: int, label: str) -> list[Reason]:
        """What moved `label` for one object, strongest first. A label that the object already has is set aside."""
        if label not in self.categories:
            return []
        unlabelled = SceneObject(objects[index].strokes)
        view = self.views([[*objects[:index], unlabelled, *objects[index + 1 :]]])[0]
        row = view.targets.tolist().index(index)
        terms = self.scorer.reasons(view, row, self.categories.index(label))
        terms = sorted(terms, key=lambda term: -abs(term.effect))
        return [
            reason(label, self.categories[term.rival], term) for term in terms if abs(term.effect) >= SMALLEST_EFFECT
        ]

    def views(self, scenes: Sequence[Sequence[SceneObject]]) -> list[View]:
        """The scenes as arrays, from one batch through the network."""
        logits = self.model.look([drawn.strokes for objects in scenes for drawn in objects])
        views = []
        for objects, end in zip(scenes, accumulate(map(len, scenes)), strict=True):
            labels = [drawn.label for drawn in objects]
            boxes = np.array([drawn.box for drawn in objects]).reshape(-1, 4)
            views.append(View.of(boxes, labels, logits[end - len(objects) : end], self.columns))
        return views

    def _best(self, scores: Floats, top: int) -> list[list[Guess]]:
        probabilities = softmax(scores)
        order = scores.argmax(1)[:, None] if top == 1 else np.argsort(-scores, axis=1, kind="stable")[:, :top]
        rows = zip(order.tolist(), np.take_along_axis(probabilities, order, 1).tolist(), strict=True)
        return [[Guess(self.categories[column], p) for column, p in zip(*row, strict=True)] for row in rows]
