"""Finds the records in JSON text (one a line, in a list, or over several lines) and passes each to its format."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import msgspec

from ink import limits
from ink.errors import InputError
from ink.formats import quickdraw, scene_json
from ink.scene import Scene

_decoder = msgspec.json.Decoder(quickdraw.QuickDrawRecord, strict=False)
_BLANKS = re.compile(r"\s*")
_CAUSES = {
    r"Expected `float` [<>]= -?1|Number out of range": "not a finite number within the limits",
    r"Expected `float`, got": "not a number",
    r"Expected `float` >= 0": "not a finite number of 0 or more",
    r"Expected `array` of (at \w+ )?length": "a stroke is [[x, ...], [y, ...]], with an optional third list of times",
}


def read_json(name: str, lines: Iterable[str]) -> Iterator[tuple[str, Scene]]:
    """Each scene with its location. JSON Lines are streamed; other layouts are read whole."""
    lines = iter(lines)
    streaming = False
    for number, line in enumerate(lines, 1):
        line = line.lstrip("\ufeff")  # files that were joined keep their byte-order marks
        if not line.strip():
            continue
        if not streaming and _opens_document(name, line.strip()):
            yield from _read_document(name, "".join(chain(["\n" * (number - 1), line], lines)))
            return
        streaming = True
        location = f"{name}, line {number}"
        try:
            if len(line) > limits.POINTS_PER_SCENE and line.count(",") > 4 * limits.POINTS_PER_SCENE:
                raise InputError(f"scene: more than the limit of {limits.POINTS_PER_SCENE:,} points")
            yield location, scene_from_json(line.rstrip())
        except (ValueError, RecursionError) as error:
            raise _located(location, error) from None


def scene_from_json(text: str) -> Scene:
    """Raises `json.JSONDecodeError` for what is not JSON. A record with no id gives a scene with an empty one."""
    try:
        return _scene(_decoder.decode(text))
    except msgspec.DecodeError:
        # Parse it again with the standard library, which accepts NaN, so that the error can name the field.
        return scene_from_dict(json.loads(text))


def scene_from_dict(data: Any) -> Scene:
    try:
        return _scene(msgspec.convert(data, quickdraw.QuickDrawRecord, strict=False))
    except msgspec.ValidationError as error:
        cause, _, field = str(error).partition(" - at `$")
        cause = next((plain for pattern, plain in _CAUSES.items() if re.match(pattern, cause)), cause)
        raise InputError(f"{field.strip('.`') or 'scene'}: {cause}") from None
    except UnicodeError:
        raise InputError("scene: holds text that is not valid Unicode") from None


def _scene(record: quickdraw.QuickDrawRecord) -> Scene:
    if record.objects is None and record.drawing is not None:
        return quickdraw.scene_from_record(record)
    return scene_json.scene_from_record(record)


def _opens_document(name: str, line: str) -> bool:
    if line.startswith("[") or line == "{":
        return True
    return not name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson")) and line.count("{") > line.count("}")


def _read_document(name: str, text: str) -> Iterator[tuple[str, Scene]]:
    line, counted = 1, 0
    try:
        for start, value in _values(text.rstrip()):
            line, counted = line + text.count("\n", counted, start), start
            column = f", column {start + 1}" if line == 1 and text.startswith("[") else ""
            location = f"{name}, line {line}{column}"
            try:
                yield location, scene_from_dict(value)
            except InputError as error:
                raise _located(location, error) from None
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise _located(f"{name}, line {getattr(error, 'lineno', line)}", error) from None


def _values(text: str) -> Iterator[tuple[int, Any]]:
    """The members of a list, or values that follow one another, each with its offset."""

    def skip(position: int) -> int:
        return _BLANKS.match(text, position).end()  # type: ignore[union-attr]

    decode = json.JSONDecoder().raw_decode
    position = skip(0)
    if text.startswith("[", position):
        position = skip(position + 1)
        while not text.startswith("]", position):
            value, end = decode(text, position)
            yield position, value
            position = skip(end)
            if not text.startswith((",", "]"), position):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
            position = skip(position + text.startswith(",", position))
        position = skip(position + 1)
    while position < len(text):
        value, end = decode(text, position)
        yield position, value
        position = skip(end)


def _located(location: str, error: Exception) -> InputError:
    if isinstance(error, InputError):
        return InputError(f"{location}, {error}")
    if not isinstance(error, json.JSONDecodeError):
        return InputError(f"{location}: JSON that is nested too deeply, or has a number with too many digits")
    if error.msg.startswith("Unterminated") or re.fullmatch(r"[\w.+-]*", error.doc[error.pos :]):
        return InputError(f"{location}, column {error.colno}: the JSON is cut off")
    return InputError(f"{location}, column {error.colno}: not valid JSON ({error.msg})")
