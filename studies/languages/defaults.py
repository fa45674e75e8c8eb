"""The presets' own texts follow a study's language. What a researcher wrote or changed stays as it is."""

import csv
from functools import cache
from typing import Any

from studies.design.presets import PRESETS, SAMPLES
from studies.languages import catalogues

LONG_TEXTS = ("instructions", "consent")


def _words(question: dict[str, Any]) -> tuple[str, ...]:
    return (question["text"], *question["choices"])


def paragraphs() -> set[str]:
    return {part for preset in PRESETS.values() for name in LONG_TEXTS for part in preset[name].split("\n\n") if part}


def questions() -> set[tuple[str, ...]]:
    return {_words(question) for preset in PRESETS.values() for question in preset["questions"]}


@cache
def sample_prompts() -> frozenset[str]:
    tables = (csv.DictReader(path.read_text("utf-8").splitlines()) for path in SAMPLES.glob("*/*.csv"))
    return frozenset(row["text"] for table in tables for row in table if row.get("text"))


def _changes(english: tuple[str, ...], code: str) -> dict[tuple[str, ...], tuple[str, ...]]:
    """From these words in any shipped language, to the same in that of `code`."""

    def said_in(language: str) -> tuple[str, ...]:
        return tuple(catalogues.texts(language).get(text, text) for text in english)

    return {said_in(language): said_in(code) for language in ("en", *catalogues.TRANSLATED)}


def translated(settings: dict[str, Any]) -> dict[str, Any]:
    """A protocol's settings, with each paragraph and question that is still a preset's in the protocol's language."""
    code, settings = settings.get("language", "en"), dict(settings)
    new = {old: new for words in (*zip(paragraphs()), *questions()) for old, new in _changes(words, code).items()}
    for name in settings.keys() & LONG_TEXTS:
        settings[name] = "\n\n".join(new.get((part,), (part,))[0] for part in settings[name].split("\n\n"))
    if "questions" in settings:
        settings["questions"] = [_reworded(each, new.get(_words(each), _words(each))) for each in settings["questions"]]
    return settings


def _reworded(question: dict[str, Any], words: tuple[str, ...]) -> dict[str, Any]:
    """Its right answers name its choices, so they change with them."""
    new = dict(zip(_words(question), words, strict=True))

    def swap(value: Any) -> Any:
        if isinstance(value, list):
            return [swap(item) for item in value]
        return new.get(value, value) if isinstance(value, str) else value

    return {key: swap(value) for key, value in question.items()}
