"""Scores a recogniser on one labelled scene, in each of the settings of the paper's section 6.2."""

from collections.abc import Sequence
from functools import cache
from random import Random
from typing import NamedTuple

from recognition.recogniser import Guess, Recogniser
from relations.scene_arrays import SceneArrays

TOP = 10
ORDERS = 10

NETWORK = "network"
INCREMENTAL, RANDOM_ORDER, JOINT = "incremental", "random order", "co-classification"
WRONG_NEIGHBOUR, SUGGESTION = "one wrong neighbour", "suggestion"


class ObjectScore(NamedTuple):
    correct: float
    """1 or 0, or over several orders the share in which the label came first."""
    rank: int
    """The true label's rank from 1, or `TOP` + 1."""
    guess: Guess

    @classmethod
    def of(cls, guesses: Sequence[Guess], label: str | None) -> "ObjectScore":
        rank = next((rank for rank, guess in enumerate(guesses, 1) if guess.label == label), TOP + 1)
        return cls(float(rank == 1), rank, guesses[0])


def with_context(scene: SceneArrays, target: int, others: Sequence[int]) -> SceneArrays:
    """The target without its label, drawn after the others, which keep theirs."""
    return scene.subset([*others, target], [*(scene.labels[other] for other in others), None])


def with_target_hidden(scene: SceneArrays, target: int) -> SceneArrays:
    """The scene with an empty box where the target was."""
    others = [other for other in range(len(scene.labels)) if other != target]
    return scene.subset(others, [scene.labels[other] for other in others]).with_empty_box(scene.boxes[target].tolist())


def run_experiments(
    recogniser: Recogniser, scene: SceneArrays, scored: Sequence[int], seed: str
) -> dict[str, list[ObjectScore]]:
    """The scores of the `scored` objects, by setting. The same `seed` gives every method the same orders."""
    random, count = Random(seed), len(scene.labels)
    labelled = [number for number in range(count) if scene.labels[number] is not None]

    def last(arrays: SceneArrays, target: int) -> ObjectScore:
        return ObjectScore.of(recogniser.rank_arrays(arrays, TOP)[-1].guesses, scene.labels[target])

    @cache
    def after(target: int, others: tuple[int, ...]) -> ObjectScore:
        return last(with_context(scene, target, others), target)

    def in_order(order: Sequence[int]) -> list[ObjectScore]:
        return [after(target, tuple(order[: order.index(target)])) for target in scored]

    def wrong_neighbour(target: int) -> ObjectScore:
        arrays = with_context(scene, target, labelled[: labelled.index(target)])
        labels = list(arrays.labels)
        if len(labels) > 1:
            wrong = random.randrange(len(labels) - 1)
            labels[wrong] = random.choice([name for name in recogniser.categories if name != labels[wrong]] or ["?"])
        return last(arrays._replace(labels=labels), target)

    rankings = recogniser.rank_arrays(scene.subset(range(count), [None] * count), TOP)
    joint = [ObjectScore.of(rankings[target].guesses, scene.labels[target]) for target in scored]
    if recogniser.method == "cnn":
        return {NETWORK: joint}
    scores = {INCREMENTAL: in_order(labelled), JOINT: joint}
    if recogniser.method != "paper-no-spatial":
        shuffled = zip(*(in_order(random.sample(labelled, len(labelled))) for _ in range(ORDERS)), strict=True)
        scores[RANDOM_ORDER] = [tries[0]._replace(correct=sum(t.correct for t in tries) / ORDERS) for tries in shuffled]
    if recogniser.method == "context":
        scores[WRONG_NEIGHBOUR] = [wrong_neighbour(target) for target in scored]
        scores[SUGGESTION] = [last(with_target_hidden(scene, target), target) for target in scored]
    return scores
