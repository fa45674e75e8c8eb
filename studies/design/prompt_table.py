"""Reads a table's rows as prompts, and names the row and cause of every fault."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from ink import limits
from ink.checks import check_count, check_label, check_text
from ink.errors import InputError
from studies.design.media import Library
from studies.design.spreadsheets import Sheet, column_name
from studies.models import Media, Prompt

CUES = ("text", "image", "sound", "label")
"""A row needs at least one of these."""
COLUMNS = ("id", *CUES, "condition", "view_seconds", "draw_seconds")
_EXCEL_ERROR = re.compile(r"#(N/A|NV|(REF|VALUE|DIV/0|NUM|NULL|SPILL|BEZUG|WERT|¡REF|¡VALOR)!|NAME\?)")


class PromptTable:
    """Raises `InputError` for a fault in the header. Those in rows are collected, so that all can be mended at once."""

    def __init__(self, name: str, sheet: Sheet, library: Library) -> None:
        self.prompts: list[Prompt] = []
        self.faults: list[str] = []
        self.conditions: dict[str, str] = {}
        """By the name in lower case, as it is first spelt."""
        self._columns = _columns(name, sheet)
        self.extra_columns = [column for column in self._columns.values() if column not in COLUMNS]
        self._rows_by_id: dict[tuple[str, str], int] = {}
        self._repeats: Counter[str] = Counter()
        self._readers: dict[str, Callable[[str, str], Any]] = {
            "id": check_text,
            "image": partial(_file, library, "image"),
            "sound": partial(_file, library, "audio"),
            "label": check_label,
            "condition": check_text,
            "view_seconds": _seconds,
            "draw_seconds": _drawing_seconds,
        }
        if not sheet.rows:
            raise InputError(f"{name}: there are no rows under the column names")
        for number, cells in sheet.rows:
            self._add(number, [cell.replace("\r\n", "\n").strip() for cell in cells])

    def _add(self, number: int, cells: list[str]) -> None:
        typed = {column: cells[index] for index, column in self._columns.items() if index < len(cells) and cells[index]}
        if stray := [cell for index, cell in enumerate(cells) if cell and index not in self._columns]:
            cause = "Name the column or, if a separator has split a text, put the text in quotation marks"
            self.faults.append(f"Row {number}: {stray[0][:40]!r} is in a column with no name. {cause}")
        elif not any(map(typed.get, CUES)):
            self.faults.append(f"Row {number}: it has no text, image, sound or label")
        elif (values := self._values(number, typed)) is not None:
            condition = values.get("condition", "")
            prompt = Prompt(
                row=number,
                key=values.get("id") or self._key(typed),
                text=values.get("text", "" if "image" in values or "sound" in values else typed.get("label", "")),
                label=values.get("label") or "",
                condition=condition and self.conditions.setdefault(condition.lower(), condition),
                extra={column: values[column] for column in self.extra_columns if column in values},
                **{column: values.get(column) for column in ("image", "sound", "view_seconds", "draw_seconds")},
            )
            first = self._rows_by_id.setdefault((prompt.key, prompt.condition), number)
            if first != number:
                self.faults.append(f'Row {number}, id: "{prompt.key}" is repeated from row {first}')
            self.prompts.append(prompt)

    def _values(self, number: int, typed: dict[str, str]) -> dict[str, Any] | None:
        values = {}
        for column, cell in typed.items():
            place = f"Row {number}, {column}"
            try:
                if column in COLUMNS and _EXCEL_ERROR.fullmatch(cell):
                    raise InputError(f"{place}: its formula gives the error {cell}")
                values[column] = self._readers.get(column, _paragraph)(cell, place)
            except InputError as error:
                self.faults.append(str(error))
        return values if len(values) == len(typed) else None

    def _key(self, typed: dict[str, str]) -> str:
        """Made from what the row shows, so that its drawings still count when rows are added or sorted."""
        key = "p" + hashlib.sha256(repr([typed.get(column, "") for column in CUES]).encode()).hexdigest()[:10]
        self._repeats[alike := key + typed.get("condition", "").lower()] += 1
        return key if self._repeats[alike] == 1 else f"{key}-{self._repeats[alike]}"


def _columns(name: str, sheet: Sheet) -> dict[int, str]:
    """By their place. An unnamed first column is the row numbers that pandas and R write."""
    names = {index: check_text(cell, f"{name}, a column's name") for index, cell in enumerate(sheet.header) if cell}
    check_count(len(names), limits.COLUMNS_PER_LIST, "columns", name)
    for column, count in Counter(map(column_name, names.values())).items():
        if count > 1:
            raise InputError(f"{name}: {count} columns are called {column}")
    columns = {index: column_name(cell) if column_name(cell) in COLUMNS else cell for index, cell in names.items()}
    if 0 not in columns and any(cells[0].strip() for _, cells in sheet.rows):
        return {0: "unnamed column"} | columns
    return columns


def _paragraph(cell: str, place: str) -> str:
    return check_text(cell, place, limits.PROMPT_LENGTH)


def _file(library: Library, kind: str, cell: str, place: str) -> Media:
    path = _paragraph(cell, place)
    try:
        return library.find(path, kind)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _seconds(cell: str, place: str) -> float | None:
    if cell == "NA":  # as R writes an empty cell
        return None
    cell = _paragraph(cell, place)
    number = re.fullmatch(r"(\d*[.,٫]?\d+) ?(s|sec|seconds?)?", unicodedata.normalize("NFKC", cell))
    if not number:
        raise InputError(f'{place}: "{cell[:40]}" is not a number of seconds')
    if re.fullmatch(r"[1-3][.,]\d{3}", number[1]):
        raise InputError(f'{place}: "{cell}" could have decimals or thousands. Write it as 1.5 or 1500')
    seconds = float(re.sub("[,٫]", ".", number[1]))
    if seconds > limits.TRIAL_SECONDS:
        raise InputError(f"{place}: {seconds:g} seconds, and the limit is {limits.TRIAL_SECONDS:,}")
    return seconds


def _drawing_seconds(cell: str, place: str) -> float | None:
    seconds = _seconds(cell, place)
    if seconds is not None and seconds < 1:
        raise InputError(f"{place}: drawing takes at least 1 second. Leave the cell empty for the study's own time")
    return seconds
