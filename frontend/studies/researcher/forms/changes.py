"""Tells a form that was opened before the study last changed, so that saving it cannot undo someone's work."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import QueryDict


@dataclass(frozen=True)
class Part:
    """A field, or a whole list of rows, with its values as a browser sends them."""

    label: str
    values: dict[str, list[str]]

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.values).encode()).hexdigest()[:12]

    def __str__(self) -> str:
        [first, *others] = self.values.values()
        text = ", ".join(first) or "empty or off"
        return f"“{self.label}”" if others or len(text) > 60 else f"“{self.label}” (now {text})"


def parts_of(fields: Iterable[forms.BoundField], rows: Mapping[str, forms.BaseFormSet]) -> dict[str, Part]:
    parts = {field.html_name: Part(str(field.label), _values([field])) for field in fields}
    for name, formset in rows.items():
        each = (field for form in (formset.management_form, *formset) for field in form)
        parts[name] = Part(name.capitalize(), _values(each))
    return parts


def _values(fields: Iterable[forms.BoundField]) -> dict[str, list[str]]:
    return {field.html_name: _as_sent(field, field.value()) for field in fields}


def _as_sent(field: forms.BoundField, value: Any) -> list[str]:
    if field.widget_type == "checkbox":
        return ["on"] if value else []
    texts = (str(item) for item in (value if isinstance(value, list) else [value]) if item is not None)
    return [text.replace("\r\n", "\n").strip() for text in texts if text.strip()]


def stamp(parts: dict[str, Part], version: int) -> str:
    """What the page carries to say what it showed."""
    return " ".join([f"version:{version}", *(f"{name}:{part.digest}" for name, part in parts.items())])


def merge(data: QueryDict, typed: dict[str, Part], saved: dict[str, Part]) -> tuple[QueryDict, str]:
    """What was typed, with the study's newer values wherever nothing was; and a message that says which is where."""
    shown = dict(item.partition(":")[::2] for item in data.get("based_on", "").split())
    merged, taken, contested = data.copy(), [], []
    for name, part in saved.items():
        if part.digest in (shown.get(name), typed[name].digest):
            continue
        if typed[name].digest != shown.get(name):
            contested.append(str(part))
            continue
        taken.append(str(part))
        for key in typed[name].values:
            merged.pop(key, None)
        for key, values in part.values.items():
            if values:
                merged.setlist(key, values)
    message = "The study was changed while this page was open. What you typed is still here."
    if taken:
        message += f" The form now also has the newer {', '.join(taken)}."
    if contested:
        message += f" Saving again will replace the newer {', '.join(contested)} with yours."
    return merged, f"{message} Check it, and save again."
