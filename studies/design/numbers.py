"""Numbers and ranges, as people type them."""

import math
import re
import unicodedata

_SIGNS = str.maketrans("−–—‐٫٬。’", "----.,.'")
_RANGES = (
    r"(?:from |between )?(?P<low>.+?) ?(?:to|and|\.\.|-) ?(?P<high>.+)",
    r"(?:>=|≥|at least|from) ?(?P<low>.+)",
    r"(?P<low>.+?) ?(?:\+|(?:or|and) (?:more|over|above|older|up))",
    r"(?:<=|≤|at most|up to) ?(?P<high>.+)",
    r"(?P<high>.+?) (?:or|and) (?:less|fewer|under|below|younger)",
    r"(?:>|over|above|more than) ?(?P<above>.+)",
    r"(?:<|under|below|less than) ?(?P<below>.+)",
)
MOST_DIGITS = 15


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_SIGNS).lower().split())


def read_number(text: str, decimal_mark: str = ".") -> float:
    """In any script's digits, with either decimal mark and any thousands separator. Raises `ValueError`.

    The language's `decimal_mark` only decides what "1,000" and "1.000" mean.
    """
    for mark in (decimal_mark, *".,"):
        parts = (
            rf"([-+]?) ?(\d*|(?!0)\d{{1,3}}(?P<gap>[ '.,])(?<![{mark}])\d{{3}}(?:(?P=gap)\d{{3}})*)(?:[{mark}](\d*))?"
        )
        if found := re.fullmatch(parts, _plain(text)):
            sign, whole, _, decimals = found.groups("")
            whole = re.sub(r"\D", "", whole)
            if 0 < len(whole + decimals) <= MOST_DIGITS:
                value = float(f"{sign}{whole}.{decimals}")
                return int(value) if value.is_integer() else value
    raise ValueError(text)


def read_range(text: str) -> tuple[float, float]:
    """The lowest and highest number in "7", "18 to 65", "18+", "under 12" and the like. Raises `ValueError`."""
    for pattern in (r"(?P<only>.+)", *_RANGES):
        found = re.fullmatch(pattern, _plain(text))
        try:
            ends = {name: read_number(part) for name, part in found.groupdict().items()} if found else {}
        except ValueError:
            continue
        low = ends.get("only", ends.get("low", math.nextafter(ends.get("above", -math.inf), math.inf)))
        high = ends.get("only", ends.get("high", math.nextafter(ends.get("below", math.inf), -math.inf)))
        if ends and low <= high:
            return low, high
    raise ValueError(text)
