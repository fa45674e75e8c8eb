"""Conditions: what each changes about a trial, and the orders in which people get them."""

from dataclasses import dataclass, fields, replace

from studies.models import Prompt, Protocol


@dataclass(frozen=True)
class Condition:
    """None leaves a setting as the protocol has it. A study without conditions has one, with no name."""

    name: str = ""
    view_seconds: float | None = None
    draw_seconds: float | None = None
    live_labels: bool | None = None
    tools: list[str] | None = None

    def settled(self, protocol: Protocol, prompt: Prompt | None = None) -> "Condition":
        """What holds in a trial: the prompt's own setting, or else the condition's, or else the protocol's."""
        chosen = {}
        for name in (field.name for field in fields(self) if field.name != "name"):
            values = (getattr(source, name, None) for source in (prompt, self, protocol))
            chosen[name] = next((value for value in values if value is not None), None)
        return replace(self, **chosen)  # type: ignore[arg-type]


def conditions_of(protocol: Protocol) -> list[Condition]:
    return [Condition(**condition) for condition in protocol.conditions] or [Condition()]


def condition_orders(protocol: Protocol) -> list[list[str]]:
    """What can be allocated to one person: a single condition, or all of them in a balanced order."""
    names = [condition.name for condition in conditions_of(protocol)]
    if protocol.assignment == Protocol.Assignment.BETWEEN:
        return [[name] for name in names]
    return [[names[index] for index in order] for order in balanced_orders(len(names))]


def balanced_orders(count: int) -> list[list[int]]:
    """A Williams design: each item takes each position, and follows each other item, equally often."""
    first = [(index + 1) // 2 if index % 2 else -(index // 2) for index in range(count)]
    rows = [[(item + shift) % count for item in first] for shift in range(count)]
    return rows + [row[::-1] for row in rows] if count % 2 else rows
