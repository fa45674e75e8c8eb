"""The readable tables that go into a graph. Lines that start with # are comments."""

import csv
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from ink.errors import InputError
from ink.names import normalise

NAMES = Path(__file__).with_name("names.csv")


class PhotoNames:
    """Which category a name in a photo annotation stands for. Rows of later tables replace those of earlier ones."""

    def __init__(self, extra: Sequence[Path] = ()) -> None:
        rows = (row for path in (NAMES, *extra) for _, row in _rows(path, ("name", "category")))
        self.table = {normalise(row["name"]): normalise(row["category"]) for row in rows}

    def category(self, name: str, known: Container[str] = ()) -> str:
        """The table's answer for the name or its singular, else the form that is `known`. Empty: the name is dropped."""
        name = normalise(name)
        forms = [name.removesuffix("s"), name.removesuffix("es"), name.removesuffix("ies") + "y"]
        singulars = forms if name.endswith("s") and not name.endswith("ss") else []
        for form in (name, *singulars):
            if form in self.table:
                return self.table[form]
        return next((form for form in (*singulars, name) if form in known), name)


def _rows(path: Path, columns: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row that is not blank, with its place for messages."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. In Excel, save it as CSV UTF-8.") from error
    kept = [(number, line) for number, line in enumerate(lines, 1) if line.strip(' ,;"')[:1] not in "#"]
    delimiter = ";" if kept and ";" in kept[0][1] else ","
    header, *rows = list(csv.reader((line for _, line in kept), delimiter=delimiter)) or [[]]
    header = [name.strip().lower() for name in header]
    if not set(columns) <= set(header):
        raise InputError(f"{path}: the first row must name the columns {', '.join(columns)}.")
    for (number, _), row in zip(kept[1:], rows, strict=False):
        yield f"{path}, line {number}", dict.fromkeys(columns, "") | dict(zip(header, row, strict=False))
