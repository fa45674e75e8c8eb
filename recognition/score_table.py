"""Reads a CSV table of a classifier's probabilities: a row for each guess, or a column for each category."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ink.errors import InputError
from ink.formats.csv_file import CsvReader, unescape
from ink.names import normalise
from ink.text import read_lines

KEYS = ("scene_id", "object")
LABELS, PROBABILITIES = ("label", "category", "class"), ("probability", "prob", "p", "score", "confidence")
NOT_CATEGORIES = re.compile(
    r"|x|unnamed:_\d+|\.\.\.\d+|index|strokes|rank|participant|scene_type|split|fold|truth|target"
    r"|(true|predicted)(_\w+)?|pred|prediction|\.pred_class"
)
"""Row numbers as pandas and R name them, and what people keep beside their scores."""
PREFIX = re.compile(r"^(\.pred|probability|proba?|p|score)[_.]")
BLANK = ("", "na", "nan", "#n/a")


@dataclass
class Row:
    """One object's probabilities. A category that it does not list gets a share of what is left."""

    location: str
    probabilities: dict[str, float] = field(default_factory=dict)
    strokes: str = ""
    """The object's stroke numbers, where the table gives them."""

    def add(self, category: str, probability: float, location: str) -> None:
        if not category:
            raise InputError(f"{location}: the category has no name")
        if category in self.probabilities:
            raise InputError(f'{location}: "{category}" is repeated for the object that starts at {self.location}')
        if not 0 <= probability <= 1 + 1e-6:
            mend = "Apply softmax to logits and log probabilities, and divide percentages by 100"
            raise InputError(f'{location}: {probability:g} for "{category}" is not a probability from 0 to 1. {mend}')
        self.probabilities[category] = probability

    def check(self) -> None:
        values = [value for value in self.probabilities.values() if value]
        if not values:
            raise InputError(f"{self.location}: the object has no probability above 0")
        rounded = sum(value == round(value, 2) for value in values)
        if sum(values) > 1.02 + 0.005 * rounded:
            total = f"the object's probabilities add up to {sum(values):.3g}"
            raise InputError(f"{self.location}: {total}. Divide them by their sum, or use softmax and not a sigmoid")


def read_table(path: Path) -> tuple[dict[tuple[str, int], Row], bool]:
    """The rows by scene and object, and whether the table has a column for each category."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".npy", ".npz", ".parquet"):
        raise InputError(f"{path}: scores are read from CSV. Save the table as CSV")
    rows: dict[tuple[str, int], Row] = {}
    with path.open("rb") as file:
        table = CsvReader(str(path), read_lines(str(path), file), KEYS)
        label, probability = (next((c for c in names if c in table.columns), "") for names in (LABELS, PROBABILITIES))
        others = [c for c in table.header if c not in KEYS + LABELS + PROBABILITIES and not NOT_CATEGORIES.fullmatch(c)]
        wide = not (label and probability and ("rank" in table.columns or len(others) < 3))
        categories = _categories(table, others) if wide else {}
        for _ in table:
            key = table.text("scene_id"), _object_number(table)
            if wide and key in rows:
                raise InputError(
                    f'{table.location}: object {key[1]} of "{key[0]}" is repeated from {rows[key].location}'
                )
            row = rows.setdefault(key, Row(table.location, strokes=table.cell("strokes")))
            if not wide:
                row.add(normalise(table.text(label)), _number(table, probability), table.location)
            for column, category in categories.items():
                if table.cell(column).lower() not in BLANK:
                    row.add(category, _number(table, column), table.location)
    if not rows:
        raise InputError(
            f"{path}: holds no scores. `sketchweb classify` writes rows for labelled objects with --relabel"
        )
    return rows, wide


def _categories(table: CsvReader, columns: list[str]) -> dict[str, str]:
    """The category of each column. R writes a dot for a space or a hyphen."""
    if len(columns) < 2:
        raise InputError(f"{table.location}: needs the columns label and probability, or a column for each category")
    if all(re.fullmatch(r"[a-z]*[_.]?\d+", column) for column in columns):
        raise table.error_at(columns[0], "the columns are numbered. Name each after its category")
    bare = [PREFIX.sub("", column) for column in columns] if all(map(PREFIX.match, columns)) else columns
    names = [normalise(unescape(column).replace(".", " ")) for column in bare]
    [(commonest, count)] = Counter(names).most_common(1)
    if count > 1:
        raise table.error_at(commonest, "there must be exactly one column for this category")
    return dict(zip(columns, names, strict=True))


def _object_number(table: CsvReader) -> int:
    number = table.number("object")
    if number < 0 or not number.is_integer():
        raise table.error_at("object", f"{number:g} is not a whole number from 0")
    return int(number)


def _number(table: CsvReader, column: str) -> float:
    if percentage := re.fullmatch(r"(\d+(?:[.,]\d+)?)\s*%", table.cell(column)):  # a cell's format in a spreadsheet
        return float(percentage[1].replace(",", ".")) / 100
    return table.number(column, math.inf)
