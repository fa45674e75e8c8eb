"""Whatever is written is read back, and whatever is damaged is either read as a sound scene or refused in words."""

import gzip
import io
import json

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from ink import limits
from ink.errors import InputError
from ink.formats.scene_json import scene_to_dict, scene_to_line
from ink.formats.svg import scene_to_svg
from ink.names import normalise
from ink.reading import read_upload
from ink.render import scene_to_png
from tests.ink.samples import CLEAN, KITCHEN, LINES, SCENES, export, read, scenes, seeded, zipped

WRITERS = {"json": scene_to_line, "svg": scene_to_svg, "csv": lambda scene: zipped(export([scene]))}
SHAPES = """<svg xmlns="http://www.w3.org/2000/svg" width="10cm" viewBox="0 0 90 90"><style>g{stroke:#000}</style>
<g transform="rotate(9) scale(2)"><circle id="c" r="4"/><rect width="5" height="6" rx="1"/></g><use href="#c" x="3"/>
<path d="M1 2c1 2 3 4 5 6s1 1 2 2q1 2 3 4t1 1a2 3 0 1 0 4 4z"/><polygon points="1,2 3,4 5,0"/></svg>"""
SAMPLES = {
    "lines": LINES.encode(),
    "list": json.dumps(CLEAN, indent=1).encode(),
    "own svg": scene_to_svg(KITCHEN).encode(),
    "other svg": SHAPES.encode(),
    "gzip": gzip.compress(LINES.encode(), mtime=0),
    "zip": zipped(export(SCENES)),
}
SPLINTERS = st.binary(max_size=2) | st.sampled_from(
    [s.encode() for s in ("NaN", "1e999", "9" * 30, "-", "0", "%", "[]", "null", '"', ",", "\n", "z", "\\ud800", "")]
)
KEYS = st.sampled_from(["scene_id", "objects", "strokes", "label", "numbers", "drawing", "word", "width"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | st.just([[0, 1], [2, 3]]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


def damage(data, sample):
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(sample)))
        sample = sample[:at] + data.draw(SPLINTERS) + sample[at + data.draw(st.integers(0, 6)) :]
    return sample


def assert_sound_or_refused(data):
    try:
        found = list(read_upload("in", io.BytesIO(data)))
    except InputError as error:
        assert str(error).startswith(("in:", "in,", "in/"))
        return
    for scene in found:
        assert scene.scene_id
        assert all(drawn.strokes for drawn in scene.objects)
        assert all(len(stroke) and np.abs(stroke[:, :2]).max() <= limits.COORDINATE for stroke in scene.strokes)
        assert read(scene_to_line(scene)) == [scene_to_dict(scene)]


@pytest.mark.parametrize("kind", WRITERS)
@seeded
@given(scene=scenes())
def test_a_written_scene_is_read_back_exactly(kind, scene):
    assume(scene.strokes or kind != "csv")  # an export holds only submitted scenes, which have ink
    assert read(WRITERS[kind](scene)) == [scene_to_dict(scene)]


@settings(seeded, max_examples=20)
@given(scenes())
def test_any_scene_can_be_drawn(scene):
    assert scene_to_png(scene).startswith(b"\x89PNG")


@pytest.mark.parametrize("kind", SAMPLES)
@settings(seeded, max_examples=200)
@given(data=st.data())
def test_a_damaged_file_is_sound_or_refused(kind, data):
    assert_sound_or_refused(damage(data, SAMPLES[kind]))


@settings(seeded, max_examples=200)
@given(st.data())
def test_a_damaged_table_is_sound_or_refused(data):
    files = export(SCENES)
    name = data.draw(st.sampled_from(sorted(files)))
    assert_sound_or_refused(zipped(files | {name: damage(data, files[name])}))


@settings(seeded, max_examples=200)
@given(st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_json_is_sound_or_refused(value):
    assert_sound_or_refused(json.dumps(value).encode())


@pytest.mark.parametrize("kind", ["list", "own svg", "gzip", "zip"])
@seeded
@given(data=st.data())
def test_a_file_cut_off_anywhere_is_refused(kind, data):
    whole = SAMPLES[kind].strip()
    with pytest.raises(InputError):
        read(whole[: data.draw(st.integers(0, len(whole) - 1))])


@seeded
@given(st.text())
def test_a_normal_name_stays_as_it_is(name):
    assert normalise(normalise(name)) == normalise(name)
