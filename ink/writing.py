"""Scenes as JSON, SVG and PNG. Reading the JSON or the SVG gives the same scene, to the last digit."""

import io
import json
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from ink.scene import Box, Scene, Stroke

DETAILS = ("scene_id", "participant", "scene_type", "width", "height", "split", "participant_split", "labels_shown")
"""The fields of a scene that are not its ink."""

INK = "#1f2430"
COLOURS = ("#1d4ed8", "#b91c1c", "#047857", "#7e22ce", "#b45309", "#0e7490", "#be185d", "#4d7c0f")
PNG_SIDE = 1600


def plain(number: float) -> float:
    """Whole numbers as integers, so that they are written without `.0`."""
    return int(number) if float(number).is_integer() else float(number)


def stroke_to_lists(stroke: Stroke) -> list[list[float]]:
    return [[int(value) if value.is_integer() else value for value in column] for column in _columns(stroke)]


def _columns(stroke: Stroke) -> list[list[float]]:
    return np.asarray(stroke, dtype=float)[:, :3].T.tolist()


def details(scene: Scene) -> dict[str, Any]:
    values = {field: getattr(scene, field) for field in DETAILS}
    return {
        field: plain(value) if isinstance(value, float) else value
        for field, value in values.items()
        if value is not None and value != ""
    }


def scene_to_dict(scene: Scene) -> dict[str, Any]:
    """The scene format. `numbers` are written only where the objects were not drawn one after another."""
    numbers = scene.stroke_numbers()
    flat = [number for own in numbers for number in own]
    in_turn = flat == list(range(len(flat)))
    objects = [
        {"label": drawn.label, "strokes": [stroke_to_lists(stroke) for stroke in drawn.strokes]}
        | ({} if in_turn else {"numbers": [int(number) for number in own]})
        for drawn, own in zip(scene.objects, numbers, strict=True)
    ]
    record = details(scene)
    if objects or not scene.loose:
        record["objects"] = objects
    if scene.loose:
        record["strokes"] = [stroke_to_lists(stroke) for stroke in scene.loose]
    return record


def _line(record: dict[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False, allow_nan=False, separators=(",", ":")) + "\n"


def scene_to_line(scene: Scene) -> str:
    """One line of JSON Lines, newline included."""
    return _line(scene_to_dict(scene))


def quickdraw_lines(scene: Scene) -> Iterator[str]:
    """A line for each object, newline included, in Quick Draw's raw form: as drawn, with times counted from 0."""
    for number, drawn in enumerate(scene.objects, 1):
        start = min((stroke[:, 2].min() for stroke in drawn.strokes if stroke.shape[1] > 2), default=0)
        drawing = [stroke_to_lists(stroke - np.array([0, 0, start])[: stroke.shape[1]]) for stroke in drawn.strokes]
        yield _line({"word": drawn.label, "key_id": f"{scene.scene_id}-{number}", "drawing": drawing})


def _frame(scene: Scene) -> tuple[Box, float]:
    """What a picture shows (the canvas and all the ink, with a margin), and the width of its pen."""
    corners = [np.array([[0, 0], [scene.width, scene.height]])] if scene.width and scene.height else []
    left, top, right, bottom = Box.around([*scene.strokes, *corners] or [np.array([[0.0, 0.0], [800, 600]])])
    side = max(right - left, bottom - top, 1e-9 * max(abs(left), abs(top)))
    side = side if side > 1e-100 else 100
    margin = side / 20
    return Box(left - margin, top - margin, right + margin, bottom + margin), side / 350


def _path(stroke: Stroke, number: int | None = None) -> str:
    x, y, *times = stroke_to_lists(stroke)
    points = " L".join(f"{a} {b}" for a, b in zip(x, y, strict=True))
    extra = "" if number is None else f' data-number="{number}"'
    extra += f' data-times="{" ".join(map(str, times[0]))}"' if times else ""
    return f'<path d="M{points}{"Z" if len(x) == 1 else ""}"{extra}/>'


def scene_to_svg(scene: Scene, captions: Sequence[str] | None = None) -> str:
    """An SVG with a group for each object. With `captions`, one an object, they are coloured and captioned."""
    frame, pen = _frame(scene)
    width, height = frame.right - frame.left, frame.bottom - frame.top
    scale = 800 / max(width, height)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width * scale:.0f}" height="{height * scale:.0f}" '
        f'viewBox="{frame.left} {frame.top} {width} {height}" fill="none" stroke="{INK}" stroke-width="{pen:.4g}" '
        f'stroke-linecap="round" stroke-linejoin="round" data-scene={quoteattr(_line(details(scene)).strip())}>'
    ]
    if captions is not None:
        parts.append(
            f'<rect x="{frame.left}" y="{frame.top}" width="{width}" height="{height}" fill="white" stroke="none" '
            'data-background=""/>'
        )
    for drawn, numbers, colour in zip(scene.objects, scene.stroke_numbers(), cycle(COLOURS), strict=False):
        parts.append(f"<g data-label={quoteattr(drawn.label or '')}" + (f' stroke="{colour}">' if captions else ">"))
        parts.extend(map(_path, drawn.strokes, numbers))
        parts.append("</g>")
    parts.extend(map(_path, scene.loose))
    for drawn, caption, colour in zip(scene.objects, captions or (), cycle(COLOURS), strict=False):
        on_left = drawn.box.left < frame.left + 0.65 * width
        parts.append(
            f'<text x="{drawn.box.left if on_left else drawn.box.right}" y="{drawn.box.top - 3 * pen}" '
            f'text-anchor="{"start" if on_left else "end"}" font-family="sans-serif" font-size="{7 * pen:.4g}" '
            f'fill="{colour}" stroke="white" stroke-width="{2 * pen:.4g}" paint-order="stroke">{escape(caption)}</text>'
        )
    return "\n".join([*parts, "</svg>\n"])


def scene_to_png(scene: Scene) -> bytes:
    """Dark ink on white, `PNG_SIDE` pixels on the longer side."""
    import cv2
    from PIL import Image

    frame, pen = _frame(scene)
    size = np.array([frame.right - frame.left, frame.bottom - frame.top])
    scale = PNG_SIDE / size.max()
    pixels = np.full(np.rint(size * scale).astype(int)[::-1], 255, np.uint8)
    for stroke in scene.strokes:
        points = np.rint((stroke[:, :2] - frame[:2]) * scale * 16).astype(np.int32)  # in sixteenths of a pixel
        line = np.concatenate([points, points[-1:]])  # so that a dot is drawn too
        cv2.polylines(pixels, [line], False, (32,), round(pen * scale), cv2.LINE_AA, shift=4)
    output = io.BytesIO()
    Image.fromarray(pixels).save(output, "PNG")
    return output.getvalue()
