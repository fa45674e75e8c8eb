import io
import re

import numpy as np
import pytest
from PIL import Image

from ink.errors import InputError
from ink.formats.scene_json import scene_to_dict
from ink.formats.svg import scene_to_svg
from ink.render import scene_to_png
from ink.scene import Scene, SceneObject
from tests.ink.samples import KITCHEN, read, strokes

A, B, C = (f'<path d="M{n} 0 L{n} 9"/>' for n in (1, 2, 3))
LAYER = '<g xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape" inkscape:groupmode="layer">{}</g>'


def svg(body, size='viewBox="0 0 100 100"'):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} fill="none" stroke="black">\n{body}</svg>'


def ink(body, **options):
    return read(svg(body, **options), "in.svg")[0]["strokes"]


def layout(body):
    """The x of each object's strokes, and of the loose ones."""
    [scene] = read(svg(body))
    groups = [drawn["strokes"] for drawn in scene.get("objects", [])]
    return [[s[0][0] for s in group] for group in groups], [s[0][0] for s in scene.get("strokes", [])]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"{A}{B}", ([], [1, 2])),
        (f"<g>{A}{B}</g>", ([], [1, 2])),
        (f"<g><g>{A}{B}</g></g>", ([[1, 2]], [])),
        (f"<g>{A}{B}</g><g>{C}</g>", ([[1, 2], [3]], [])),
        (f"<title>x</title><g><g>{A}<g>{B}</g></g><g/><g>{C}</g></g>", ([[1, 2], [3]], [])),
        (f"{A}<g>{B}</g>{C}", ([[2]], [1, 3])),
        (f'<g data-label="Cat">{A}{B}</g>', ([[1, 2]], [])),
        (LAYER.format(f"<g>{A}</g><g>{B}</g>") + LAYER.format(C), ([[1], [2], [3]], [])),
    ],
)
def test_sibling_groups_are_objects_and_other_shapes_are_loose(body, expected):
    assert layout(body) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<line x1="1" y1="2" x2="50%" y2="4"/>', [[[1, 50], [2, 4]]]),
        ('<polyline points="1,2 3,4 5,6"/>', [[[1, 3, 5], [2, 4, 6]]]),
        ('<polygon points="1,2 3,4 5,0"/>', [[[1, 3, 5, 1], [2, 4, 0, 2]]]),
        ('<rect x="1" y="2" width="3" height="4"/>', [[[1, 4, 4, 1, 1], [2, 2, 6, 6, 2]]]),
        ('<path d="m1 1h2v2m5 5 1 1M0 0"/>', [[[1, 3, 3], [1, 1, 3]], [[8, 9], [8, 9]]]),
        ('<path d="M1 1h2zzv3"/>', [[[1, 3, 1], [1, 1, 1]], [[1, 1], [1, 4]]]),
        ('<path d="M4 5z"/>', [[[4], [5]]]),
        ('<g transform="translate(10 20)"><path transform="scale(2 -1)" d="M1 0V9"/></g>', [[[12, 12], [20, 11]]]),
        ('<defs><path id="p" d="M0 0h1"/></defs><use href="#p" x="5" y="6"/>', [[[5, 6], [6, 6]]]),
    ],
)
def test_shapes_become_strokes_where_they_are_drawn(body, expected):
    assert ink(body) == expected


def test_the_view_box_scales_to_the_stated_size():
    assert ink(A, size='width="200" height="200" viewBox="-1 0 100 100"') == [[[4, 4], [0, 18]]]


def test_a_sheared_circle_stays_on_its_ellipse():
    [(x, y)] = np.array(ink('<circle cx="5" cy="7" r="3" transform="skewX(45)"/>'))
    assert np.hypot(x - y - 5, y - 7) == pytest.approx(3)
    assert np.ptp(y) == pytest.approx(6)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_a_curve_is_followed_as_closely_at_any_size(scale):
    [(x, y)] = np.array(ink(f'<path d="M0 0 Q{scale / 2} 0 {scale} {scale}"/>')) / scale
    between = np.linspace(0, 1, 500)
    assert np.interp(between, x, y) == pytest.approx(between**2, abs=1e-3)


@pytest.mark.parametrize(
    "extra",
    [
        '<rect width="100%" height="100%" fill="#eee" stroke="none"/>',
        '<circle r="5" fill="#fff" stroke="none"/>',
        '<style>.off { display: none }</style><circle class="off" r="5"/>',
        '<g visibility="hidden"><circle r="5"/></g>',
        '<marker><circle r="5"/></marker><symbol><circle r="5"/></symbol><clipPath><circle r="5"/></clipPath>',
        '<text>cat</text><image href="cat.png"/><script>1</script><!-- cat -->',
    ],
)
def test_what_is_not_ink_is_left_out(extra):
    assert ink(extra + A) == ink(A)


def test_a_doctype_with_illustrators_entities_is_read():
    head = '\ufeff\n<?xml version="1.0"?>\n<!DOCTYPE svg [<!ENTITY st "stroke:red">]>\n'
    assert read(head + svg(f'<g style="&st;">{A}</g>')) == read(svg(A))


def test_a_captioned_picture_opens_as_its_scene():
    assert read(scene_to_svg(KITCHEN, ["<cup>", "table"])) == [scene_to_dict(KITCHEN)]


def test_a_stroke_copied_in_an_editor_is_kept():
    text = re.sub(r"<path.*", lambda match: match[0] * 2, scene_to_svg(KITCHEN), count=1)
    assert [len(drawn["strokes"]) for drawn in read(text)[0]["objects"]] == [3, 1]


COPIES = "".join(f'<g id="g{n + 1}">' + f'<use href="#g{n}"/>' * 10 + "</g>" for n in range(9))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (svg('<path d="M0 0 L1 1 NaN 2"/>'), ", line 2, path: its data is not valid"),
        (svg('<path d="M0 0 L1"/>'), ", line 2, path: its data is not valid"),
        (svg('<path d="M0 0 L1 1e999"/>'), ", line 2, path: not a finite number"),
        (svg('<polyline points="0,0 NaN,1 2,2"/>'), ", line 2, points: not a finite number"),
        (svg(f'<path d="M0 0{" 1 1" * 20_000}"/>'), ", line 2, path: 20,001 points in one stroke"),
        (svg(A)[:-10], ", line 2, column 1: the SVG is cut off"),
        (svg("<text>cat</text>"), ": the SVG has no ink"),
        ("<html/>", ", line 1: XML, but not an SVG"),
        (svg(f'<g id="g0">{A}</g>{COPIES}'), "elements, with copies, and the limit is 50,000"),
        (svg('<g id="g"><use href="#g"/></g>'), "refers to itself"),
        ('<!DOCTYPE svg [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>' + svg("&b;"), "an XML entity that is not plain"),
        ('<!DOCTYPE svg [<!ENTITY a SYSTEM "other.txt">]>' + svg("&a;"), "an XML entity that is not plain"),
    ],
    ids=range(12),
)
def test_a_fault_is_named(text, message):
    with pytest.raises(InputError, match=r"^in\.svg.*" + re.escape(message)):
        read(text, "in.svg")


def test_a_png_shows_a_dot_and_ink_outside_the_canvas():
    scene = Scene("s", (SceneObject(strokes([(50, 25)], [(200, 0), (200, 50)])),), width=100, height=50)
    picture = Image.open(io.BytesIO(scene_to_png(scene)))
    scale = picture.width / 220
    assert picture.size == (1600, 509)
    assert [picture.getpixel(((x + 10) * scale, 35 * scale)) < 128 for x in (50, 100, 200)] == [True, False, True]
