"""The scene format: one JSON record for each scene. Reading what was written gives the same scene to the last digit."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
import numpy as np

from ink import limits
from ink.checks import Name, check_count, check_label, check_size, check_text
from ink.errors import InputError
from ink.scene import Scene, SceneObject, Stroke

METADATA = ("scene_id", "participant", "scene_type", "width", "height", "split", "participant_split", "labels_shown")
"""The fields of a scene that are not its ink."""

Coordinate = Annotated[float, msgspec.Meta(ge=-limits.COORDINATE, le=limits.COORDINATE)]
Time = Annotated[float, msgspec.Meta(ge=-limits.TIME, le=limits.TIME)]
Length = Annotated[float, msgspec.Meta(ge=0, le=limits.COORDINATE)]


class StrokeRecord(msgspec.Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    x: list[Coordinate]
    y: list[Coordinate]
    t: list[Time] | None = None


class ObjectRecord(msgspec.Struct, gc=False):
    strokes: list[StrokeRecord]
    label: Name = None
    numbers: list[Annotated[int, msgspec.Meta(ge=0, lt=2**31)]] | None = None
    # Only `true` counts, since other programs' files may have extra fields of these names.
    proposed: Any = None
    guessed: Any = None


class SceneRecord(msgspec.Struct, gc=False):
    scene_id: Name = None
    key_id: Name = None  # Quick Draw's name for `scene_id`
    participant: Name = None
    scene_type: Name = None
    width: Length | None = None
    height: Length | None = None
    split: Name = None
    participant_split: Name = None
    labels_shown: bool | None = None
    objects: list[ObjectRecord] | None = None
    strokes: list[StrokeRecord] | None = None
    label: Name = None


def _strokes(records: list[StrokeRecord], field: str) -> tuple[Stroke, ...]:
    """The strokes that have points."""
    check_count(len(records), limits.STROKES_PER_SCENE, "strokes", field)
    strokes = []
    for index, record in enumerate(records):
        x, y, t = record.x, record.y, record.t
        if len(x) != len(y):
            raise InputError(f"{field}[{index}]: x and y are of unequal length ({len(x)} and {len(y)})")
        if t and len(t) != len(x):
            raise InputError(f"{field}[{index}]: x and the times are of unequal length ({len(x)} and {len(t)})")
        if len(x) > limits.POINTS_PER_STROKE:
            check_count(len(x), limits.POINTS_PER_STROKE, "points", f"{field}[{index}]")
        if x:
            strokes.append(np.array((x, y, t) if t else (x, y)).T.copy())
    return tuple(strokes)


def object_from_record(record: ObjectRecord, strokes_field: str, label_field: str) -> SceneObject:
    strokes = _strokes(record.strokes, strokes_field)
    if not strokes:
        raise InputError(f"{strokes_field}: the object has no ink")
    numbers = None
    if record.numbers is not None:
        if len(record.numbers) != len(record.strokes):
            raise InputError(f"{strokes_field}: {len(record.strokes)} strokes but {len(record.numbers)} `numbers`")
        numbers = tuple(number for number, stroke in zip(record.numbers, record.strokes, strict=True) if stroke.x)
    label = None if record.guessed is True else check_label(record.label, label_field)
    return SceneObject(strokes, label, numbers, proposed=record.proposed is True and not label)


def scene_from_record(record: SceneRecord) -> Scene:
    if record.objects is None and record.strokes is None:
        raise InputError("objects: missing. A scene has `objects` or `strokes`, and a Quick Draw line has `drawing`")
    if record.objects is None and record.label is not None:
        drawn = object_from_record(ObjectRecord(record.strokes or [], record.label), "strokes", "label")
        return build_scene(record, [drawn])
    check_count(len(record.objects or ()), limits.OBJECTS_PER_SCENE, "objects", "objects")
    objects = [
        object_from_record(drawn, f"objects[{index}].strokes", f"objects[{index}].label")
        for index, drawn in enumerate(record.objects or ())
    ]
    return build_scene(record, objects, _strokes(record.strokes or [], "strokes"))


def build_scene(record: SceneRecord, objects: Sequence[SceneObject], loose: tuple[Stroke, ...] = ()) -> Scene:
    """A checked scene with this ink and the record's other fields."""
    scene = Scene(
        scene_id=check_text(record.scene_id, "scene_id") or check_text(record.key_id, "key_id"),
        objects=tuple(objects),
        loose=loose,
        participant=check_text(record.participant, "participant"),
        scene_type=check_text(record.scene_type, "scene_type"),
        width=record.width or None,
        height=record.height or None,
        split=check_text(record.split, "split").lower(),
        participant_split=check_text(record.participant_split, "participant_split").lower(),
        labels_shown=record.labels_shown,
    )
    if any(drawn.numbers for drawn in objects):
        number, uses = Counter(number for numbers in scene.stroke_numbers() for number in numbers).most_common(1)[0]
        if uses > 1:
            raise InputError(f"numbers: {uses} strokes have place {number} in the drawing order")
    return check_size(scene)


def int_if_whole(number: float) -> float:
    """Whole numbers as integers, so that they are written without `.0`."""
    return int(number) if float(number).is_integer() else float(number)


def stroke_to_lists(stroke: Stroke) -> list[list[float]]:
    return [[int(value) if value.is_integer() else value for value in column] for column in _columns(stroke)]


def _columns(stroke: Stroke) -> list[list[float]]:
    return np.asarray(stroke, dtype=float)[:, :3].T.tolist()


def metadata(scene: Scene) -> dict[str, Any]:
    values = {field: getattr(scene, field) for field in METADATA}
    return {
        field: int_if_whole(value) if isinstance(value, float) else value
        for field, value in values.items()
        if value is not None and value != ""
    }


def scene_to_dict(scene: Scene) -> dict[str, Any]:
    """The scene format. `numbers` are written only where the objects were not drawn one after another."""
    numbers = scene.stroke_numbers()
    flat = [number for own in numbers for number in own]
    in_turn = flat == list(range(len(flat)))
    objects = [
        {"label": drawn.label}
        | ({"guess": drawn.guess} if drawn.guess else {})
        | ({"proposed": True} if drawn.proposed else {})
        | {"strokes": [stroke_to_lists(stroke) for stroke in drawn.strokes]}
        | ({} if in_turn else {"numbers": [int(number) for number in own]})
        for drawn, own in zip(scene.objects, numbers, strict=True)
    ]
    record = metadata(scene)
    if objects or not scene.loose:
        record["objects"] = objects
    if scene.loose:
        record["strokes"] = [stroke_to_lists(stroke) for stroke in scene.loose]
    return record


def json_line(record: dict[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False, allow_nan=False, separators=(",", ":")) + "\n"


def scene_to_line(scene: Scene) -> str:
    """One line of JSON Lines, newline included."""
    return json_line(scene_to_dict(scene))
