"""Fit the default method's weights, and the temperature of `paper-product`, by maximum likelihood."""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np

from classifier.protocol import Classifier
from ink.errors import InputError
from ink.scene import Scene
from recognition.evaluation.experiments import with_context, with_target_hidden
from recognition.recogniser import Recogniser
from relations.context import EXPECTED, P_UNRELATED, TERMS, ContextScorer, combine
from relations.graph import TEMPERATURE, Graph
from relations.paper import PaperScorer, ProductScorer
from relations.scene_arrays import Floats, Indices, SceneArrays, log_softmax, softmax

MIN_OBJECTS, MAX_OBJECTS = 100, 3_000
MIN_TRAINING = 50  # objects that must be left to fit on, whichever participant or scene is held out
FOLDS = 20  # at most; with fewer participants each is a fold
L2 = 0.1  # towards the network alone, in nats for a weight of 1
NETWORK_ALONE = np.eye(len(TERMS))[TERMS.index("network")]


class TooFewObjects(InputError):
    """The scenes are too few to fit on."""


class FitData(NamedTuple):
    terms: Floats  # (examples, terms, vocabulary)
    truth: Indices
    scene: Indices  # the scene's place among those given

    def without(self, scenes: Sequence[int]) -> "FitData":
        kept = ~np.isin(self.scene, scenes)
        return FitData(self.terms[kept], self.truth[kept], self.scene[kept])


class Fit(NamedTuple):
    weights: Floats
    temperature: float

    def applied_to(self, recogniser: Recogniser) -> Recogniser:
        """A copy that uses these values, and shares the recogniser's tables."""
        recogniser = copy(recogniser)
        recogniser.scorer = scorer = copy(recogniser.scorer)
        if isinstance(scorer, ContextScorer):
            scorer.weights = self.weights
        elif isinstance(scorer, ProductScorer):
            scorer.temperature = self.temperature
        return recogniser


class Examples(NamedTuple):
    context: list[FitData]
    paper: FitData  # its two terms are the logarithms of Eq. 4's two factors

    def fit(self, held_out: Sequence[int] = ()) -> Fit:
        weights = _fit([part.without(held_out) for part in self.context])
        return Fit(weights, _fit_temperature(self.paper.without(held_out)))


class CrossValidation(NamedTuple):
    unit: str
    """What was held out whole: a "participant" or a "scene"."""
    fits: dict[Scene, Fit]
    """For each scene, the values that were fitted without it."""


def fit_graph(scenes: Sequence[Scene], model: Classifier, graph: Graph, name: str) -> Graph:
    """The same counts, with weights and a temperature that suit this model on scenes like these."""
    fit = _examples(scenes, model, graph).fit()
    weights = dict(zip(TERMS, fit.weights.round(3).tolist(), strict=True)) | {"temperature": round(fit.temperature, 3)}
    return replace(graph, name=name, weights=weights, fitted_on=frozenset(scene.fingerprint for scene in scenes))


def cross_validate(scenes: Sequence[Scene], model: Classifier, graph: Graph) -> CrossValidation:
    """Holds out participants or, where one of them drew nearly everything or none is named, scenes."""
    examples = _examples(scenes, model, graph)
    units = {"participant": [scene.participant for scene in scenes], "scene": [scene.fingerprint for scene in scenes]}
    for unit, keys in units.items():
        objects = Counter(keys[scene] for scene in examples.paper.scene)
        if objects.total() - max(objects.values()) >= MIN_TRAINING:
            fold_of = {key: number % FOLDS for number, key in enumerate(sorted(set(keys)))}
            folds = np.array([fold_of[key] for key in keys])
            fits = [examples.fit(np.flatnonzero(folds == fold).tolist()) for fold in range(folds.max() + 1)]
            return CrossValidation(unit, {scene: fits[fold] for scene, fold in zip(scenes, folds, strict=True)})
    raise TooFewObjects(f"Cross-validation needs at least {MIN_TRAINING} objects outside the largest scene.")


def _examples(scenes: Sequence[Scene], model: Classifier, graph: Graph) -> Examples:
    """Objects among the labels that the scenes use, as in a study, and among all categories, as in free drawing."""
    known = set(model.categories)
    order = Random(0).sample(range(len(scenes)), len(scenes))
    sizes = np.cumsum([sum(drawn.label in known for drawn in scenes[number].objects) for number in order])
    if not len(sizes) or sizes[-1] < MIN_OBJECTS:
        raise TooFewObjects(
            f"Fitting the weights needs at least {MIN_OBJECTS} objects with labels that the model knows."
        )
    order = order[: sizes.searchsorted(MAX_OBJECTS) + 1]
    marked = [scenes[number].without_proposals().objects for number in order]
    used = [drawn.label for objects in marked for drawn in objects if drawn.label and drawn.label in known]
    paper = Recogniser(model, graph, "paper").scorer
    assert isinstance(paper, PaperScorer)
    found, factors = [], []
    for vocabulary in (used, None):
        recogniser = Recogniser(model, graph, "context", vocabulary)
        context, column = recogniser.scorer, {name: number for number, name in enumerate(recogniser.categories)}
        assert isinstance(context, ContextScorer)
        rows = []
        for scene, arrays in zip(order, recogniser.to_arrays(marked), strict=True):
            for target, label in enumerate(arrays.labels):
                if label in column:
                    settings = list(_settings(arrays, target, every=vocabulary is not None))
                    rows += [(context.terms(setting)[-1], column[label], scene) for setting in settings]
                    if vocabulary is not None:
                        both = log_softmax(settings[0].target_logits()[-1]), paper.log_support(settings[0])
                        factors.append((both, column[label], scene))
        found.append(FitData(*map(np.array, zip(*rows, strict=True))))
    return Examples(found, FitData(*map(np.array, zip(*factors, strict=True))))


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


def _fit_temperature(examples: FitData) -> float:
    """Fits a power for each of Eq. 4's factors. Only their ratio changes a ranking, and that is the temperature.

    The network's power alone would be fitted to make the probabilities honest, and leave the context too strong.
    """
    from scipy.optimize import minimize

    terms, rows, start = examples.terms, np.arange(len(examples.truth)), np.array([1, TEMPERATURE])

    def loss(powers: Floats) -> tuple[float, Floats]:
        likelihood = log_softmax(powers @ terms)
        slope = (terms @ np.exp(likelihood)[..., None])[..., 0] - terms[rows, :, examples.truth]
        total = L2 * np.sum((powers - start) ** 2) - likelihood[rows, examples.truth].sum()
        return float(total), 2 * L2 * (powers - start) + slope.sum(0)

    network, context = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(0.01, None)] * 2).x
    return max(float(context / network), 0.001)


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
