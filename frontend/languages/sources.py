"""Finds every text that is marked for translation, without GNU gettext."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from django.template import Engine
from django.utils.translation import templatize

ROOT = Path(__file__).parents[2]
PACKAGES = ("frontend", "studies", "scenes")
FUNCTIONS = {"_": 1, "gettext": 1, "gettext_lazy": 1, "gettext_noop": 1, "ngettext": 2, "ngettext_lazy": 2}
"""Each with how many of its arguments are texts."""
_STRING = r"""u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_CALL = re.compile(rf"\b(?:_|n?gettext)\(({_STRING}(?:, {_STRING})?)")


@dataclass(frozen=True)
class Text:
    forms: tuple[str, ...]
    """The English, or its singular and plural."""
    file: str
    """The first that has it."""


@cache
def marked_texts() -> list[Text]:
    found: dict[tuple[str, ...], Text] = {}
    for folder in map(Path, Engine.get_default().dirs):
        for path in sorted(folder.rglob("*.html"), key=lambda path: ("drawing" in path.parts[-2:], path)):
            for arguments in _CALL.findall(templatize(path.read_text("utf-8"))):
                forms = ast.literal_eval(f"({arguments},)")
                found.setdefault(forms, Text(forms, path.relative_to(folder).as_posix()))
    for path in sorted(path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        for forms in _in_python(path.read_text("utf-8")):
            found.setdefault(forms, Text(forms, path.relative_to(ROOT).as_posix()))
    return list(found.values())


def _in_python(source: str) -> Iterator[tuple[str, ...]]:
    for node in ast.walk(ast.parse(source)) if "gettext" in source else ():
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            texts = node.args[: FUNCTIONS.get(node.func.id, 0)]
            if forms := tuple(str(text.value) for text in texts if isinstance(text, ast.Constant)):
                yield forms
