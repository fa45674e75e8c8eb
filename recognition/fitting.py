"""Fit the default method's weights by maximum likelihood."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np

from classifier.model import Model
from ink.errors import InputError
from ink.scene import Scene
from recognition.evaluation.experiments import with_context, with_target_hidden
from recognition.recogniser import Recogniser
from relations.context import EXPECTED, P_UNRELATED, TERMS, ContextScorer, combine
from relations.graph import Graph
from relations.scene_arrays import Floats, Indices, SceneArrays, log_softmax, softmax

MIN_OBJECTS, MAX_OBJECTS = 100, 3_000
FOLDS = 20  # at most; with fewer participants each is a fold
L2 = 0.1  # towards the network alone, in nats for a weight of 1
NETWORK_ALONE = np.eye(len(TERMS))[TERMS.index("network")]


class FitData(NamedTuple):
    terms: Floats  # (examples, terms, vocabulary)
    truth: Indices
    participant: np.ndarray

    def without(self, participants: Sequence[str]) -> "FitData":
        kept = ~np.isin(self.participant, participants)
        return FitData(self.terms[kept], self.truth[kept], self.participant[kept])


def fit_graph(scenes: Sequence[Scene], model: Model, graph: Graph, name: str) -> Graph:
    """The same counts, with weights that suit this model on scenes like these."""
    weights = dict(zip(TERMS, _fit(_examples(scenes, model, graph)).round(3).tolist(), strict=True))
    return replace(graph, name=name, weights=weights, fitted_on=frozenset(scene.fingerprint for scene in scenes))


def held_out_recognisers(scenes: Sequence[Scene], default: Recogniser) -> dict[str, Recogniser]:
    """For each participant, the default method with weights fitted on other participants' scenes."""
    participants = sorted({scene.participant for scene in scenes})
    if len(participants) < 2:
        raise InputError("Cross-validation needs scenes by at least two participants.")
    examples = _examples(scenes, default.model, default.graph)
    found: dict[str, Recogniser] = {}
    for fold in range(min(FOLDS, len(participants))):
        recogniser, context = copy(default), copy(default.scorer)
        assert isinstance(context, ContextScorer)
        context.weights = _fit([part.without(participants[fold::FOLDS]) for part in examples])
        recogniser.scorer = context
        found |= dict.fromkeys(participants[fold::FOLDS], recogniser)
    return found


def _examples(scenes: Sequence[Scene], model: Model, graph: Graph) -> list[FitData]:
    """Objects among the labels that the scenes use, as in a study, and among all categories, as in free drawing."""
    known = set(model.categories)
    scenes = Random(0).sample(scenes, len(scenes))
    sizes = np.cumsum([sum(drawn.label in known for drawn in scene.objects) for scene in scenes])
    if not len(sizes) or sizes[-1] < MIN_OBJECTS:
        raise InputError(f"Fitting the weights needs at least {MIN_OBJECTS} objects with labels that the model knows.")
    scenes = scenes[: sizes.searchsorted(MAX_OBJECTS) + 1]
    used = [drawn.label for scene in scenes for drawn in scene.objects if drawn.label]
    found = []
    for vocabulary in (used, None):
        recogniser = Recogniser(model, graph, "context", vocabulary)
        context, column = recogniser.scorer, {name: number for number, name in enumerate(recogniser.categories)}
        assert isinstance(context, ContextScorer)
        rows = [
            (context.terms(setting)[-1], column[label], scene.participant)
            for scene, arrays in zip(scenes, recogniser.to_arrays([scene.objects for scene in scenes]), strict=True)
            for target, label in enumerate(arrays.labels)
            if label in column
            for setting in _settings(arrays, target, every=vocabulary is not None)
        ]
        found.append(FitData(*map(np.array, zip(*rows, strict=True))))
    return found


def _settings(arrays: SceneArrays, target: int, *, every: bool) -> Iterator[SceneArrays]:
    others = [other for other, label in enumerate(arrays.labels) if label is not None and other != target]
    yield with_context(arrays, target, [other for other in others if other < target])
    if every:
        labels = [None if other == target else arrays.labels[other] for other in sorted([*others, target])]
        yield arrays.subset(sorted([*others, target]), labels)
        yield with_target_hidden(arrays, target)


def _fit(examples: Sequence[FitData]) -> Floats:
    from scipy.optimize import minimize

    def loss(weights: Floats) -> tuple[float, Floats]:
        total, gradient = L2 * np.sum((weights - NETWORK_ALONE) ** 2), 2 * L2 * (weights - NETWORK_ALONE)
        for terms, truth, _ in examples:
            part, slope = nll(terms, truth, weights.astype(terms.dtype))
            total, gradient = total + part, gradient + slope
        return float(total), gradient

    return minimize(loss, NETWORK_ALONE, jac=True, method="BFGS", options={"gtol": 0.1}).x.astype(np.float64)


def nll(terms: Floats, truth: Indices, weights: Floats) -> tuple[float, Floats]:
    """The negative log-likelihood of the true labels, and its gradient."""
    likelihood, rows = log_softmax(combine(terms, weights)), np.arange(len(truth))
    error = np.exp(likelihood)
    error[rows, truth] -= 1
    expected = softmax(weights[EXPECTED] @ terms[:, EXPECTED])
    inner = error * expected / (expected + P_UNRELATED / (1 - P_UNRELATED) / terms.shape[-1])
    inner -= inner.sum(1, keepdims=True) * expected
    slopes = terms[:, : EXPECTED.start] @ error[..., None], terms[:, EXPECTED] @ inner[..., None]
    return -float(likelihood[rows, truth].sum(dtype=np.float64)), np.hstack(slopes).sum((0, 2), dtype=np.float64)
