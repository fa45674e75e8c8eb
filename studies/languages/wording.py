"""A text as a researcher sees and types it, with `{name}` and no markup, and as gettext has it."""

import html
import re

from ink.errors import InputError

PLACEHOLDER = re.compile(r"%\((\w+)\)[sd]")
_MARKED_UP = re.compile(rf"<\w+>{PLACEHOLDER.pattern}</\w+>")
_TYPED_PLACEHOLDER = re.compile(r"[{｛]\s*(\w+)\s*[}｝]")
_HARMLESS = str.maketrans({'"': "”", "<": "‹", ">": "›"})
COUNTS = {"count", "minutes", "seconds"}


def readable(message: str) -> str:
    return PLACEHOLDER.sub(r"{\1}", re.sub("</?[a-z]+>", "", message)).replace("%%", "%")


def check(typed: str, english: str, *, singular: bool = False) -> str:
    """The text to store. A singular may spell its number out."""
    text = _TYPED_PLACEHOLDER.sub(r"{\1}", " ".join(typed.split()))
    text = re.sub(r'(?<![^\s(])"', "“", text).replace('"', "”")
    if "<" in text or ">" in text or html.unescape(text) != text:
        raise InputError("Write plain text, without <, > or HTML codes such as &amp;")
    wanted, given = set(PLACEHOLDER.findall(english)), set(_TYPED_PLACEHOLDER.findall(text))
    if unknown := given - wanted:
        known = f"It can have {_listed(wanted)}" if wanted else "It has no placeholders"
        raise InputError(f"This text cannot fill {_listed(unknown)}. {known}")
    if text and (missing := wanted - given - (COUNTS if singular else set())):
        raise InputError(f"Keep {_listed(missing)} in this text")
    return text


def _listed(names: set[str]) -> str:
    return " and ".join(f"{{{name}}}" for name in sorted(names))


def as_message(text: str, english: str) -> str:
    """Templates put a message into the page unescaped, so its only markup is that around an English placeholder."""
    text = text.translate(_HARMLESS)
    fills = {found[1]: found[0] for each in (PLACEHOLDER, _MARKED_UP) for found in each.finditer(english)}
    if not fills:
        return text
    return _TYPED_PLACEHOLDER.sub(lambda found: fills.get(found[1], found[0]), text.replace("%", "%%"))
