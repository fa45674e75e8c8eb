"""Category names: one spelling for each, however it was typed."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from ink.synonyms import other_words

HYPHENATED = {"t shirt": "t-shirt", "teddy bear": "teddy-bear"}  # as the shipped model spells them


@lru_cache(maxsize=4096)
def normalise(name: str) -> str:
    """Lower case, with single spaces for underscores and other blanks."""
    name = unicodedata.normalize("NFKC", re.sub("[\ufeff\u200b]", "", name))
    name = unicodedata.normalize("NFKC", name.lower())
    name = " ".join(name.replace("_", " ").split())
    return HYPHENATED.get(name, name)


def parse_list(text: str) -> list[str]:
    """The distinct names in a typed or pasted list, in order. Lines, commas, semicolons and tabs separate them."""
    items = (normalise(item).strip("[]\"'“”‘’ ").rstrip(".") for item in re.split(r"[\r\n,;\t，、]", text))
    names = (normalise(re.sub(r"^([-*•]|\d+[.)]) ", "", item)) for item in items)
    return list(dict.fromkeys(filter(None, names)))


def meant_by(word: str, known: Iterable[str]) -> list[str]:
    """The known names of which a word is the plural or a synonym, the closest first."""
    word = normalise(word).replace("-", " ")
    words = {name: [other.replace("-", " ") for other in other_words(name)] for name in known}
    return sorted((name for name in words if word in words[name]), key=lambda name: (words[name].index(word), name))


def nearest(name: str, known: Iterable[str]) -> list[str]:
    """Up to three known names that may have been meant, best first."""
    name, known = normalise(name), sorted(known)
    if meant := meant_by(name, known):
        return meant[:3]
    spelt_alike = difflib.get_close_matches(name, known, cutoff=0.7)
    share_a_word = [other for other in known if set(name.split()) & set(other.split())]
    return list(dict.fromkeys(spelt_alike + share_a_word))[:3] or difflib.get_close_matches(name, known)


def misspelt(names: Iterable[str], known: Collection[str]) -> list[str]:
    """Those of some unknown names that are spelt nearly like a known one."""
    return [name for name in names if difflib.get_close_matches(name, known, cutoff=0.8)]


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The name in quotes, followed by the nearest known names if there are any."""
    guesses = " or ".join(f'"{guess}"' for guess in nearest(name, known))
    return f'"{name}" (did you mean {guesses}?)' if guesses else f'"{name}"'


def list_unknown(names: Sequence[str], known: Collection[str], most: int = 10) -> str:
    """The first few names for a message, each with the nearest known ones, and a count of the rest."""
    listed = ", ".join(did_you_mean(name, known) for name in names[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed
