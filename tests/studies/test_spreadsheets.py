import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ink.errors import InputError
from studies.design.prompt_table import CUES
from studies.design.spreadsheets import read_sheet


def cells(data):
    sheet = read_sheet("list", data, CUES)
    return [sheet.header, *(row for _, row in sheet.rows)]


def saved(rows, separator, encoding):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue().encode(encoding)


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman", "utf-16"])
def test_a_csv_that_is_not_utf8_is_refused_with_how_to_save_it(encoding):
    with pytest.raises(InputError, match=r"line \d: not UTF-8.*CSV UTF-8.*xlsx"):
        cells(saved([["id", "text"], ["1", "Bär"]], ";", encoding))


@given(
    st.lists(st.text('aß猫,;"\n\t =', min_size=1).map(lambda text: f"x{text}"), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig"]),
    st.booleans(),
)
def test_any_text_survives_in_one_column_or_several(texts, separator, encoding, alone):
    rows = [[text] if alone else [text, "note"] for text in ("text", *texts)]
    assert cells(saved(rows, separator, encoding)) == rows


def test_rows_are_numbered_as_excel_shows_them():
    sheet = read_sheet("list", b'sep=;\r\nMy list;\r\ntext;id\r\n"two\nlines";1\r\n;\r\nlast;2\r\n', CUES)
    assert [number for number, _ in sheet.rows] == [3, 5]


def test_a_workbook_gives_its_cells_as_they_look():
    book = openpyxl.Workbook()
    book.active.append(["Notes on the list"])
    page = book.create_sheet()
    for row in (["id", "text", "draw_seconds"], [7.0, "Katze", 1.1 + 2.2], [], ["007", "Hund"]):
        page.append(row)
    book.save(file := io.BytesIO())
    assert read_sheet("list", file.getvalue(), CUES).rows == [(2, ["7", "Katze", "3.3"]), (4, ["007", "Hund"])]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "no column is called text"),
        (b"caption\nA cat\n", "no column is called text"),
        (b'text,id\nfine,1\n"open,2\nmore,3\n', "row 3: a quotation mark"),
        (b"\xd0\xcf\x11\xe0....", "old .xls"),
        (b"PK\x03\x04 cut off", "damaged"),
        (b"text\n" + b"a\n" * 10_001, "limit of 10,000"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_read_gets_its_cause(data, message):
    with pytest.raises(InputError, match=message):
        cells(data)
