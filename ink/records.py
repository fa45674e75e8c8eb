"""One JSON record, in the scene format or Quick Draw's, to one checked `Scene`."""

import json
import re
from collections import Counter
from typing import Annotated, Any

import msgspec
import numpy as np

from ink import limits
from ink.errors import InputError
from ink.names import normalise
from ink.scene import Scene, SceneObject, Stroke

Coordinate = Annotated[float, msgspec.Meta(ge=-limits.COORDINATE, le=limits.COORDINATE)]
Time = Annotated[float, msgspec.Meta(ge=-limits.TIME, le=limits.TIME)]
Length = Annotated[float, msgspec.Meta(ge=0, le=limits.COORDINATE)]
Name = str | int | float | None


class StrokeRecord(msgspec.Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    x: list[Coordinate]
    y: list[Coordinate]
    t: list[Time] | None = None


class ObjectRecord(msgspec.Struct, gc=False):
    strokes: list[StrokeRecord]
    label: Name = None
    numbers: list[Annotated[int, msgspec.Meta(ge=0, lt=2**31)]] | None = None


class Record(msgspec.Struct, gc=False):
    scene_id: Name = None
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
    # Quick Draw
    key_id: Name = None
    word: Name = None
    drawing: list[StrokeRecord] | None = None


_decoder = msgspec.json.Decoder(Record, strict=False)
_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CAUSES = {
    r"Expected `float` [<>]= -?1|Number out of range": "not a finite number within the limits",
    r"Expected `float`, got": "not a number",
    r"Expected `float` >= 0": "not a finite number of 0 or more",
    r"Expected `array` of (at \w+ )?length": "a stroke is [[x, ...], [y, ...]], with an optional third list of times",
}


def scene_from_json(text: str) -> Scene:
    """Raises `json.JSONDecodeError` for what is not JSON. A record with no id gives a scene with an empty one."""
    try:
        return _scene(_decoder.decode(text))
    except msgspec.DecodeError:
        # The standard parser also takes NaN, and so gets far enough for the field to be named.
        return scene_from_dict(json.loads(text))


def scene_from_dict(data: Any) -> Scene:
    try:
        return _scene(msgspec.convert(data, Record, strict=False))
    except msgspec.ValidationError as error:
        cause, _, field = str(error).partition(" - at `$")
        cause = next((plain for pattern, plain in _CAUSES.items() if re.match(pattern, cause)), cause)
        raise InputError(f"{field.strip('.`') or 'scene'}: {cause}") from None
    except UnicodeError:
        raise InputError("scene: holds text that is not valid Unicode") from None


def check_text(value: Name, field: str, limit: int = limits.NAME_LENGTH) -> str:
    """An id or a name as text. Data frames write the id 7 as 7.0, and a missing one as NaN."""
    if value is None or value != value:
        return ""
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
    if len(text) > limit:
        raise InputError(f"{field}: {len(text):,} characters, and the limit is {limit}")
    if _UNSTORABLE.search(text):
        raise InputError(f"{field}: holds a control character")
    return text


def check_label(value: Name, field: str) -> str | None:
    name = normalise(check_text(value, field, limits.LABEL_LENGTH))
    return check_text(name, field, limits.LABEL_LENGTH) or None  # normalising can lengthen it


def check_count(count: int, limit: int, what: str, field: str) -> None:
    if count > limit:
        raise InputError(f"{field}: {count:,} {what}, and the limit is {limit:,}")


def check_size(scene: Scene, field: str = "scene") -> Scene:
    strokes = scene.strokes
    check_count(len(scene.objects), limits.OBJECTS_PER_SCENE, "objects", field)
    check_count(len(strokes), limits.STROKES_PER_SCENE, "strokes", field)
    check_count(sum(map(len, strokes)), limits.POINTS_PER_SCENE, "points", field)
    return scene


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


def _object(record: ObjectRecord, strokes_field: str, label_field: str) -> SceneObject:
    strokes = _strokes(record.strokes, strokes_field)
    if not strokes:
        raise InputError(f"{strokes_field}: the object has no ink")
    numbers = None
    if record.numbers is not None:
        if len(record.numbers) != len(record.strokes):
            raise InputError(f"{strokes_field}: {len(record.strokes)} strokes but {len(record.numbers)} `numbers`")
        numbers = tuple(number for number, stroke in zip(record.numbers, record.strokes, strict=True) if stroke.x)
    return SceneObject(strokes, check_label(record.label, label_field), numbers)


def _scene(record: Record) -> Scene:
    loose: tuple[Stroke, ...] = ()
    if record.objects is None and record.drawing is not None:
        objects = [_object(ObjectRecord(record.drawing, record.word), "drawing", "word")]
    elif record.objects is None and record.strokes is None:
        raise InputError("objects: missing. A scene has `objects` or `strokes`, and a Quick Draw line has `drawing`")
    elif record.objects is None and record.label is not None:
        objects = [_object(ObjectRecord(record.strokes or [], record.label), "strokes", "label")]
    else:
        check_count(len(record.objects or ()), limits.OBJECTS_PER_SCENE, "objects", "objects")
        objects = [
            _object(drawn, f"objects[{index}].strokes", f"objects[{index}].label")
            for index, drawn in enumerate(record.objects or ())
        ]
        loose = _strokes(record.strokes or [], "strokes")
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
