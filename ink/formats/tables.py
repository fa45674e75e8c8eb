"""The CSV export: its tables, how they are written, and how they are read back.

A file is `table.header()` followed by any number of `table.encode(rows)`, so several can be filled in one pass.
`table.extended(...)` adds columns, which the reader ignores. The order of rows and columns does not matter to it.
"""

import csv
import io
import json
import math
import re
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ink import limits
from ink.checks import check_count, check_label, check_size
from ink.errors import InputError
from ink.formats.csv_file import CsvReader, escape, unescape
from ink.formats.scene_json import int_if_whole
from ink.scene import Scene, SceneObject, Stroke

FORMAT = "sketchweb-export"
VERSION = 1
MANIFEST = "manifest.json"
FLAGS = {"": None, "1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
STATES = ("drawn", "erased", "undone")

# What a spreadsheet would save as another number or a date: 007, 1e5, 3-4, or twelve digits and more.
_CHANGED_BY_SPREADSHEETS = re.compile(r"(?!(0|[1-9]\d{0,10})$)\d[\d.,:/eE+-]{0,24}$")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,10})(\.[0-9]+)?")


class Column(NamedTuple):
    name: str
    type: Literal["id", "text", "integer", "number", "flag", "time", "mixed"]
    """A flag is written as 1 or 0, which no spreadsheet translates; a time as ISO 8601 in UTC. `mixed` is a cell of
    somebody's own table: a number where it looks like one, and otherwise an id."""
    description: str


def _cell(column: Column, value: Any) -> Any:
    if value is None:
        return ""
    match column.type:
        case "mixed" if _PLAIN_NUMBER.fullmatch(value):
            return value
        case "id" | "mixed" if _CHANGED_BY_SPREADSHEETS.match(str(value)):
            return f"'{value}"
        case "id" | "text" | "mixed":
            return escape(str(value))
        case "number":
            return "" if math.isnan(value) else int_if_whole(value)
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
        Column("model_label", "text", "The model's best guess: the one shown, or else for the finished object"),
        Column("model_probability", "number", "The probability that the model gave its best guess"),
    ),
)
PROPOSED = Column("proposed", "flag", "1 if its strokes were grouped automatically and nobody has given it a label")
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


@dataclass
class _StrokeRow:
    location: str
    object: float | None
    drawn: bool
    expected: float | None
    values: array = field(default_factory=lambda: array("d"))
    """Point number, x, y and time, one point after another."""

    def stroke(self) -> Stroke:
        rows = np.frombuffer(self.values).reshape(-1, 4)
        if not len(rows) or self.expected not in (None, len(rows)):
            raise InputError(
                f"{self.location}, points: {POINTS.name} has {len(rows)} rows for this stroke. "
                "Was it cut off? (Excel keeps only 1,048,576 rows.)"
            )
        check_count(len(rows), limits.POINTS_PER_STROKE, "points", f"{self.location}, points")
        numbers, order = np.unique(rows[:, 0], return_index=True)
        if len(numbers) < len(rows):
            raise InputError(f"{self.location}, points: {POINTS.name} repeats a point of this stroke")
        return rows[order, 1 : 3 if np.isnan(rows[:, 3]).any() else 4]


@dataclass
class _SceneRows:
    location: str
    metadata: Scene
    objects: dict[float, tuple[str, str | None, bool]] = field(default_factory=dict)
    """Each object's location and label, and whether it is proposed."""
    strokes: dict[float, _StrokeRow] = field(default_factory=dict)

    def scene(self) -> Scene:
        rows = [row for _, row in sorted(self.strokes.items()) if row.drawn]
        if not rows and not self.objects:
            raise InputError(f'{self.location}, scene_id: "{self.metadata.scene_id}" has no ink in {STROKES.name}')
        strokes = [row.stroke() for row in rows]
        members: dict[float | None, list[int]] = {}
        for number, row in enumerate(rows):
            members.setdefault(row.object, []).append(number)
        objects = []
        for key, (location, label, proposed) in sorted(self.objects.items()):
            if key not in members:
                raise InputError(f"{location}, object: the object has no ink in {STROKES.name}")
            own = tuple(members[key])
            objects.append(SceneObject(tuple(strokes[number] for number in own), label, own, proposed=proposed))
        loose = tuple(strokes[number] for number in members.get(None, ()))
        return check_size(replace(self.metadata, objects=tuple(objects), loose=loose), f"{self.location}, scene")


def read_tables(
    folder: str, names: Collection[str], lines: Callable[[str], Iterator[str]]
) -> Iterator[tuple[str, Scene]]:
    """The scenes of the export whose files are `names`, each with its location in scenes.csv."""

    def reader(name: str, *required: str) -> CsvReader:
        if name not in names:
            raise InputError(f"{folder}: the export has no {name}")
        return CsvReader(f"{folder}/{name}", lines(name), ("scene_id", *required))

    if MANIFEST in names:
        _check_version(f"{folder}/{MANIFEST}", "".join(lines(MANIFEST)))
    scenes = _read_scene_rows(reader(SCENES.name))
    _add_objects(scenes, reader(OBJECTS.name, "object", "label"))
    _add_strokes(scenes, reader(STROKES.name, "stroke", "object", "state"))
    _add_points(scenes, reader(POINTS.name, "stroke", "point", "x", "y"))
    for scene_id in list(scenes):
        rows = scenes.pop(scene_id)
        yield rows.location, rows.scene()


def _check_version(name: str, text: str) -> None:
    try:
        newer = json.loads(text)["version"] > VERSION
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{name}, version: missing. The file is cut off, or is not an export's manifest") from None
    if newer:
        raise InputError(f"{name}, version: the export is from a newer Sketchweb. Upgrade to read it")


def _read_scene_rows(reader: CsvReader) -> dict[str, _SceneRows]:
    scenes: dict[str, _SceneRows] = {}
    for _ in reader:
        scene_id = reader.text("scene_id")
        if not scene_id:
            raise reader.error_at("scene_id", "empty")
        if scene_id in scenes:
            raise reader.error_at("scene_id", f'"{scene_id}" is repeated from {scenes[scene_id].location}')
        metadata = Scene(
            scene_id,
            participant=reader.text("participant"),
            scene_type=reader.text("scene_type"),
            width=abs(reader.optional_number("width") or 0) or None,
            height=abs(reader.optional_number("height") or 0) or None,
            split=reader.text("split").lower(),
            participant_split=reader.text("participant_split").lower(),
            labels_shown=None if reader.cell("labels_shown") == "NA" else FLAGS[reader.choice("labels_shown", FLAGS)],
        )
        scenes[scene_id] = _SceneRows(reader.location, metadata)
    return scenes


def _scene_of(scenes: dict[str, _SceneRows], reader: CsvReader) -> _SceneRows:
    scene_id = unescape(reader.cell("scene_id"))
    if scene_id not in scenes:
        raise reader.error_at("scene_id", f'"{reader.text("scene_id")}" is not in {SCENES.name}')
    return scenes[scene_id]


def _add_objects(scenes: dict[str, _SceneRows], reader: CsvReader) -> None:
    for _ in reader:
        objects, key = _scene_of(scenes, reader).objects, reader.number("object")
        if key in objects:
            raise reader.error_at("object", f"{key:g} is repeated from {objects[key][0]}")
        label = check_label(unescape(reader.cell("label")), f"{reader.location}, label")
        objects[key] = reader.location, label, not label and bool(FLAGS.get(reader.cell(PROPOSED.name).lower()))


def _add_strokes(scenes: dict[str, _SceneRows], reader: CsvReader) -> None:
    for _ in reader:
        scene, key = _scene_of(scenes, reader), reader.number("stroke")
        if key in scene.strokes:
            raise reader.error_at("stroke", f"{key:g} is repeated from {scene.strokes[key].location}")
        drawn = reader.choice("state", STATES) == "drawn"
        row = _StrokeRow(reader.location, reader.optional_number("object"), drawn, reader.optional_number("points"))
        if drawn and row.object is not None and row.object not in scene.objects:
            raise reader.error_at("object", f"{row.object:g} is not in {OBJECTS.name}")
        scene.strokes[key] = row


def _add_points(scenes: dict[str, _SceneRows], reader: CsvReader) -> None:
    for _ in reader:
        row = _scene_of(scenes, reader).strokes.get(reader.number("stroke"))
        if row is None:
            raise reader.error_at("stroke", f"{reader.cell('stroke')} is not in {STROKES.name}")
        time = reader.optional_number("t_ms", limits.TIME)
        row.values.extend(
            (reader.number("point"), reader.number("x"), reader.number("y"), math.nan if time is None else time)
        )
