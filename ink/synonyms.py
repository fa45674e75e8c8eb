"""The other words for a category, from `synonyms.csv`. They serve searches, and never change a label."""

import csv
import re
from functools import cache, lru_cache
from pathlib import Path

TABLE = Path(__file__).with_suffix(".csv")


@cache
def table() -> dict[str, list[str]]:
    lines = (line for line in TABLE.read_text("utf-8").splitlines() if not line.startswith("#"))
    return {row["category"]: row["other names"].split("; ") for row in csv.DictReader(lines)}


@lru_cache(maxsize=4096)
def other_words(category: str) -> tuple[str, ...]:
    """Its plural, its synonyms, and their plurals."""
    synonyms = table().get(category, [])
    words = [*_plurals(category), *synonyms, *(plural for word in synonyms for plural in _plurals(word))]
    return tuple(dict.fromkeys(words))


def _plurals(word: str) -> list[str]:
    """By the rules of English. Where they leave a choice, both: one that nobody types does no harm."""
    if re.search("(ss|us|x|z|ch|sh)$", word):
        return [f"{word}es"]
    if re.search("[^aeiou]y$", word):
        return [f"{word[:-1]}ies"]
    if re.search("[aeil]fe?$", word):
        return [re.sub("fe?$", "ves", word), f"{word}s"]
    if word.endswith("o"):
        return [f"{word}s", f"{word}es"]
    return [f"{word}s"] if re.search("[a-rt-z]$", word) else []
