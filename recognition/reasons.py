"""The terms of a score in plain words."""

from dataclasses import dataclass

from relations.view import Term

PHRASES = {
    "above": "above",
    "below": "below",
    "near": "near",
    "far": "far from",
    "wider": "wider than",
    "narrower": "narrower than",
    "taller": "taller than",
    "shorter": "shorter than",
    "full overlap": "wholly overlapping",
    "partial overlap": "partly overlapping",
    "no overlap": "clear of",
}


@dataclass(frozen=True)
class Reason:
    text: str
    effect: float
    """The change in the label's log-odds."""
    neighbour: int | None = None


def reason(label: str, term: Term) -> Reason:
    return Reason(f"{label}: {term.kind} {term.name}", term.effect, term.neighbour)
