"""One CSV file as a spreadsheet may have saved it: any delimiter, either decimal mark, empty rows, a title."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import islice

from ink import limits
from ink.checks import check_text
from ink.errors import InputError

_FORMULA = re.compile(r"['\t\r\n]|\s*[=+\-@＝＋－＠]")
_AMBIGUOUS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_IN_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([\s'’.,])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")


def escape(text: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would run as a formula, or that starts with one."""
    return "'" + text if _FORMULA.match(text) else text


def unescape(text: str) -> str:
    return text.removeprefix("'")


class CsvReader:
    """Iterating advances to the next row. The methods read that row's cells, and their errors name the cell."""

    def __init__(self, name: str, lines: Iterator[str], required: Collection[str]) -> None:
        self.name, self.lines = name, lines
        self.line = 0
        self.cells: list[str] = []
        self.decimal_marks: set[str] = set()
        self.ambiguous: dict[str, InputError] = {}
        missing = set(required)
        for self.line, text in enumerate(islice(lines, 20), 1):  # a title or `sep=;` may come first
            for self.delimiter in ",;\t|":
                header = ["_".join(cell.strip().strip('"').lower().split()) for cell in text.split(self.delimiter)]
                missing = min(missing, set(required) - set(header), key=len)
                if not missing:
                    self._use_header(text, required)
                    return
        raise InputError(f"{name}, line 1: no column called {' or '.join(sorted(missing))}")

    def _use_header(self, text: str, required: Collection[str]) -> None:
        cells = next(csv.reader([text], delimiter=self.delimiter, skipinitialspace=True))
        self.header = ["_".join(cell.lower().split()) for cell in cells]
        self.columns = {column: index for index, column in enumerate(self.header)}
        for column in required:
            if self.header.count(column) != 1:
                raise self.error_at(column, "there must be exactly one column of this name")

    def __iter__(self) -> Iterator[None]:
        last, width = "", len(self.header)

        def counted() -> Iterator[str]:
            nonlocal last
            for last in self.lines:
                self.line += 1
                yield last

        try:
            for cells in csv.reader(counted(), delimiter=self.delimiter, skipinitialspace=True, strict=True):
                self.cells = cells
                if not "".join(self.cells).strip():
                    continue
                if len(self.cells) < width and not last.endswith("\n"):
                    raise self.error_at(self.header[len(self.cells) - 1], "the file is cut off")
                if "".join(self.cells[width:]).strip():
                    raise InputError(f"{self.location}: {len(self.cells)} cells under {width} column names")
                yield
        except csv.Error as error:
            raise InputError(f"{self.location}: cut off, or not valid CSV ({error})") from None
        self._check_ambiguous()

    @property
    def location(self) -> str:
        return f"{self.name}, line {self.line}"

    def error_at(self, column: str, cause: str) -> InputError:
        return InputError(f"{self.location}, {column}: {cause}")

    def cell(self, column: str) -> str:
        try:
            return self.cells[self.columns[column]].strip()
        except LookupError:
            return ""

    def text(self, column: str) -> str:
        return check_text(unescape(self.cell(column)), f"{self.location}, {column}")

    def number(self, column: str, limit: float = limits.COORDINATE) -> float:
        text = self.cell(column)
        try:
            plain = text.isdigit() or (self.delimiter == "," and text.isascii() and "," not in text and " " not in text)
            value = float(text if plain else self._with_decimal_point(column, text))
        except ValueError:
            raise self.error_at(column, f'"{text[:40]}" is not a number' if text else "empty") from None
        if not abs(value) <= limit:
            raise self.error_at(column, "not a finite number within the limits")
        return value

    def _with_decimal_point(self, column: str, text: str) -> str:
        """Reads 1.234 or 1,234 as a decimal. `_check_ambiguous` later checks that the file's other numbers agree."""
        if _AMBIGUOUS.fullmatch(text):
            if text[-4] not in self.ambiguous:
                cause = f'"{text}" could have decimals or thousands. Save it with no thousands separator'
                self.ambiguous[text[-4]] = self.error_at(column, cause)
        else:
            if grouped := _IN_THOUSANDS.fullmatch(text):
                text = text.replace(grouped[1], "")
            self.decimal_marks.update(mark for mark in ".," if mark in text)
        return text.replace(",", ".")

    def _check_ambiguous(self) -> None:
        usual = self.decimal_marks or {"," if self.delimiter == ";" else "."}
        for mark in self.ambiguous.keys() - usual:
            raise self.ambiguous[mark]

    def optional_number(self, column: str, limit: float = limits.COORDINATE) -> float | None:
        return None if self.cell(column) in ("", "NA") else self.number(column, limit)  # R writes NA

    def choice(self, column: str, choices: Collection[str]) -> str:
        text = self.cell(column).lower()
        if text not in choices:
            raise self.error_at(column, f'"{text[:40]}" is not one of {", ".join(filter(None, choices))}')
        return text
