"""Checks an SVG document's size and references, then has `svgelements` resolve its styles and transforms."""

import io
import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from svgelements import SVG

from ink import limits
from ink.checks import check_count
from ink.errors import InputError

SVGELEMENTS_ERRORS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
"""What `svgelements` raises on attributes that make no sense."""

_NAMESPACE = "http://www.w3.org/2000/svg "
_SHAPES = {"path", "line", "polyline", "polygon", "rect", "circle", "ellipse"}
_KEPT = _SHAPES | {"svg", "g", "a", "switch", "defs", "symbol", "use", "style"}
NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_NOT_FINITE = re.compile(r"nan|inf|undefined", re.IGNORECASE)
_GEOMETRY = ("points", "transform", "x", "y", "x1", "y1", "x2", "y2", "cx", "cy", "r", "rx", "ry", "width", "height")


def parse(name: str, text: str) -> SVG:
    """Each element gains `data-line`. A path's `d` is left unparsed, as `data-d`, so that a fault in it has a line."""
    root = _tree(name, text)
    if root.tag != "svg":
        raise InputError(f"{name}, line {root.get('data-line')}: XML, but not an SVG")
    if "data-scene" in root.attrib:  # one of our own: the view box only frames the scene's coordinates
        root.attrib.pop("viewBox", None)
    try:
        _check_size(name, root)
        _prune(root)
        return SVG.parse(io.StringIO(ElementTree.tostring(root, "unicode")), reify=False, on_error="raise")
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{name}: its groups are nested too deeply, or a <use> refers to itself") from None
    except SVGELEMENTS_ERRORS as error:
        raise InputError(f"{name}: a transform, length or colour cannot be read ({error!r:.100})") from None


def _tree(name: str, text: str) -> Element:
    builder = ElementTree.TreeBuilder()
    parser = expat.ParserCreate(namespace_separator=" ")
    skipped = text.count("\n", 0, len(text) - len(text.lstrip()))
    elements = expanded = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal elements
        elements += 1
        line = parser.CurrentLineNumber + skipped
        if elements > limits.SVG_ELEMENTS:
            raise InputError(f"{name}, line {line}: more than the limit of {limits.SVG_ELEMENTS:,} elements")
        local = {key.rpartition(" ")[2]: value for key, value in attributes.items()}
        element = builder.start(tag.removeprefix(_NAMESPACE), local | {"data-line": str(line)})
        if element.tag == "path":
            element.set("data-d", local.get("d", ""))
            element.set("d", "")
        for key in _GEOMETRY:
            if _NOT_FINITE.search(local.get(key, "")):
                raise InputError(f"{name}, line {line}, {key}: not a finite number")

    def entity(entity_name: str, _: bool, value: str | None, *rest: str | None) -> None:
        """Illustrator declares short entities. Others could expand without bound, or name another file."""
        nonlocal expanded
        expanded += len(text) // 64 + len(value or "") * text.count(f"&{entity_name};")
        if value is None or "&" in value or expanded > limits.UPLOAD_BYTES:
            raise InputError(f"{name}, line {parser.CurrentLineNumber + skipped}: an XML entity that is not plain text")

    parser.StartElementHandler, parser.EntityDeclHandler = start, entity
    parser.EndElementHandler = lambda tag: builder.end(tag.removeprefix(_NAMESPACE))
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        cause = "the SVG is cut off" if re.match("no element|unclosed", cause) else f"not valid XML ({cause})"
        raise InputError(f"{name}, line {error.lineno + skipped}, column {error.offset + 1}: {cause}") from None
    finally:  # the handlers refer to the parser, which would keep the whole tree until a garbage collection
        parser.StartElementHandler = parser.EntityDeclHandler = None
    return builder.close()


def _check_size(name: str, root: Element) -> None:
    """Counts what every <use> would copy, without copying it."""
    by_id = {f"#{element.get('id')}": element for element in root.iter()}

    elements, numbers = _size(name, root, by_id, {})
    check_count(elements, limits.SVG_ELEMENTS, "elements, with copies", name)
    if numbers > 2 * limits.POINTS_PER_SCENE:
        raise InputError(f"{name}: more than the limit of {limits.POINTS_PER_SCENE:,} points")


def _size(
    name: str, element: Element, by_id: dict[str, Element], known: dict[Element, tuple[int, int]]
) -> tuple[int, int]:
    """How many elements it stands for, and how many numbers are in their paths."""
    if element not in known:
        parts = list(element)
        if element.tag == "use" and (target := by_id.get(element.get("href", ""))) is not None:
            if target.tag == "symbol" and "viewBox" in target.attrib:
                raise InputError(f"{name}, line {element.get('data-line')}, use: a scaled symbol. Unlink it first")
            parts.append(target)
        _, own = NUMBER.subn("", element.get("data-d") or element.get("points", ""), 2 * limits.POINTS_PER_SCENE + 1)
        sizes = [(1, own), *(_size(name, part, by_id, known) for part in parts)]
        known[element] = sum(elements for elements, _ in sizes), sum(numbers for _, numbers in sizes)
    return known[element]


def _prune(element: Element) -> None:
    """Drops what is not ink: text, images, markers, masks and editors' own elements."""
    element[:] = [child for child in element if child.tag in _KEPT]
    for index, child in enumerate(element):
        _prune(child)
        if child.tag == "symbol":  # drawn only where it is used
            child.tag, element[index] = "g", Element("defs")
            element[index].append(child)
