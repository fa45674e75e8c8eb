"""Placeholders in a redirect, in any of the spellings that recruiters' manuals use."""

import re
from collections.abc import Mapping
from urllib.parse import quote

_OPEN, _CLOSE, _NAME, _HEX = r"(?:\{|%7B)", r"(?:\}|%7D)", r"[a-z_][\w-]*", "[0-9a-f]{2}"
PLACEHOLDER = re.compile(
    rf"""
      \$?{_OPEN}{{1,2}} (?:%25|%|e://Field/)? ({_NAME}) (?:%25|%)? {_CLOSE}{{1,2}}
    | % (?!{_HEX}(?:%|[\w-]*%{_HEX})) ({_NAME}) %   # but not the escapes in caf%C3%A9
    | \[% ({_NAME}) %\]
    | (?<==) \[ ({_NAME}) \]
    | (?<==) (XXXX) (?=&|$)
    | \$?\{{+ ([^{{}}&]*) \}}+                      # one that nothing can fill, such as a Qualtrics answer
    """,
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)


def placeholders(url: str) -> dict[str, str]:
    """Each as it is written, with the name in it in lower case."""
    return {match[0]: _name(match) for match in PLACEHOLDER.finditer(url)}


def fill(url: str, values: Mapping[str, str]) -> str:
    """A value stays one value: it adds no parameter and leads to no other path. Case does not matter in names."""
    known = {name.lower(): quote(value, safe="") if value.strip(".") else "" for name, value in values.items()}
    return PLACEHOLDER.sub(lambda match: known.get(_name(match), match[0]), url)


def _name(match: re.Match[str]) -> str:
    return match[match.lastindex or 0].lower()
