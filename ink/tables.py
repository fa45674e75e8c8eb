"""The layout of the CSV export, and how its cells are written. `ink.table_reading` reads it back.

A file is `table.header()` followed by any number of `table.encode(rows)`, so several can be filled in one pass.
`table.extended(...)` adds columns, which the reader passes over.
"""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ink.writing import plain

FORMAT = "sketchweb-export"
VERSION = 1
MANIFEST = "manifest.json"

_FORMULA = re.compile(r"['\t\r\n]|\s*[=+\-@＝＋－＠]")
# What a spreadsheet would save as another number or a date: 007, 1e5, 3-4, or twelve digits and more.
_FRAGILE = re.compile(r"(?!(0|[1-9]\d{0,10})$)\d[\d.,:/eE+-]{0,24}$")


class Column(NamedTuple):
    name: str
    type: Literal["id", "text", "integer", "number", "flag", "time"]
    """A flag is written as 1 or 0, which no spreadsheet translates; a time as ISO 8601 in UTC."""
    description: str


def escape(text: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would run, or that starts with one itself."""
    return "'" + text if _FORMULA.match(text) else text


def unescape(text: str) -> str:
    return text.removeprefix("'")


def _cell(column: Column, value: Any) -> Any:
    if value is None:
        return ""
    match column.type:
        case "id" if _FRAGILE.match(str(value)):
            return f"'{value}"
        case "id" | "text":
            return escape(str(value))
        case "number":
            return "" if math.isnan(value) else plain(value)
        case "time":
            return value.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        case _:
            return int(value)


def _encode(rows: Iterable[Iterable[Any]]) -> bytes:
    output = io.StringIO()
    csv.writer(output).writerows(rows)
    return output.getvalue().encode()


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]

    def extended(self, *columns: Column) -> Self:
        return replace(self, columns=self.columns + columns)

    def header(self) -> bytes:
        """Starts with a byte-order mark, without which Excel garbles accents."""
        return "\ufeff".encode() + _encode([[escape(column.name) for column in self.columns]])

    def encode(self, rows: Iterable[Mapping[str, Any]]) -> bytes:
        """Rows by column name. A value that is missing, None or NaN gives an empty cell."""
        return _encode([_cell(column, row.get(column.name)) for column in self.columns] for row in rows)


_SCENE_ID = Column("scene_id", "id", "The scene. Joins the tables")
_PARTICIPANT = Column("participant", "id", "The participant's public pseudonym")
_STROKE = Column("stroke", "integer", "The stroke's place in the scene's drawing order, from 1")

PARTICIPANTS = Table(
    "participants.csv", (_PARTICIPANT, Column("scenes", "integer", "How many of their scenes are in this export"))
)
SCENES = Table(
    "scenes.csv",
    (
        _SCENE_ID,
        _PARTICIPANT,
        Column("scene_type", "text", "The group that the scene was drawn for"),
        Column("split", "text", "validation or test: a third of each participant's scenes in a group is validation"),
        Column("participant_split", "text", "validation or test, with all of a participant's scenes on one side"),
        Column("labels_shown", "flag", "1 if the model's guesses were shown while drawing, 0 if not, empty if unknown"),
        Column("width", "number", "The canvas's width in the scene's own units. Ink may lie outside it"),
        Column("height", "number", "The canvas's height"),
    ),
)
OBJECTS = Table(
    "objects.csv",
    (
        _SCENE_ID,
        Column("object", "integer", "The object's place in the scene's drawing order, from 1"),
        Column("label", "text", "The label after review. This is the one that is read back, so correct it here"),
        Column("participant_label", "text", "The label that the participant chose"),
        Column("left", "number", "The least x of the object's ink"),
        Column("top", "number", "The least y. The y axis points down"),
        Column("right", "number", "The greatest x"),
        Column("bottom", "number", "The greatest y"),
        Column("model_label", "text", "The model's best guess when the label was chosen"),
        Column("model_probability", "number", "The probability that the model gave its best guess"),
    ),
)
STROKES = Table(
    "strokes.csv",
    (
        _SCENE_ID,
        _STROKE,
        Column("object", "integer", "The object that it is part of; empty if none"),
        Column("state", "text", "drawn, erased or undone. Only drawn strokes are part of the finished scene"),
        Column("points", "integer", "How many rows it has in points.csv"),
        Column("start_ms", "number", "When it began, in milliseconds since the scene was opened"),
        Column("end_ms", "number", "When it ended"),
        Column("pointer", "text", "mouse, touch or pen; empty if unknown"),
        Column("dx", "number", "How far it was moved along x after it was drawn. Its points include this"),
        Column("dy", "number", "The same along y"),
    ),
)
POINTS = Table(
    "points.csv",
    (
        _SCENE_ID,
        _STROKE,
        Column("point", "integer", "The point's place in its stroke, from 1"),
        Column("x", "number", "Its final position, in the scene's own units"),
        Column("y", "number", "The y axis points down"),
        Column("t_ms", "number", "Milliseconds since the scene was opened; empty if unknown"),
        Column("pressure", "number", "From 0 to 1; empty if unknown"),
    ),
)
DICTIONARY = Table(
    "dictionary.csv", tuple(Column(name, "text", "") for name in ("file", "column", "type", "description"))
)


def encode_points(scene_id: str, stroke: int, points: NDArray[np.float64]) -> bytes:
    """A stroke's rows of `POINTS`, from columns x, y and optionally time and pressure, with NaN where unknown."""
    start = _encode([[_cell(_SCENE_ID, scene_id), stroke]]).decode().removesuffix("\r\n")
    padding = "," * (4 - points.shape[1])
    cells = (",".join(["" if v != v else repr(v).removesuffix(".0") for v in row]) for row in points.tolist())
    return "".join([f"{start},{number},{row}{padding}\r\n" for number, row in enumerate(cells, 1)]).encode()


def dictionary(tables: Sequence[Table]) -> bytes:
    """The whole of dictionary.csv."""
    rows = (
        {"file": table.name, "column": column.name, "type": column.type, "description": column.description}
        for table in tables
        for column in table.columns
    )
    return DICTIONARY.header() + DICTIONARY.encode(rows)


def manifest(**fields: Any) -> bytes:
    """The whole of manifest.json: the format and its version, then the given fields."""
    return (json.dumps({"format": FORMAT, "version": VERSION, **fields}, indent=2, ensure_ascii=False) + "\n").encode()
