"""The changes that an edit is made of, as `docs/protocol.md` describes them. A value that decodes is well formed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta, Struct, structs

from ink import limits
from scenes import points
from scenes.models import KEY_LENGTH

Key = Annotated[str, Meta(pattern=rf"\A[A-Za-z0-9_-]{{1,{KEY_LENGTH}}}\Z")]
Keys = Annotated[list[Key], Meta(min_length=1, max_length=limits.STROKES_PER_SCENE)]
Name = Annotated[str, Meta(min_length=1, max_length=limits.LABEL_LENGTH, pattern=r"\A[^\x00]*\Z")]
Number = Annotated[float, Meta(ge=-limits.COORDINATE, le=limits.COORDINATE)]
Numbers = Annotated[list[Number], Meta(min_length=1, max_length=limits.POINTS_PER_STROKE)]


class Draw(Struct, tag_field="op", tag="stroke"):
    id: Key
    object: Key | None
    x: Numbers
    y: Numbers
    t: Numbers
    p: list[Annotated[float, Meta(ge=0, le=1)]] | None = None
    pointer: Literal["mouse", "touch", "pen", ""] = ""
    screen: tuple[Number, Number, Number] | None = None

    def __post_init__(self) -> None:
        if len({len(values) for values in (self.x, self.y, self.t, self.p) if values is not None}) > 1:
            raise ValueError("x, y, t and p must be of one length")

    def until(self, time: float) -> "Draw | None":
        """The part that was drawn by then, if any."""
        end = next((index for index, t in enumerate(self.t) if t > time), len(self.t))
        kept = {name: values[:end] for name in "xytp" if (values := getattr(self, name))}
        return structs.replace(self, **kept) if end else None

    def packed(self) -> bytes:
        return points.pack(self.x, self.y, self.t, self.p or float("nan"))


class _OfStrokes(Struct):
    strokes: Keys

    def __post_init__(self) -> None:
        self.strokes = list(dict.fromkeys(self.strokes))  # a stroke that is named twice is changed once


class SetState(_OfStrokes, tag_field="op", tag="state"):
    state: Literal["drawn", "erased", "undone"]


class Move(_OfStrokes, tag_field="op", tag="move"):
    dx: Number
    dy: Number


class Group(_OfStrokes, tag_field="op", tag="group"):
    object: Key | None


class SetLabel(Struct, tag_field="op", tag="label"):
    object: Key
    label: Name | None
    how: Literal["click", "key", "search", "prompt", "undo", "own"] = "click"


class Submit(Struct, tag_field="op", tag="submit"):
    t: Number | None = None


class Start(Struct, tag_field="op", tag="start"):
    t: Number | None = None


Change = Draw | SetState | Move | Group | SetLabel | Start | Submit
Changes = Annotated[list[Change], Meta(min_length=1, max_length=limits.CHANGES_PER_EDIT)]


@dataclass(frozen=True)
class Edit:
    scene_id: UUID
    client: str
    seq: int
    changes: Sequence[Change]
    fault: str = ""
    """Why the changes could not be read. Such an edit is refused, and so does not hold up the next."""
