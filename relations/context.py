"""The default method: a log-linear score that adds context to the network's logit."""

from collections.abc import Sequence

import numpy as np

from relations.graph import RELATIONSHIPS, Graph
from relations.view import Floats, Indices, Term, View, log_softmax

ROUNDS = 2


class Context:
    uses_embeddings = True

    def __init__(self, graph: Graph, categories: Sequence[str]) -> None:
        self.graph, size = graph, len(graph.categories) + 1
        self.rows = np.array([graph.index.get(category, size - 1) for category in categories])
        seen, expected, present = np.zeros((size, size)), np.zeros((size, size)), np.zeros(size)
        for name, counts in graph.sources.items():
            if name != RELATIONSHIPS:
                scale = min(1, 2000 / counts.pictures)
                seen[tuple(counts.pairs.T)] += scale * counts.together
                expected[:-1, :-1] += scale * np.outer(counts.present, counts.present) / counts.pictures
                present[:-1] += counts.present / counts.pictures
        self.together = np.log((seen + 1) / (expected + 1))[:, self.rows]
        self.prior = np.log(present + 0.002)[self.rows]

    def scores(self, view: View, columns: Indices) -> Floats:
        own = 1.2 * view.logits + 0.4 * self.prior[columns]
        beliefs = np.zeros((len(view.boxes), len(self.together)))
        for number, label in enumerate(view.labels):
            if label is not None:
                beliefs[number, self.graph.index.get(label, -1)] = 1
        weights = (np.arange(len(beliefs)) != view.targets[:, None]) / np.sqrt(max(len(beliefs) - 1, 1))
        scores = own
        for _ in range(ROUNDS):
            beliefs[view.targets[:, None], self.rows[columns]] = np.exp(log_softmax(scores))
            scores = own + (weights @ beliefs @ self.together)[:, columns]
        return scores

    def reasons(self, view: View, columns: Indices, row: int, column: int) -> list[Term]:
        return []
