"""A scene as SVG: sibling groups are objects, and shapes outside them are loose strokes.

What we write keeps times and drawing order in `data-` attributes, and reads back as the same scene.
"""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np
from svgelements import SVG, Arc, Close, Group, Linear, Move, Path, PathSegment, Rect, Shape, Use

from ink import limits
from ink.checks import check_count, check_label, check_size
from ink.errors import InputError
from ink.formats.json_file import scene_from_dict
from ink.formats.scene_json import json_line, metadata, stroke_to_lists
from ink.formats.svg_document import NUMBER, SVGELEMENTS_ERRORS, parse
from ink.render import page_frame
from ink.scene import Box, Scene, SceneObject, Stroke

INK = "#1f2430"
COLOURS = ("#1d4ed8", "#b91c1c", "#047857", "#7e22ce", "#b45309", "#0e7490", "#be185d", "#4d7c0f")

FLATNESS = 1 / 2000
"""How far a curve's chords may stray from it, as a share of its shape's size."""


@dataclass(eq=False)
class _Node:
    """A group, which has children, or a shape, which has strokes."""

    element: Any
    children: list["_Node"] = field(default_factory=list)
    strokes: list[Stroke] = field(default_factory=list)

    def get(self, attribute: str) -> str | None:
        return self.element.values["attributes"].get(attribute)

    def shapes(self) -> list["_Node"]:
        return [shape for child in self.children for shape in child.shapes()] if self.children else [self]


def read_svg(name: str, text: str) -> Scene:
    document = parse(name, text)
    root = _Node(document)
    shapes = _shape_nodes(name, [element for element in document.elements() if isinstance(element, Shape)])
    root.children = list(_nodes(document, {id(shape.element): shape for shape in _visible(shapes)}))
    scene = _read_metadata(name, root, document)
    if not root.children:
        if root.get("data-scene") is None:
            raise InputError(f"{name}: the SVG has no ink: no visible paths or shapes")
        return scene

    top = _top_level(root.children)
    groups = [node for node in top if node.children]
    numbers = _stroke_numbers(top)
    objects = tuple(
        SceneObject(
            tuple(stroke for shape in group.shapes() for stroke in shape.strokes),
            label := check_label(group.get("data-label"), f"{name}, line {group.get('data-line')}, data-label"),
            tuple(number for shape in group.shapes() for number in numbers[shape]),
            proposed=group.get("data-proposed") == "true" and not label,
        )
        for group in groups
    )
    loose = tuple(stroke for node in top for stroke in node.strokes)
    return check_size(replace(scene, objects=objects, loose=loose), name)


def _read_metadata(name: str, root: _Node, document: SVG) -> Scene:
    size = {side: getattr(document, side) for side in ("width", "height") if root.get(side) or root.get("viewBox")}
    try:
        own = root.get("data-scene")
        return scene_from_dict({**(json.loads(own) if own else size), "objects": [], "strokes": []})
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{name}, line {root.get('data-line')}, svg: {error}") from None


def _nodes(container: list[Any], shapes: dict[int, _Node]) -> Iterator[_Node]:
    for element in container:
        if isinstance(element, Use):
            yield from _nodes(element, shapes)
        elif isinstance(element, Group) and (children := list(_nodes(element, shapes))):
            yield _Node(element, children)
        elif id(element) in shapes:
            yield shapes[id(element)]


def _top_level(nodes: list[_Node], wrapped: bool = False) -> list[_Node]:
    """Unwraps any group that holds the whole drawing, and Inkscape layers that hold groups.

    The outermost group often just sets a style. A group of shapes inside it is deliberate, so it stays as an object.
    """

    def wraps(node: _Node) -> bool:
        if not node.children or node.get("data-label") is not None:
            return False
        layer = node.get("groupmode") == "layer"
        if any(child.children for child in node.children):
            return layer or len(nodes) == 1
        return len(nodes) == 1 and (layer or not wrapped)

    if not any(map(wraps, nodes)):
        return nodes
    return _top_level([inner for node in nodes for inner in (node.children if wraps(node) else [node])], True)


def _stroke_numbers(top: list[_Node]) -> dict[_Node, range]:
    """Each shape's indices in the drawing order: from `data-number` if all are valid, else the document's order."""
    grouped = [shape for node in top if node.children for shape in node.shapes()]
    written = [shape.get("data-number") or "" for shape in grouped]
    intact = all(re.fullmatch(r"0|[1-9][0-9]{0,8}", text) for text in written) and len(set(written)) == len(written)
    if intact and all(len(shape.strokes) == 1 for shape in grouped):
        return {shape: range(int(text), int(text) + 1) for shape, text in zip(grouped, written, strict=True)}
    numbers, start = {}, 0
    for shape in (shape for node in top for shape in node.shapes()):
        numbers[shape] = range(start, start := start + len(shape.strokes))
    return numbers


def _visible(shapes: list[_Node]) -> list[_Node]:
    """Leaves out a rectangle behind everything else, and shapes that cannot be seen on white."""

    def outlined(shape: _Node) -> bool:
        return shape.element.stroke is not None and shape.element.stroke.value is not None

    if len(shapes) > 1 and isinstance(shapes[0].element, Rect) and not outlined(shapes[0]):
        everything = [stroke for shape in shapes for stroke in shape.strokes]
        if Box.around(shapes[0].strokes) == Box.around(everything) or shapes[0].get("data-background") is not None:
            shapes = shapes[1:]
    painted = [shape for shape in shapes if outlined(shape) or shape.element.fill not in (None, "none", "white")]
    return painted or shapes


def _shape_nodes(name: str, elements: list[Shape]) -> list[_Node]:
    shapes, points = [], 0
    for element in elements:
        if element.values.get("visibility") in ("hidden", "collapse") or element.values.get("opacity") in ("0", "0.0"):
            continue
        shape = _Node(element)
        location = f"{name}, line {shape.get('data-line')}, {shape.get('tag')}"
        try:
            for stroke in _strokes(element, _segments(shape, location)):
                check_count(len(stroke), limits.POINTS_PER_STROKE, "points in one stroke", location)
                check_count(points := points + len(stroke), limits.POINTS_PER_SCENE, "points so far", location)
                if not (np.abs(stroke) <= limits.COORDINATE).all():
                    raise InputError(f"{location}: not a finite number within the limits")
                shape.strokes.append(stroke)
            times = np.array((shape.get("data-times") or "").split(), dtype=float)
        except InputError:
            raise
        except SVGELEMENTS_ERRORS:
            raise InputError(f"{location}: its data is not valid, or has a number that is not finite") from None
        if [len(stroke) for stroke in shape.strokes] == [len(times)] and (np.abs(times) <= limits.TIME).all():
            shape.strokes = [np.column_stack([shape.strokes[0], times])]
        if shape.strokes:
            shapes.append(shape)
    return shapes


def _segments(shape: _Node, location: str) -> list[PathSegment]:
    data = shape.get("data-d")
    if data is None:
        return list(shape.element.segments(transformed=False))
    if re.search(r"[^MmZzLlHhVvCcSsQqTtAaEe0-9.,+\-\s]", data):
        raise ValueError(data)  # the library would silently drop the rest
    # Add the move that is implied after a close. Without it, the library takes quadratic time over many closes.
    data = re.sub(r"[Zz][Zz\s,]*([A-LN-Ya-ln-y])?", lambda close: f"z m0 0 {close[1]}" if close[1] else "z", data)
    subpaths = re.split("[Mm]", data)
    check_count(len(subpaths) - 1, limits.STROKES_PER_SCENE, "subpaths", location)
    if any(len(NUMBER.findall(subpath)) > 7 * limits.POINTS_PER_STROKE for subpath in subpaths):  # an arc takes 7
        raise InputError(f"{location}: more than the limit of {limits.POINTS_PER_STROKE:,} points in one stroke")
    return list(Path(data))


def _strokes(shape: Shape, segments: list[PathSegment]) -> Iterator[Stroke]:
    """A stroke for each subpath, in the document's coordinates."""
    if not segments:
        return
    controls = np.array([(point.x, point.y) for segment in segments for point in segment if point is not None])
    with np.errstate(all="ignore"):
        tolerance = FLATNESS * float(np.ptp(controls, axis=0).max())
    matrix = shape.transform
    polylines: list[list[Any]] = []
    start: list[Any] = []
    for segment in segments:
        if isinstance(segment, Move):
            start = [(segment.end.x, segment.end.y)]
            continue
        if start:
            polylines.append(start)
            start = []
        if not (isinstance(segment, Close) and polylines[-1][-1] == polylines[-1][0]):  # `M x y Z` is a dot
            polylines[-1].extend(_points(segment, tolerance))
        if len(polylines[-1]) > limits.POINTS_PER_STROKE:
            break
    for polyline in polylines:
        with np.errstate(all="ignore"):
            stroke = np.array(polyline, dtype=float) @ [[matrix.a, matrix.b], [matrix.c, matrix.d]] + [
                matrix.e,
                matrix.f,
            ]
        yield stroke


def _points(segment: PathSegment, tolerance: float) -> list[tuple[float, float]]:
    """The segment as chords, without its first point."""
    end = (segment.end.x, segment.end.y)
    if isinstance(segment, Linear) or not tolerance:
        return [end]
    if isinstance(segment, Arc):
        steps = math.ceil(abs(segment.sweep) / math.radians(5))
    else:
        controls = [complex(point.x, point.y) for point in segment]
        bend = max(abs(a - 2 * b + c) for a, b, c in zip(controls, controls[1:], controls[2:], strict=False))
        steps = math.ceil(math.sqrt(0.75 * bend / tolerance))  # bounds the error of a cubic's chords
    between = np.asarray(segment.npoint(np.arange(1, steps) / steps)).tolist() if steps > 1 else []
    return [*map(tuple, between), end]


def scene_to_svg(scene: Scene, captions: Sequence[str] | None = None) -> str:
    """An SVG with a group for each object. With `captions`, one an object, they are coloured and captioned."""
    frame, pen = page_frame(scene)
    width, height = frame.right - frame.left, frame.bottom - frame.top
    scale = 800 / max(width, height)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width * scale:.0f}" height="{height * scale:.0f}" '
        f'viewBox="{frame.left} {frame.top} {width} {height}" fill="none" stroke="{INK}" stroke-width="{pen:.4g}" '
        f'stroke-linecap="round" stroke-linejoin="round" data-scene={quoteattr(json_line(metadata(scene)).strip())}>'
    ]
    if captions is not None:
        parts.append(
            f'<rect x="{frame.left}" y="{frame.top}" width="{width}" height="{height}" fill="white" stroke="none" '
            'data-background=""/>'
        )
    for drawn, numbers, colour in zip(scene.objects, scene.stroke_numbers(), cycle(COLOURS), strict=False):
        extra = f" data-guess={quoteattr(drawn.guess)}" if drawn.guess else ""
        extra += ' data-proposed="true"' if drawn.proposed else ""
        extra += f' stroke="{colour}"' if captions else ""
        parts.append(f"<g data-label={quoteattr(drawn.label or '')}{extra}>")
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


def _path(stroke: Stroke, number: int | None = None) -> str:
    x, y, *times = stroke_to_lists(stroke)
    points = " L".join(f"{a} {b}" for a, b in zip(x, y, strict=True))
    extra = "" if number is None else f' data-number="{number}"'
    extra += f' data-times="{" ".join(map(str, times[0]))}"' if times else ""
    return f'<path d="M{points}{"Z" if len(x) == 1 else ""}"{extra}/>'
