"""Learn a model and a graph from a study's scenes, and score them on participants that they did not learn from."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple, TypedDict

import numpy as np
from msgspec.structs import replace

from classifier.model import Drawing, Model
from classifier.refit import refit
from classifier.training.second_look import with_second_look
from classifier.weights import Weights
from ink.errors import InputError
from ink.scene import Scene, SceneObject
from recognition.recogniser import Recogniser
from relations.graph import Graph

HELD_OUT = 0.2  # of the participants
MIN_EXAMPLES = 3  # of a new category
MOST_SECOND_LOOKS = 48  # at examples of one category


class AccuracyRow(TypedDict):
    """Top-1 accuracy in percent on some of the held-out objects."""

    name: str
    objects: int
    before: float
    after: float


class Adaptation(NamedTuple):
    model: bytes
    graph: bytes
    figures: list[AccuracyRow]


def adapt(
    model: Model,
    graph: Graph,
    scenes: Iterable[Scene],
    *,
    name: str,
    progress: Callable[[str], None] = lambda message: None,
    vocabulary: Sequence[str] | None = None,
) -> Adaptation:
    """The figures describe exactly the files returned. `vocabulary` limits what is ranked, not what is learned.

    A scene with no participant counts as a participant of its own. Scenes that `model` or `graph` has learned from are
    scored only if no others are held out, and the figures' names then say so.
    """
    seen = model.learned_from | graph.learned_from
    learning, held_out = split(scenes, seen)
    labelled = [(drawn.strokes, drawn.label) for scene in learning for drawn in scene.objects if drawn.label]
    counts = Counter(label for _, label in labelled)
    usable = [pair for pair in labelled if pair[1] in model.categories or counts[pair[1]] >= MIN_EXAMPLES]
    if not usable:
        raise InputError(f"There is nothing to learn yet: a new category needs {MIN_EXAMPLES} examples.")

    weights = learn(model, usable, progress)
    card = replace(
        weights.card,
        name=name,
        learned_from=tuple(sorted(model.learned_from | {scene.fingerprint for scene in learning})),
        lineage=(*weights.card.lineage, f"Last layer refitted on {len(usable):,} objects in {len(learning):,} scenes"),
    )
    model_file = Weights(card, weights.tensors).to_bytes()
    new_graph = graph.with_scenes(learning, name)

    progress("Scoring on the participants held out")
    pairs = (model, graph), (Model.load(model_file, threads=1), new_graph)
    unseen = [scene for scene in held_out if scene.fingerprint not in seen]
    figures = _figures(unseen or held_out, pairs, vocabulary)
    if not unseen:  # such as the shipped model's own training scenes, imported as a study
        for figure in figures:
            figure["name"] += " (seen before)"
    return Adaptation(model_file, new_graph.to_bytes(), figures)


def learn(model: Model, examples: Sequence[tuple[Drawing, str]], progress: Callable[[str], None]) -> Weights:
    """Teaches the network's last layer and, if the model has one, its second look."""
    drawings, labels = zip(*examples, strict=True)
    weights = refit(model, drawings, labels, progress)
    if not weights.has_look:
        return weights
    drawings, labels = zip(*first_of_each(examples), strict=True)
    return with_second_look(weights, drawings, labels, progress)


def first_of_each(pairs: Iterable[tuple[Drawing, str]]) -> list[tuple[Drawing, str]]:
    """The first few drawings of each label. A second look is slow, and learns little from more."""
    counts = Counter[str]()
    kept = []
    for drawing, label in pairs:
        counts[label] += 1
        if counts[label] <= MOST_SECOND_LOOKS:
            kept.append((drawing, label))
    return kept


def split(scenes: Iterable[Scene], seen: Collection[str] = ()) -> tuple[list[Scene], list[Scene]]:
    """Scenes to learn from, and those of a fifth of the participants, preferably people with no scene in `seen`."""
    people: dict[str, list[Scene]] = {}
    for scene in scenes:
        if any(drawn.label for drawn in scene.objects):
            people.setdefault(scene.participant or scene.fingerprint, []).append(scene)
    if len(people) < 2:
        raise InputError("Learning needs labelled scenes from two participants or more, so that one can be held out.")

    # An order that is stable as the study grows, with people whom the model has not learned from first.
    order = sorted(people, key=lambda person: hashlib.sha256(person.encode()).digest())
    order.sort(key=lambda person: any(scene.fingerprint in seen for scene in people[person]))
    cut = max(1, round(HELD_OUT * len(order)))
    learning = [scene for person in order[cut:] for scene in people[person]]
    learned = {scene.fingerprint for scene in learning}
    held_out = [scene for person in order[:cut] for scene in people[person] if scene.fingerprint not in learned]
    if not held_out:
        raise InputError("No scene is left to score on: the held-out participants' scenes are copies of others.")
    return learning, held_out


def _figures(
    scenes: Sequence[Scene], pairs: Sequence[tuple[Model, Graph]], vocabulary: Sequence[str] | None
) -> list[AccuracyRow]:
    """Each object is ranked given the labels of those drawn before it, and also by the network alone."""
    labelled = ([drawn for drawn in scene.objects if drawn.label] for scene in scenes)
    turns = [(objects[:index], drawn) for objects in labelled for index, drawn in enumerate(objects)]
    labels = np.array([drawn.label for _, drawn in turns])

    def hits(model: Model, graph: Graph) -> np.ndarray:  # (objects, 2): alone, with context
        recogniser = Recogniser(model, graph, vocabulary=vocabulary)
        rankings = (recogniser.rank([[*earlier, SceneObject(drawn.strokes)]], 1)[0][-1] for earlier, drawn in turns)
        guesses = [(ranked.network.label, ranked.guesses[0].label) if ranked else ("", "") for ranked in rankings]
        return np.array(guesses) == labels[:, None]

    before, after = (hits(*pair) for pair in pairs)
    old, learned = (np.isin(labels, model.categories) for model, _ in pairs)
    everything = np.ones(len(labels), bool)
    rows = [("All objects", everything, 1), ("All, network alone", everything, 0)]
    if not old.all():
        rows += [
            ("Earlier categories", old, 1),
            ("New categories", learned & ~old, 1),
            ("Too rare to learn", ~learned, 1),
        ]
    return [
        AccuracyRow(
            name=name,
            objects=int(chosen.sum()),
            before=100 * float(before[chosen, column].mean()),
            after=100 * float(after[chosen, column].mean()),
        )
        for name, chosen, column in rows
        if chosen.any()
    ]
