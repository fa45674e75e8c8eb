"""A study's own display names, typed as lines such as `cat = Katze`."""

import re
from collections.abc import Collection, Mapping

from ink.checks import check_label
from ink.errors import InputError
from ink.names import did_you_mean, normalise
from studies.languages import catalogues

_LINE = re.compile(r"(.+?)\s*(?:=>|->|[=＝→:：\t,;，])\s*(.+)")
_AROUND = "\"'“”„‘’«» \t\ufeff,;"


def suggest(name: str, known: Collection[str]) -> str:
    """As `did_you_mean`, but a category's name in a shipped language leads to its English one."""
    for code in catalogues.TRANSLATED:
        for category, shown in catalogues.names(code).items():
            if category in known and normalise(shown) == name:
                return f'"{name}" (did you mean "{category}"?)'
    return did_you_mean(name, known)


def parse(text: str, known: Collection[str]) -> dict[str, str]:
    """Two columns pasted from a spreadsheet work too."""
    names: dict[str, str] = {}
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip(_AROUND):
            continue
        if not (sides := _LINE.fullmatch(line.strip(_AROUND).lstrip("-*• "))):
            raise InputError(f"Line {number} needs a category, = and its name, such as “cat = Katze”")
        category, name = normalise(sides[1].strip(_AROUND)), " ".join(sides[2].strip(_AROUND).split())
        if category not in known and normalise(name) in known:
            raise InputError(f"Line {number}: put the category first, as in “{normalise(name)} = {sides[1]}”")
        if category not in known:
            raise InputError(f"Line {number}: there is no category {suggest(category, known)}")
        if re.search("[=＝\t]", sides[2]):
            raise InputError(f"Line {number}: put each category on a line of its own")
        if not check_label(name, f"Line {number}"):
            raise InputError(f"Line {number} gives “{category}” no name")
        if names.setdefault(category, name) != name:
            raise InputError(f"Line {number}: “{category}” is already called “{names[category]}”")
    return names


def check_distinct(own: Mapping[str, str], shipped: Mapping[str, str], offered: Collection[str]) -> None:
    """Nobody could choose between two labels that read the same."""
    seen: dict[str, str] = {}
    for category in sorted(offered):
        name = own.get(category) or shipped.get(category, category)
        other = seen.setdefault(normalise(name), category)
        if other != category and (other in own or category in own):
            raise InputError(f"“{other}” and “{category}” would both be called “{name}”. Rename one of them")


def as_lines(names: Mapping[str, str]) -> str:
    return "\n".join(f"{category} = {name}" for category, name in sorted(names.items()))
