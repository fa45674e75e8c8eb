import io
import re
from datetime import datetime, timedelta, timezone

import pandas as pd
import pytest

from ink.errors import InputError
from ink.formats import tables
from ink.formats.csv_file import escape, unescape
from ink.formats.scene_json import scene_to_dict
from ink.reading import read_scenes
from tests.ink.samples import CLEAN, LINES, SCENES, export, read, resaved, zipped

FILES = export(SCENES)


def every_table(change):
    return zipped({name: change(data) if name.endswith(".csv") else data for name, data in FILES.items()})


def edited(name, old, new):
    assert old.encode() in FILES[name]
    return zipped(FILES | {name: FILES[name].replace(old.encode(), new.encode(), 1)})


def decimal_commas(rows):
    return [[re.sub(r"^(-?\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in rows]


VARIANTS = {
    "clean": lambda data: data,
    "semicolons and decimal commas": lambda data: resaved(data, decimal_commas, delimiter=";"),
    "tabs": lambda data: resaved(data, delimiter="\t"),
    "all quoted": lambda data: resaved(data, quoting=1, lineterminator="\n"),
    "rows reordered": lambda data: resaved(data, lambda rows: rows[:1] + rows[:0:-1]),
    "columns reordered": lambda data: resaved(data, lambda rows: [row[::-1] for row in rows]),
    "empty rows": lambda data: resaved(data, lambda rows: [r for row in rows for r in (row, [""] * len(row), [])]),
    "a column added": lambda data: resaved(data, lambda rows: [["note", *row, ""] for row in rows]),
    "a title": lambda data: resaved(data, lambda rows: [["sep=,"], ["My study"], [], *rows]),
    "header retyped": lambda data: resaved(data, lambda r: [[f" {c.title().replace('_', ' ')}" for c in r[0]], *r[1:]]),
    "no final newline": lambda data: data.strip(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_an_export_saved_by_a_spreadsheet_reads_the_same(variant):
    assert sorted(read(every_table(VARIANTS[variant])), key=lambda scene: scene["scene_id"]) == CLEAN


@pytest.mark.parametrize("given", [".", "study", "study/objects.csv"])
def test_a_folder_is_read_from_above_or_by_one_of_its_tables(tmp_path, given):
    (tmp_path / "study").mkdir()
    for name, data in (FILES | {"scenes.jsonl": LINES.encode()}).items():
        (tmp_path / "study" / name).write_bytes(data)
    assert [scene_to_dict(scene) for scene in read_scenes(tmp_path / given)] == CLEAN


def test_a_label_corrected_in_the_table_wins_over_the_json_beside_it():
    files = FILES | {"objects.csv": FILES["objects.csv"].replace(b"coffee cup", b"Wine_Glass "), "scenes.jsonl": LINES}
    assert [drawn["label"] for drawn in read(zipped(files))[0]["objects"]] == ["wine glass", "table"]


def test_erased_strokes_are_not_part_of_the_scene():
    cup, table = read(edited("strokes.csv", "7,1,1,drawn", "7,1,1,erased"))[0]["objects"]
    assert (cup["strokes"], cup["numbers"], table["numbers"]) == ([[[3], [3], [900]]], [1], [0])


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("points.csv", "10.5", "NaN", "points.csv, line 3, x: not a finite number"),
        ("points.csv", "10.5", "#REF!", 'points.csv, line 3, x: "#REF!" is not a number'),
        ("points.csv", "10.5", '"1,234"', 'points.csv, line 3, x: "1,234" could have decimals or thousands'),
        ("points.csv", "10.5", "10,5,0", "points.csv, line 3: 9 cells under 7 column names"),
        ("points.csv", "-4.25", "", "points.csv, line 3, y: empty"),
        ("points.csv", "7,1,2,", "7,1,1,", "strokes.csv, line 2, points: points.csv repeats a point"),
        ("points.csv", "7,1,2,10.5,-4.25,16,\r\n", "", "strokes.csv, line 2, points: points.csv has 1 rows"),
        ("points.csv", "7,8,,\r\n", "7,8", "points.csv, line 11, y: the file is cut off"),
        ("points.csv", "7,1,2,", "7,9,2,", "points.csv, line 3, stroke: 9 is not in strokes.csv"),
        ("strokes.csv", "7,2,2,drawn", "7,2,2,undone", "objects.csv, line 3, object: the object has no ink"),
        ("strokes.csv", "7,2,2,drawn", "7,2,5,drawn", "strokes.csv, line 3, object: 5 is not in objects.csv"),
        ("strokes.csv", "7,2,2,drawn", "7,1,2,drawn", "strokes.csv, line 3, stroke: 1 is repeated"),
        ("strokes.csv", "drawn", "gone", 'strokes.csv, line 2, state: "gone" is not one of'),
        ("objects.csv", "7,2,", "7,1,", "objects.csv, line 3, object: 1 is repeated"),
        ("objects.csv", "7,2,", "8,2,", 'objects.csv, line 3, scene_id: "8" is not in scenes.csv'),
        ("objects.csv", ",label,", ",name,", "objects.csv, line 1: no column called label"),
        ("objects.csv", "participant_label", "label", "objects.csv, line 1, label: there must be exactly one"),
        ("scenes.csv", "'=street", "7", 'scenes.csv, line 3, scene_id: "7" is repeated'),
        ("scenes.csv", "'=street", "Total\r\n'=street", 'scenes.csv, line 3, scene_id: "Total" has no ink'),
        ("manifest.json", "1", "2", "manifest.json, version: the export is from a newer Sketchweb"),
    ],
)
def test_a_fault_is_named_by_file_line_column_and_cause(name, old, new, message):
    with pytest.raises(InputError, match=re.escape(f"study.zip/{message}")):
        read(edited(name, old, new), "study.zip")


def width(text, height="600"):
    table = f"scene_id;width;height\n7;{text};{height}\n'=street;;"
    return read(zipped(FILES | {"scenes.csv": table}))[0]["width"]


@pytest.mark.parametrize("text", ["1.234,5", "1,234.5", "1\xa0234,5", "1'234.5", "1,2345E+03"])
def test_thousands_separators_are_read_where_they_can_mean_nothing_else(text):
    assert width(text) == 1234.5


def test_a_number_that_could_be_read_two_ways_follows_the_rest_of_its_file_or_is_refused():
    assert (width("1,234"), width("1.234", height="600.5")) == (1.234, 1.234)
    for text, height in (("1.234", "600"), ("1.234", "600,5"), ("1,234", "600.5")):
        with pytest.raises(InputError, match=r"line 2, width: .* could have decimals or thousands"):
            width(text, height)


def test_a_missing_table_is_named():
    with pytest.raises(InputError, match=r"has no points\.csv"):
        read(zipped({name: data for name, data in FILES.items() if name != "points.csv"}))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", "'quoted"])
def test_text_that_looks_like_a_formula_is_escaped_reversibly(text):
    assert escape(text) == "'" + text
    assert unescape(escape(text)) == text


def test_only_ids_that_a_spreadsheet_would_change_are_escaped():
    ids = ["007", "1e5", "3-4", "5152802093400064", "0", "42", "0_home_12", "p-x7"]
    cells = tables.PARTICIPANTS.encode({"participant": text} for text in ids).decode().split(",\r\n")
    assert cells[:-1] == ["'007", "'1e5", "'3-4", "'5152802093400064", "0", "42", "0_home_12", "p-x7"]


def test_pandas_reads_accents_and_negative_numbers_as_they_are():
    assert pd.read_csv(io.BytesIO(FILES["scenes.csv"])).participant[0] == "Zoë"
    assert pd.read_csv(io.BytesIO(FILES["points.csv"])).y.min() == -4.25


def test_an_added_column_is_written_and_described():
    table = tables.PARTICIPANTS.extended(tables.Column("joined", "time", "When they joined"))
    joined = datetime(2030, 1, 2, 12, tzinfo=timezone(timedelta(hours=2)))
    assert table.encode([{"participant": "p", "joined": joined}]) == b"p,,2030-01-02T10:00:00Z\r\n"
    assert tables.dictionary([table]).endswith(b"participants.csv,joined,time,When they joined\r\n")
