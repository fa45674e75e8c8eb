"""Reads the CSV export, also after a spreadsheet has saved it again. The order of rows and columns does not matter."""

import csv
import json
import math
import re
from array import array
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from ink import limits
from ink.errors import InputError
from ink.records import check_count, check_label, check_size, check_text
from ink.scene import Scene, SceneObject, Stroke
from ink.tables import MANIFEST, OBJECTS, POINTS, SCENES, STROKES, VERSION, unescape

FLAGS = {"": None, "1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
STATES = ("drawn", "erased", "undone")


class Sheet:
    """Steps through a CSV file. Its methods read a cell of the current row, and name it if it is wrong."""

    def __init__(self, name: str, lines: Iterator[str], required: Collection[str]) -> None:
        self.name, self.lines = name, lines
        self.line = 0
        self.cells: list[str] = []
        missing = set(required)
        for self.line, text in enumerate(islice(lines, 20), 1):  # a title or `sep=;` may come first
            for self.delimiter in ",;\t|":
                header = ["_".join(cell.strip().strip('"').lower().split()) for cell in text.split(self.delimiter)]
                missing = min(missing, set(required) - set(header), key=len)
                if not missing:
                    self._use_header(text, required)
                    return
        raise InputError(f"{name}, line 1: no column called {' or '.join(sorted(missing))}")

    def _use_header(self, text: str, required: Collection[str]) -> None:
        cells = next(csv.reader([text], delimiter=self.delimiter, skipinitialspace=True))
        self.header = ["_".join(cell.lower().split()) for cell in cells]
        self.columns = {column: index for index, column in enumerate(self.header)}
        for column in required:
            if self.header.count(column) != 1:
                raise self.fault(column, "there must be exactly one column of this name")

    def __iter__(self) -> Iterator[None]:
        def counted() -> Iterator[str]:
            nonlocal last
            for last in self.lines:
                self.line += 1
                yield last

        last, width = "", len(self.header)
        try:
            for cells in csv.reader(counted(), delimiter=self.delimiter, skipinitialspace=True, strict=True):
                self.cells = cells
                if not "".join(self.cells).strip():
                    continue
                if len(self.cells) < width and not last.endswith("\n"):
                    raise self.fault(self.header[len(self.cells) - 1], "the file is cut off")
                if "".join(self.cells[width:]).strip():
                    raise InputError(f"{self.place}: {len(self.cells)} cells under {width} column names")
                yield
        except csv.Error as error:
            raise InputError(f"{self.place}: cut off, or not valid CSV ({error})") from None

    @property
    def place(self) -> str:
        return f"{self.name}, line {self.line}"

    def fault(self, column: str, cause: str) -> InputError:
        return InputError(f"{self.place}, {column}: {cause}")

    def cell(self, column: str) -> str:
        try:
            return self.cells[self.columns[column]].strip()
        except LookupError:
            return ""

    def text(self, column: str) -> str:
        return check_text(unescape(self.cell(column)), f"{self.place}, {column}")

    def number(self, column: str, limit: float = limits.COORDINATE) -> float:
        text = self.cell(column)
        if self.delimiter == "," and "," in text and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
            raise self.fault(column, f'the comma in "{text}" could mark decimals or thousands. Use a point, or neither')
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            raise self.fault(column, f'"{text[:40]}" is not a number' if text else "empty") from None
        if not abs(value) <= limit:
            raise self.fault(column, "not a finite number within the limits")
        return value

    def optional(self, column: str, limit: float = limits.COORDINATE) -> float | None:
        return None if self.cell(column) in ("", "NA") else self.number(column, limit)  # R writes NA

    def choice(self, column: str, choices: Collection[str]) -> str:
        text = self.cell(column).lower()
        if text not in choices:
            raise self.fault(column, f'"{text[:40]}" is not one of {", ".join(filter(None, choices))}')
        return text


@dataclass
class _StrokeRow:
    place: str
    object: float | None
    drawn: bool
    expected: float | None
    values: array = field(default_factory=lambda: array("d"))
    """Point number, x, y and time, one point after another."""

    def stroke(self) -> Stroke:
        rows = np.frombuffer(self.values).reshape(-1, 4)
        if not len(rows) or self.expected not in (None, len(rows)):
            raise InputError(
                f"{self.place}, points: {POINTS.name} has {len(rows)} rows for this stroke. "
                "Was it cut off? (Excel keeps only 1,048,576 rows.)"
            )
        check_count(len(rows), limits.POINTS_PER_STROKE, "points", f"{self.place}, points")
        numbers, order = np.unique(rows[:, 0], return_index=True)
        if len(numbers) < len(rows):
            raise InputError(f"{self.place}, points: {POINTS.name} repeats a point of this stroke")
        return rows[order, 1 : 3 if np.isnan(rows[:, 3]).any() else 4]


@dataclass
class _SceneRows:
    place: str
    details: Scene
    objects: dict[float, tuple[str, str | None]] = field(default_factory=dict)
    """The place and the label of each."""
    strokes: dict[float, _StrokeRow] = field(default_factory=dict)

    def scene(self) -> Scene:
        rows = [row for _, row in sorted(self.strokes.items()) if row.drawn]
        strokes = [row.stroke() for row in rows]
        members: dict[float | None, list[int]] = {}
        for number, row in enumerate(rows):
            members.setdefault(row.object, []).append(number)
        objects = []
        for key, (place, label) in sorted(self.objects.items()):
            if key not in members:
                raise InputError(f"{place}, object: the object has no ink in {STROKES.name}")
            objects.append(SceneObject(tuple(strokes[number] for number in members[key]), label, tuple(members[key])))
        loose = tuple(strokes[number] for number in members.get(None, ()))
        return check_size(replace(self.details, objects=tuple(objects), loose=loose), f"{self.place}, scene")


def read_tables(
    folder: str, names: Collection[str], lines: Callable[[str], Iterator[str]]
) -> Iterator[tuple[str, Scene]]:
    """The scenes of the export whose files are `names`, each with its place in scenes.csv."""

    def sheet(name: str, *required: str) -> Sheet:
        if name not in names:
            raise InputError(f"{folder}: the export has no {name}")
        return Sheet(f"{folder}/{name}", lines(name), ("scene_id", *required))

    if MANIFEST in names:
        _check_version(f"{folder}/{MANIFEST}", "".join(lines(MANIFEST)))
    scenes = _read_scene_rows(sheet(SCENES.name))
    _add_objects(scenes, sheet(OBJECTS.name, "object", "label"))
    _add_strokes(scenes, sheet(STROKES.name, "stroke", "object", "state"))
    _add_points(scenes, sheet(POINTS.name, "stroke", "point", "x", "y"))
    for scene_id in list(scenes):
        rows = scenes.pop(scene_id)
        yield rows.place, rows.scene()


def _check_version(name: str, text: str) -> None:
    try:
        newer = json.loads(text)["version"] > VERSION
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{name}, version: missing. The file is cut off, or is not an export's manifest") from None
    if newer:
        raise InputError(f"{name}, version: the export is from a newer Sketchweb. Upgrade to read it")


def _read_scene_rows(sheet: Sheet) -> dict[str, _SceneRows]:
    scenes: dict[str, _SceneRows] = {}
    for _ in sheet:
        scene_id = sheet.text("scene_id")
        if not scene_id:
            raise sheet.fault("scene_id", "empty")
        if scene_id in scenes:
            raise sheet.fault("scene_id", f'"{scene_id}" is repeated from {scenes[scene_id].place}')
        details = Scene(
            scene_id,
            participant=sheet.text("participant"),
            scene_type=sheet.text("scene_type"),
            width=abs(sheet.optional("width") or 0) or None,
            height=abs(sheet.optional("height") or 0) or None,
            split=sheet.text("split").lower(),
            participant_split=sheet.text("participant_split").lower(),
            labels_shown=None if sheet.cell("labels_shown") == "NA" else FLAGS[sheet.choice("labels_shown", FLAGS)],
        )
        scenes[scene_id] = _SceneRows(sheet.place, details)
    return scenes


def _scene_of(scenes: dict[str, _SceneRows], sheet: Sheet) -> _SceneRows:
    scene_id = unescape(sheet.cell("scene_id"))
    if scene_id not in scenes:
        raise sheet.fault("scene_id", f'"{sheet.text("scene_id")}" is not in {SCENES.name}')
    return scenes[scene_id]


def _add_objects(scenes: dict[str, _SceneRows], sheet: Sheet) -> None:
    for _ in sheet:
        objects, key = _scene_of(scenes, sheet).objects, sheet.number("object")
        if key in objects:
            raise sheet.fault("object", f"{key:g} is repeated from {objects[key][0]}")
        objects[key] = sheet.place, check_label(unescape(sheet.cell("label")), f"{sheet.place}, label")


def _add_strokes(scenes: dict[str, _SceneRows], sheet: Sheet) -> None:
    for _ in sheet:
        scene, key = _scene_of(scenes, sheet), sheet.number("stroke")
        if key in scene.strokes:
            raise sheet.fault("stroke", f"{key:g} is repeated from {scene.strokes[key].place}")
        drawn = sheet.choice("state", STATES) == "drawn"
        row = _StrokeRow(sheet.place, sheet.optional("object"), drawn, sheet.optional("points"))
        if drawn and row.object is not None and row.object not in scene.objects:
            raise sheet.fault("object", f"{row.object:g} is not in {OBJECTS.name}")
        scene.strokes[key] = row


def _add_points(scenes: dict[str, _SceneRows], sheet: Sheet) -> None:
    for _ in sheet:
        row = _scene_of(scenes, sheet).strokes.get(sheet.number("stroke"))
        if row is None:
            raise sheet.fault("stroke", f"{sheet.cell('stroke')} is not in {STROKES.name}")
        time = sheet.optional("t_ms", limits.TIME)
        row.values.extend(
            (sheet.number("point"), sheet.number("x"), sheet.number("y"), math.nan if time is None else time)
        )
