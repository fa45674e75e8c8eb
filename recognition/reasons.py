"""What moved a label, in a few sentences that a child can follow."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from relations.scene_arrays import Contribution, Floats, softmax

MOST_REASONS = 4
MIN_EFFECT = 0.2  # in log-odds
MIN_DOUBT = 0.7  # against a label that ranks first all the same: it must halve the odds
WITHOUT_ARTICLE = {"asparagus", "bread", "broccoli", "camouflage", "grass", "ice", "lightning", "rain", "underwear"}

TOPICS = {"places": "company", "together": "company", "relation": "company", "unexpected": "company"}
"""Terms that sound alike in a sentence. Any other is a topic of its own."""


@dataclass(frozen=True)
class Reason:
    text: str
    effect: float
    """The change in the label's log-odds."""
    neighbour: int | None = None


def reasons(
    categories: Sequence[str],
    column: int,
    logits: Floats,
    parts: Sequence[Contribution],
    names: Mapping[int, str],
    *,
    first: bool,
) -> list[Reason]:
    """The shape's reason, then the strongest others: those for the label before those against it.

    `logits` are the network's, `names` say what each object is called, and `first` whether the label ranks first.
    """
    label = categories[column]
    found: list[Reason] = []
    directions: dict[str, bool] = {}
    for effect, terms in sorted(_summed(parts, names), key=lambda pair: -abs(pair[0])):
        helps = effect > 0
        if first and not helps and (effect > -MIN_DOUBT or any(reason.effect < 0 for reason in found)):
            continue
        part = max(terms, key=lambda term: term.effect * effect)
        topic = TOPICS.get(part.kind, part.kind)
        # "A good place" and then "an odd place" would contradict each other, so each topic speaks for one side only.
        agrees = directions.setdefault(topic, helps) == helps
        if part.neighbour is None:
            text = _of_the_scene(label, categories[part.rival], part) if agrees else None
        else:
            name = names[part.neighbour]
            text = _of_a_neighbour(label, categories[part.rival], part) if agrees and part.name == name else None
            likely = "more likely" if helps else "less likely"
            text = text or f"because of {_the(name, label)}, it is {likely} to be {_a(label)}."
        if text:
            found.append(Reason(text, effect, part.neighbour))
    found = sorted(found[: MOST_REASONS - 1], key=lambda reason: reason.effect < 0)
    told = [_of_the_shape(categories, column, logits, first)]
    for reason in found:
        turns = told[-1].effect * reason.effect < 0 and ", but " not in told[-1].text
        text = f"but {reason.text}" if turns else reason.text
        told.append(replace(reason, text=text[0].upper() + text[1:]))
    return told


def _summed(parts: Sequence[Contribution], names: Mapping[int, str]) -> Iterator[tuple[float, list[Contribution]]]:
    """The effect and the terms of the scene as a whole, and of the neighbours of each name."""
    by_name: dict[str | None, list[Contribution]] = {}
    for part in parts:
        by_name.setdefault(None if part.neighbour is None else names[part.neighbour], []).append(part)
    for terms in by_name.values():
        if abs(effect := sum(term.effect for term in terms)) >= MIN_EFFECT:
            yield effect, terms


def _of_the_shape(categories: Sequence[str], column: int, logits: Floats, first: bool) -> Reason:
    """Its effect is the network's log-odds, less those of a label picked at random."""
    effect = Contribution.between(logits, np.zeros_like(logits), column).effect
    label, best = _a(categories[column]), _a(categories[int(logits.argmax())])
    probability = softmax(logits)[column]
    if label == best:
        text = (
            f"Its shape alone says it is {label}." if first and probability >= 0.5 else f"It looks most like {label}."
        )
    elif effect <= 0:
        text = f"It looks more like {best} than {label}."
    else:
        text = f"It looks {'a bit' if probability >= 0.02 else 'only a little'} like {label}, but more like {best}."
    return Reason(text, effect)


def _is_direct(part: Contribution) -> bool:
    """A term can move a label through its own score, or only through a rival's."""
    return part.own * part.effect > 0


def _of_the_scene(label: str, rival: str, part: Contribution) -> str | None:
    helps = part.effect > 0
    if part.kind == "unexpected":
        return f"{_a(rival if helps else label)} would be a surprise in this picture."
    if _is_direct(part):
        return f"you {'often' if helps else 'do not often'} see {_a(label)} in pictures."
    winner, loser = (label, rival) if helps else (rival, label)
    return f"you see {_a(winner)} in pictures more often than {_a(loser)}."


def _of_a_neighbour(label: str, rival: str, part: Contribution) -> str | None:
    """None where no simple sentence is sure to be true. No name is the subject of a verb that shows its number."""
    helps, direct, other = part.effect > 0, _is_direct(part), _the(part.name, label)
    winner, loser = map(_a, (label, rival) if helps else (rival, label))
    match part.kind:
        case "look-alike" if part.name == label:
            return (
                f"it is drawn like {other}."
                if helps
                else f"the picture already has {_a(label)}, so another is less likely."
            )
        case "look-alike" if part.name == rival and not direct:
            taken = f"it is probably not {_a(rival)}, because the picture has that already."
            return taken if helps else f"it is drawn like {other}."
        case "look-alike":
            return None
        case "position" if helps and direct:
            return f"{part.met[1]} {other} is a good place for {winner}."
        case "position":
            return f"{part.met[1]} {other} is a better place for {winner} than for {loser}."
        case "size" if helps and direct:
            return f"next to {other}, it is a good size for {winner}."
        case "size":
            return f"next to {other}, its size fits {winner} better than {loser}."
        case _ if direct:
            second = f"another {label}" if part.name == label else _a(part.name)
            return f"{_a(label)} and {second} {'go well' if helps else 'do not often go'} together."
        case _:
            return f"with {other} there, {winner} would fit better than {loser}."


def _a(name: str) -> str:
    plural = name.endswith("s") and not name.endswith(("ss", "us"))
    if plural or name in WITHOUT_ARTICLE or name.startswith("the "):
        return name
    return f"{'an' if name.startswith((*'aeiou', 'hour')) else 'a'} {name}"


def _the(name: str, label: str) -> str:
    return f"the {'other ' * (name == label)}{name.removeprefix('the ')}"
