"""The terms of a score in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass

from relations.scene_arrays import Term

ATTRIBUTES = {
    "far": "far from",
    **{attribute: f"{attribute} than" for attribute in ("wider", "narrower", "taller", "shorter")},
    "full overlap": "wholly overlapping",
    "partial overlap": "partly overlapping",
    "no overlap": "clear of",
}
WITHOUT_ARTICLE = {"asparagus", "bread", "broccoli", "camouflage", "grass", "ice", "lightning", "rain", "underwear"}


@dataclass(frozen=True)
class Reason:
    text: str
    effect: float
    """The change in the label's log-odds."""
    neighbour: int | None = None


def reason(label: str, rival: str, term: Term) -> Reason:
    """A term can move a label through its own score, or through a rival's. The sentence says which."""
    helps = term.effect > 0
    direct = term.own > 0 if helps else term.own < 0
    words = _direct(label, term, helps) if direct else _through(rival, term, helps)
    return Reason(f"{label}: {words}", term.effect, term.neighbour)


def _direct(label: str, term: Term, helps: bool) -> str:
    other = ("another " + term.name) if term.name == label else _one(term.name)
    match term.kind:
        case "frequency":
            return "common in scenes" if helps else "rare in scenes"
        case "unexpected":
            return "nothing in the scene leads one to expect it"
        case "position" | "size":
            often, where = term.met
            return f"{often} {where} {other}" if helps else f"less often {where} {other} than most things are"
        case "places":
            return f"goes with {other}, as in {term.met[0]}" if helps else f"belongs in other places than {other}"
        case "together":
            return f"{'often' if helps else 'seldom'} seen with {other} in photos and sketches"
        case "look-alike" if term.name == label:
            return f"{'drawn like' if helps else 'would be a second one, beside'} the scene's other {label}"
        case "look-alike":
            return f"drawn like the {term.name}, which {'could be one too' if helps else 'is not one'}"
        case _:
            met = f"usually {_listed(term.met)} {other}, as here" if term.met else f"related to {other} in photos"
            return met + (f"; but also usually {_listed(term.unmet)} it, unlike here" if term.unmet else "")


def _through(rival: str, term: Term, helps: bool) -> str:
    if term.kind == "look-alike" and term.name == rival:
        return f"{'not ' * helps}drawn like the {rival}, so {'un' * helps}likely to be a second one"
    other, rival = _one(term.name), _one(rival)
    match term.kind:
        case "unexpected":
            return f"unexpected in this scene, but so is {rival}"
        case "frequency":
            return f"{'more' if helps else 'less'} common in scenes than {rival}"
        case "position" | "size":
            return f"{'more' if helps else 'less'} often {term.met[1]} {other} than {rival} is"
        case "look-alike":
            return f"the way the {term.name} is drawn speaks {'against' if helps else 'for'} {rival}"
        case "together":
            return f"seen with {other} {'more' if helps else 'less'} than {rival} is, in photos and sketches"
        case _:
            return f"goes with {other} {'better' if helps else 'less well'} than {rival} does"


def _one(name: str) -> str:
    plural = name.endswith("s") and not name.endswith(("ss", "us"))
    if plural or name in WITHOUT_ARTICLE or name.startswith("the "):
        return name
    return f"{'an' if name.startswith((*'aeiou', 'hour')) else 'a'} {name}"


def _listed(attributes: Sequence[str]) -> str:
    *first, last = (ATTRIBUTES.get(attribute, attribute) for attribute in attributes)
    return f"{', '.join(first)} and {last}" if first else last
