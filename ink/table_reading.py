"""Reads the CSV export, also after a spreadsheet has saved it again. The order of rows and columns does not matter."""

import json
import math
from array import array
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ink import limits
from ink.errors import InputError
from ink.records import check_count, check_label, check_size
from ink.scene import Scene, SceneObject, Stroke
from ink.sheets import Sheet
from ink.tables import MANIFEST, OBJECTS, POINTS, SCENES, STROKES, VERSION, unescape

FLAGS = {"": None, "1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
STATES = ("drawn", "erased", "undone")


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
        if not rows and not self.objects:
            raise InputError(f'{self.place}, scene_id: "{self.details.scene_id}" has no ink in {STROKES.name}')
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
