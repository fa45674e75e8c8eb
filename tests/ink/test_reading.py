import gzip
import json
import re

import pytest

from ink import limits
from ink.errors import InputError
from ink.formats.quickdraw import quickdraw_lines
from ink.formats.scene_json import scene_to_line
from ink.formats.svg import scene_to_svg
from ink.reading import read_scenes
from ink.scene import Scene, SceneObject
from tests.ink.samples import CLEAN, KITCHEN, LINES, STREET, export, read, strokes, zipped

LINE = [[0, 1], [0, 1]]


def thousands(n):
    return [1000] * (n // 1000) + [n % 1000]


def refusal(data, name="in.jsonl"):
    with pytest.raises(InputError) as caught:
        read(data, name)
    return str(caught.value)


VARIANTS = {
    "clean": LINES,
    "byte-order mark": "\ufeff" + LINES,
    "joined files, each with a mark": "".join("\ufeff" + line for line in LINES.splitlines(keepends=True)),
    "CRLF": LINES.replace("\n", "\r\n"),
    "CR": LINES.replace("\n", "\r"),
    "blank lines": "\n \n" + LINES.replace("\n", "\n\n"),
    "no final newline": LINES.strip(),
    "gzip": gzip.compress(LINES.encode()),
    "zip made on a Mac": zipped({"a/in.jsonl": LINES, "__MACOSX/a/._in.jsonl": "\0", "a/notes.txt": "hello"}),
    "extra fields": LINES.replace('"label"', '"score":NaN,"note":{"a":[1]},"label"'),
    "labels as typed": LINES.replace('"coffee cup"', '" Coffee_CUP "'),
    "numeric id": LINES.replace('"scene_id":"7"', '"scene_id":7'),
    "id from a data frame": LINES.replace('"scene_id":"7"', '"scene_id":7.0,"key_id":NaN'),
    "quoted number": LINES.replace("800", '"800"'),
    "empty stroke": LINES.replace("[[[5,7],[6,8]]]", "[[[],[]],[[5,7],[6,8]]]"),
    "list": json.dumps(CLEAN),
    "indented list": "\ufeff\r\n" + json.dumps(CLEAN, indent=2).replace("\n", "\r\n"),
    "indented scenes in a row": "\n".join(json.dumps(scene, indent=2) for scene in CLEAN),
}


@pytest.mark.parametrize("name", ["in.jsonl", "in.json", "upload"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_ordinary_variation_reads_like_a_clean_file(variant, name):
    assert read(VARIANTS[variant], name) == CLEAN


def test_a_scene_is_read_field_by_field():
    text = '{"scene_id": 1, "width": 9, "objects": [{"label": "Cat", "strokes": [[[1, 2], [3, 4], [0, 1.7e12]]]}]}'
    assert read(text) == [
        {"scene_id": "1", "width": 9, "objects": [{"label": "cat", "strokes": [[[1, 2], [3, 4], [0, 17 * 10**11]]]}]}
    ]


def test_quick_draw_lines_are_scenes_of_one_object():
    lines = [
        {"word": "Yoga", "key_id": "52", "recognized": True, "drawing": [LINE]},
        {"word": "cat", "drawing": [LINE]},
    ]
    assert read("\n".join(map(json.dumps, lines)), "pets.ndjson.gz") == [
        {"scene_id": "52", "objects": [{"label": "person", "strokes": [LINE]}]},
        {"scene_id": "pets-2", "objects": [{"label": "cat", "strokes": [LINE]}]},
    ]


@pytest.mark.parametrize(
    "write",
    [scene_to_line, scene_to_svg, lambda scene: zipped(export([scene])), lambda scene: "".join(quickdraw_lines(scene))],
    ids=["json", "svg", "tables", "quick draw"],
)
def test_our_own_yoga_stays_yoga_in_every_format(write):
    scene = Scene("gym", tuple(SceneObject(strokes([(0, 0), (5, 5)]), label) for label in ("yoga", "person")))
    assert [drawn["label"] for found in read(write(scene)) for drawn in found["objects"]] == ["yoga", "person"]


def test_written_quick_draw_lines_count_time_from_each_objects_start():
    cup, table = read("".join(quickdraw_lines(KITCHEN)))
    assert (cup["scene_id"], cup["objects"][0]["label"]) == ("7-1", "coffee cup")
    assert table["objects"][0]["strokes"] == [[[20, 30, 40], [20, 25.125, 20], [0, 40, 80]]]


def test_flat_strokes_are_loose_unless_they_have_a_label():
    assert read({"strokes": [LINE]}) == [{"scene_id": "in", "strokes": [LINE]}]
    assert read({"strokes": [LINE], "label": "line"})[0]["objects"] == [{"label": "line", "strokes": [LINE]}]


def test_a_folder_is_read_in_order_of_name_without_its_other_files(tmp_path):
    (tmp_path / "b").mkdir()
    (tmp_path / "b/street.JSON.gz").write_bytes(gzip.compress(scene_to_line(STREET).encode()))
    (tmp_path / "a.jsonl").write_text(scene_to_line(KITCHEN))
    (tmp_path / "README.txt").write_text("hello")
    (tmp_path / "._a.jsonl").write_text("\0")
    assert [scene.scene_id for scene in read_scenes(tmp_path)] == ["7", "=street"]


def test_ids_are_not_repeated_across_files_except_quick_draws():
    assert 'scene_id: "7" is repeated from in.zip/a.jsonl' in refusal(
        zipped({"a.jsonl": LINES, "b.json": LINES}), "in.zip"
    )
    line = json.dumps({"word": "cat", "key_id": "1", "drawing": [LINE]})
    assert len(read(zipped({"raw.ndjson": line, "simplified.ndjson": line}))) == 2


def test_lines_are_read_as_they_are_needed(tmp_path):
    (tmp_path / "in.jsonl").write_text(LINES + "broken")
    assert next(read_scenes(tmp_path / "in.jsonl")).scene_id == "7"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"objects": [{"strokes": [[[0, NaN], [0, 1]]]}]}', "objects[0].strokes[0][0][1]: not a finite number"),
        ('{"strokes": [[[0, 1], [0, -Infinity]]]}', "strokes[0][1][1]: not a finite number"),
        ('{"drawing": [[[0], [0], [1e999]]]}', "drawing[0][2][0]: not a finite number"),
        ('{"strokes": [[[1e13], [0]]]}', "strokes[0][0][0]: not a finite number within the limits"),
        ('{"strokes": [[[null], [0]]]}', "strokes[0][0][0]: not a number"),
        ('{"strokes": [[[0, 1], [0]]]}', "strokes[0]: x and y are of unequal length (2 and 1)"),
        ('{"strokes": [[[0], [0], [0, 1]]]}', "strokes[0]: x and the times are of unequal length (1 and 2)"),
        ('{"strokes": [[[0, 0], [1, 1], [2, 2], [3, 3]]]}', "strokes[0]: a stroke is [[x, ...], [y, ...]]"),
        ('{"objects": [{"strokes": [[[], []]]}]}', "objects[0].strokes: the object has no ink"),
        ('{"objects": [{"label": "cat"}]}', "objects[0]: Object missing required field `strokes`"),
        ('{"objects": [{"strokes": [[[0], [0]]], "numbers": []}]}', "objects[0].strokes: 1 strokes but 0 `numbers`"),
        ('{"objects": [{"strokes": [[[0], [0]], [[1], [1]]], "numbers": [1, 1]}]}', "numbers: 2 strokes have place 1"),
        ('{"scene_id": 7, "objects": []}', 'scene_id: "7" is repeated from in.jsonl, line 1'),
        ('{"scene_id": "a\\u0000", "objects": []}', "scene_id: holds a control character"),
        ('{"width": -1, "objects": []}', "width: not a finite number of 0 or more"),
        ('{"scene_id": "x"}', "objects: missing"),
        ('{"objects": [{"strokes": [[[0, 1', "column 33: the JSON is cut off"),
        ('{"objects": [], }', "column 17: not valid JSON"),
    ],
)
def test_a_fault_is_named_by_file_line_field_and_cause(line, message):
    assert refusal(LINES + "\n" + line).startswith(f"in.jsonl, line 4, {message}")


def test_a_fault_in_a_list_names_the_line_of_its_scene():
    text = '[\n{"objects": []},\n\n{"objects": [\n{"strokes": []}]}]'
    assert refusal(text, "in.json") == "in.json, line 4, objects[0].strokes: the object has no ink"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (json.dumps(CLEAN, indent=1)[:-1], r"line \d+, column \d+: the JSON is cut off"),
        (gzip.compress(LINES.encode())[:-20], r"line \d: the compressed file is cut off"),
        (zipped({"in.jsonl": LINES})[:-30], "the zip is cut off"),
        (LINES.encode("latin-1"), "line 1: not UTF-8"),
        (LINES.encode("utf-16"), "line 1: not UTF-8"),
        ("[" * 100_000, "nested too deeply"),
        ("x,y\n1,2", "not scene JSON, Quick Draw NDJSON or SVG"),
        ("\n", "holds no scenes"),
        ("[]", "holds no scenes"),
    ],
    ids=range(9),
)
def test_a_file_that_is_cut_off_or_of_another_kind_says_so(data, message):
    assert re.search(message, refusal(data))


@pytest.mark.parametrize(
    ("limit", "scene"),
    [
        (limits.POINTS_PER_STROKE, lambda n: {"strokes": [[[0] * n] * 2]}),
        (limits.STROKES_PER_SCENE, lambda n: {"objects": [{"strokes": [LINE]}], "strokes": [LINE] * (n - 1)}),
        (limits.OBJECTS_PER_SCENE, lambda n: {"objects": [{"strokes": [LINE]}] * n}),
        (limits.POINTS_PER_SCENE, lambda n: {"strokes": [[[0] * k] * 2 for k in thousands(n)]}),
        (limits.LABEL_LENGTH, lambda n: {"strokes": [LINE], "label": "a" * n}),
        (limits.SCENES_PER_UPLOAD, lambda n: [{"strokes": [LINE]}] * n),
        (limits.OBJECTS_PER_UPLOAD, lambda n: [{"objects": [{"strokes": [LINE]}] * k} for k in thousands(n)]),
        (limits.STROKES_PER_UPLOAD, lambda n: [{"strokes": [LINE] * k} for k in thousands(n)]),
    ],
)
def test_a_limit_is_reached_but_not_passed(limit, scene):
    assert read(scene(limit))
    assert re.search(f"limit (is|of) {limit:,}", refusal(scene(limit + 1)))


def test_an_upload_is_limited_as_sent_and_as_unpacked():
    assert "larger than the limit of 32 MiB" in refusal(b" " * (limits.UPLOAD_BYTES + 1))
    blank = b" " * (limits.UNPACKED_UPLOAD_BYTES // 2 + 1)
    assert "unpacks to more than the limit of 64 MiB" in refusal(zipped({"a.json": blank, "b.json": blank}))
