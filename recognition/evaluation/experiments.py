"""The situations in which a labelled scene's objects are put to a recogniser, as in the paper's section 6.2."""

from collections.abc import Sequence
from functools import cache
from random import Random
from typing import NamedTuple

from recognition.recogniser import Guess, Recogniser
from relations.scene_arrays import View

TOP = 10
ORDERS = 10

NETWORK = "network"
INCREMENTAL, RANDOM_ORDER, JOINT = "incremental", "random order", "co-classification"
WRONG_NEIGHBOUR, EMPTY_PLACE = "one wrong neighbour", "empty place"


class Outcome(NamedTuple):
    right: float
    """1 or 0, or over several orders the share in which the label came first."""
    place: int
    """The true label's rank from 1, or `TOP` + 1."""
    guess: Guess

    @classmethod
    def of(cls, guesses: Sequence[Guess], label: str | None) -> "Outcome":
        place = next((place for place, guess in enumerate(guesses, 1) if guess.label == label), TOP + 1)
        return cls(float(place == 1), place, guesses[0])


def given(scene: View, target: int, others: Sequence[int]) -> View:
    """The target without its label, drawn after the others, which keep theirs."""
    return scene.only([*others, target], [*(scene.labels[other] for other in others), None])


def hidden(scene: View, target: int) -> View:
    """The scene with an empty place where the target was."""
    others = [other for other in range(len(scene.labels)) if other != target]
    return scene.only(others, [scene.labels[other] for other in others]).with_empty_place(scene.boxes[target].tolist())


def run_trials(recogniser: Recogniser, scene: View, scored: Sequence[int], seed: str) -> dict[str, list[Outcome]]:
    """The outcomes for the `scored` objects, by situation. The same `seed` gives every method the same orders."""
    random, count = Random(seed), len(scene.labels)
    labelled = [number for number in range(count) if scene.labels[number] is not None]

    def last(view: View, target: int) -> Outcome:
        return Outcome.of(recogniser.rank_view(view, TOP)[-1].guesses, scene.labels[target])

    @cache
    def after(target: int, others: tuple[int, ...]) -> Outcome:
        return last(given(scene, target, others), target)

    def in_order(order: Sequence[int]) -> list[Outcome]:
        return [after(target, tuple(order[: order.index(target)])) for target in scored]

    def misled(target: int) -> Outcome:
        view = given(scene, target, labelled[: labelled.index(target)])
        labels = list(view.labels)
        if len(labels) > 1:
            wrong = random.randrange(len(labels) - 1)
            labels[wrong] = random.choice([name for name in recogniser.categories if name != labels[wrong]] or ["?"])
        return last(view._replace(labels=labels), target)

    rankings = recogniser.rank_view(scene.only(range(count), [None] * count), TOP)
    joint = [Outcome.of(rankings[target].guesses, scene.labels[target]) for target in scored]
    if recogniser.method == "cnn":
        return {NETWORK: joint}
    outcomes = {INCREMENTAL: in_order(labelled), JOINT: joint}
    if recogniser.method != "paper-no-spatial":
        shuffled = zip(*(in_order(random.sample(labelled, len(labelled))) for _ in range(ORDERS)), strict=True)
        outcomes[RANDOM_ORDER] = [tries[0]._replace(right=sum(t.right for t in tries) / ORDERS) for tries in shuffled]
    if recogniser.method == "context":
        outcomes[WRONG_NEIGHBOUR] = [misled(target) for target in scored]
        outcomes[EMPTY_PLACE] = [last(hidden(scene, target), target) for target in scored]
    return outcomes
