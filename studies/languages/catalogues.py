"""The shipped translations. They are read as they are written, so nothing needs compiling."""

import csv
from functools import cache
from pathlib import Path

import polib

from studies.languages import codes

FOLDER = Path(__file__).parent / "locale"
TRANSLATED = tuple(codes.base(code) for code in codes.SHIPPED if code != "en")


def texts(code: str) -> dict[str, str]:
    """By their English. The singular and the plural of a sentence are two entries."""
    return _texts(codes.base(code)) if codes.base(code) in TRANSLATED else {}


@cache
def _texts(language: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for entry in polib.pofile(str(FOLDER / f"{language}.po")).translated_entries():
        forms = list(entry.msgstr_plural.values()) or [entry.msgstr]
        found |= {entry.msgid: forms[0], entry.msgid_plural or entry.msgid: forms[-1]}
    return found


def names(code: str) -> dict[str, str]:
    """The display names of categories, and of the presets' groups."""
    return _names(codes.base(code)) if codes.base(code) in TRANSLATED else {}


@cache
def _names(language: str) -> dict[str, str]:
    with (FOLDER / "names.csv").open(encoding="utf-8", newline="") as file:
        return {row["en"]: row[language] for row in csv.DictReader(line for line in file if line[0] != "#")}
