"""The terms of a score in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass

from relations.scene_arrays import Contribution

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


def reason(label: str, rival: str, part: Contribution) -> Reason:
    """A term can move a label through its own score, or through a rival's. The sentence says which."""
    helps = part.effect > 0
    direct = part.own > 0 if helps else part.own < 0
    words = _direct(label, part, helps) if direct else _through_rival(rival, part, helps)
    return Reason(f"{label}: {words}", part.effect, part.neighbour)


def _direct(label: str, part: Contribution, helps: bool) -> str:
    other = ("another " + part.name) if part.name == label else _with_article(part.name)
    match part.kind:
        case "frequency":
            return "common in scenes" if helps else "rare in scenes"
        case "unexpected":
            return "nothing in the scene leads one to expect it"
        case "position" | "size":
            often, where = part.met
            return f"{often} {where} {other}" if helps else f"less often {where} {other} than most things are"
        case "places":
            return f"goes with {other}, as in {part.met[0]}" if helps else f"belongs in other places than {other}"
        case "together":
            return f"{'often' if helps else 'seldom'} seen with {other} in photos and sketches"
        case "look-alike" if part.name == label:
            return f"{'drawn like' if helps else 'would be a second one, beside'} the scene's other {label}"
        case "look-alike":
            return f"drawn like the {part.name}, which {'could be one too' if helps else 'is not one'}"
        case _:
            met = f"usually {_listed(part.met)} {other}, as here" if part.met else f"related to {other} in photos"
            return met + (f"; but also usually {_listed(part.unmet)} it, unlike here" if part.unmet else "")


def _through_rival(rival: str, part: Contribution, helps: bool) -> str:
    if part.kind == "look-alike" and part.name == rival:
        return f"{'not ' * helps}drawn like the {rival}, so {'un' * helps}likely to be a second one"
    other, rival = _with_article(part.name), _with_article(rival)
    match part.kind:
        case "unexpected":
            return f"unexpected in this scene, but so is {rival}"
        case "frequency":
            return f"{'more' if helps else 'less'} common in scenes than {rival}"
        case "position" | "size":
            return f"{'more' if helps else 'less'} often {part.met[1]} {other} than {rival} is"
        case "look-alike":
            return f"the way the {part.name} is drawn speaks {'against' if helps else 'for'} {rival}"
        case "together":
            return f"seen with {other} {'more' if helps else 'less'} than {rival} is, in photos and sketches"
        case _:
            return f"goes with {other} {'better' if helps else 'less well'} than {rival} does"


def _with_article(name: str) -> str:
    plural = name.endswith("s") and not name.endswith(("ss", "us"))
    if plural or name in WITHOUT_ARTICLE or name.startswith("the "):
        return name
    return f"{'an' if name.startswith((*'aeiou', 'hour')) else 'a'} {name}"


def _listed(attributes: Sequence[str]) -> str:
    *first, last = (ATTRIBUTES.get(attribute, attribute) for attribute in attributes)
    return f"{', '.join(first)} and {last}" if first else last
