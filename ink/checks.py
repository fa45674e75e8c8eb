"""Checks on names and sizes, for every format and form. `field` is what the error message calls the value."""

import re

from ink import limits
from ink.errors import InputError
from ink.names import normalise
from ink.scene import Scene

Name = str | int | float | None

_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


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
