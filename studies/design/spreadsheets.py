"""The cells of a table as a spreadsheet saved it: .xlsx, or UTF-8 CSV with any locale's separator."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from typing import Any

from ink import limits
from ink.errors import InputError
from ink.text import read_text

ROWS_BEFORE_HEADER = 20
_ONE_COLUMN = "\x1f"  # a separator that never occurs: where the usual one is ";", commas in a cell are not quoted

Row = tuple[int, list[str]]
"""Its number as the spreadsheet shows it, and its cells."""


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: list[Row]
    """Those that are not empty."""


def column_name(cell: str) -> str:
    return "_".join(cell.lower().replace("-", " ").split())


def read_sheet(name: str, data: bytes, wanted: Collection[str]) -> Sheet:
    """The header is the first row that names one of the `wanted` columns."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name}: an old .xls file, or one with a password. Save it as a plain .xlsx or as CSV")
    sheet = _read_workbook(name, data, wanted) if data.startswith(b"PK\x03") else _read_csv(name, data, wanted)
    if sheet is None:
        raise InputError(f"{name}, row 1: no column is called {' or '.join(wanted)}. The first row names the columns")
    return sheet


def _sheet(name: str, rows: Iterator[list[str]], wanted: Collection[str]) -> Sheet | None:
    numbered = enumerate(rows, 1)
    for _, header in islice(numbered, ROWS_BEFORE_HEADER):
        if any(column_name(cell) in wanted for cell in header):
            body = list(islice((row for row in numbered if "".join(row[1]).strip()), limits.PROMPTS_PER_LIST + 1))
            if len(body) > limits.PROMPTS_PER_LIST:
                raise InputError(f"{name}: more rows than the limit of {limits.PROMPTS_PER_LIST:,}")
            return Sheet([cell.strip() for cell in header], body)
    return None


def _read_csv(name: str, data: bytes, wanted: Collection[str]) -> Sheet | None:
    try:
        text = read_text(name, io.BytesIO(data))
    except InputError as error:
        raise InputError(f"{error}, or as .xlsx") from None
    text = re.sub(r'\A"?sep=.?"?[,;]*\n', "", text)  # Excel does not count this line as a row
    return _sheet(name, _csv_rows(name, text, _separator(text, wanted)), wanted)


def _separator(text: str, wanted: Collection[str]) -> str:
    for line in text[:100_000].splitlines()[:ROWS_BEFORE_HEADER]:
        headers = {mark: line.replace('"', "").split(mark) for mark in (_ONE_COLUMN, *",;\t|")}
        fitting = [mark for mark, cells in headers.items() if any(column_name(cell) in wanted for cell in cells)]
        if fitting:
            return max(fitting, key=lambda mark: len(headers[mark]))
    return ","


def _csv_rows(name: str, text: str, separator: str) -> Iterator[list[str]]:
    number = 1
    try:
        for cells in csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True):
            yield cells
            number += 1
    except csv.Error as error:
        cause = "a cell is too long" if "field limit" in str(error) else "a quotation mark is stray, or never closed"
        raise InputError(f"{name}, row {number}: {cause}") from None


def _read_workbook(name: str, data: bytes, wanted: Collection[str]) -> Sheet | None:
    """Its first visible sheet that has such a table."""
    import openpyxl

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > limits.UNPACKED_UPLOAD_BYTES:
            raise InputError(f"{name}: unpacks to more than the limit of {limits.UNPACKED_UPLOAD_BYTES >> 20} MiB")
        with (
            warnings.catch_warnings(action="ignore"),  # about styles and other parts that are not read
            closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book,
        ):
            for page in book.worksheets:
                page.reset_dimensions()  # some programs state them wrongly
                rows = map(_texts, page.iter_rows(values_only=True))
                if page.sheet_state == "visible" and (sheet := _sheet(name, rows, wanted)):
                    return sheet
    except InputError:
        raise
    except Exception:  # a damaged workbook can raise nearly anything
        raise InputError(f"{name}: damaged, or not an Excel workbook. Save it again as .xlsx or as CSV") from None
    return None


def _texts(values: Iterable[Any]) -> list[str]:
    cells = list(values)
    while cells and cells[-1] is None:
        cells.pop()
    return list(map(_text, cells))


def _text(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float():
            return f"{value:.15g}"
        case datetime() if value.time() == time():
            return value.date().isoformat()
    return str(value).replace("_x000D_", "")
