"""Reads names.csv, places.csv and the tables that extend them. Lines that start with # are comments."""

import csv
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from ink.errors import InputError
from ink.names import normalise, parse_list
from ink.text import read_text

NAMES = Path(__file__).with_name("names.csv")
PLACES = Path(__file__).with_name("places.csv")
HOW_OFTEN = {"sometimes": 0.06, "often": 0.22, "usually": 0.5}


class PhotoNames:
    """Which category a name in a photo annotation stands for. Rows of later tables replace those of earlier ones."""

    def __init__(self, extra: Sequence[Path] = ()) -> None:
        rows = (row for path in (NAMES, *extra) for row in _rows(path, ("name", "category")))
        self.table = {normalise(row["name"]): normalise(row["category"]) for row in rows}

    def category(self, name: str, known: Container[str] = ()) -> str:
        """The table's category for the name or its singular, else the form that is `known`. Empty means ignore it."""
        name = normalise(name)
        forms = [name.removesuffix("s"), name.removesuffix("es"), name.removesuffix("ies") + "y"]
        singulars = forms if name.endswith("s") and not name.endswith("ss") else []
        for form in (name, *singulars):
            if form in self.table:
                return self.table[form]
        return next((form for form in (*singulars, name) if form in known), name)


def read_places(extra: Sequence[Path] = ()) -> dict[str, dict[str, float]]:
    """For each kind of place, how often its pictures hold each category. Later rows replace earlier ones."""
    rows = (row for path in (PLACES, *extra) for row in _rows(path, ("place", *HOW_OFTEN)))
    places = {
        row["place"].strip(): {name: share for word, share in HOW_OFTEN.items() for name in parse_list(row[word])}
        for row in rows
    }
    return {place: shares for place, shares in places.items() if shares}


def _rows(path: Path, columns: Sequence[str]) -> Iterator[dict[str, str]]:
    with path.open("rb") as file:
        lines = [line for line in read_text(str(path), file).splitlines() if line.strip(' ,;"')[:1] not in "#"]
    header, *rows = csv.reader(lines or [""], delimiter=";" if lines and ";" in lines[0] else ",")
    header = [name.strip().lower() for name in header]
    if not set(columns) <= set(header):
        raise InputError(f"{path}: the first row must name the columns {', '.join(columns)}")
    return (dict.fromkeys(columns, "") | dict(zip(header, row, strict=False)) for row in rows)
