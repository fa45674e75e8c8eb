"""The form that rewords a study's texts and names its categories."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.http import QueryDict

from frontend.languages.sources import marked_texts
from frontend.studies.researcher.forms import changes
from frontend.studies.researcher.forms.fields import ParagraphsField
from ink.errors import InputError
from ink.names import normalise
from studies.design.task_types import task_of
from studies.languages import catalogues, codes, display_names, wording
from studies.models import Protocol

TEXT_LENGTH = 1000
SECTIONS = {
    "Joining and consent": ("consent", "join", "who.", "resume", "replaces", "hit.", "shared_device"),
    "Questions": ("questions",),
    "Children's layout": ("adult", "well_done"),
    "Stopping and finishing": ("exit", "pause", "withdraw", "hand_over", "elsewhere", "pseudonym"),
    "The editor's help": ("drawing/help",),
    "The editor": ("drawing/",),
    "Errors": ("reasons", "400", "403", "404", "500"),
    "Tasks and menus": ("",),
}
"""A text is in the first section that names a part of its file's path."""


@contextmanager
def _as_field_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise forms.ValidationError(f"{error}.") from None


def field_name(english: str) -> str:
    return f"t{hashlib.sha256(english.encode()).hexdigest()[:10]}"


class TextField(forms.CharField):
    def __init__(self, english: str, shipped: str, file: str, *, singular: bool) -> None:
        attributes = {"placeholder": wording.readable(shipped), "dir": "auto", "rows": 1 + len(english) // 80}
        label, widget = wording.readable(english), forms.Textarea(attributes)
        super().__init__(label=label, widget=widget, max_length=TEXT_LENGTH, required=False)
        self.english, self.singular = english, singular
        self.section = next(title for title, parts in SECTIONS.items() if any(part in file for part in parts))

    def clean(self, value: Any) -> str:
        with _as_field_error():
            return wording.check(super().clean(value), self.english, singular=self.singular)


class WordingForm(forms.Form):
    language = forms.CharField(
        label="Language code",
        max_length=40,
        help_text="Such as <code>fr</code>, <code>ar</code> or <code>pt-BR</code>. <code>de</code>, <code>es</code> "
        "and <code>zh</code> start model-translated. Any other starts in English, for you to translate below.",
    )
    display_names = ParagraphsField(
        5,
        required=False,
        help_text="What participants read for a category or group, one a line: <code>cat = Katze</code>. These come "
        "before the model-translated names. Review and the export keep <code>cat</code>.",
    )
    based_on = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, data: QueryDict | None, protocol: Protocol) -> None:
        initial = {"language": protocol.language, "display_names": display_names.as_lines(protocol.display_names)}
        initial |= {field_name(english): text for english, text in protocol.wording.items()}
        super().__init__(data, initial=initial)
        self.protocol, self.refusal, shipped = protocol, "", catalogues.texts(protocol.language)
        self.texts = {
            field_name(english): TextField(english, shipped.get(english, ""), text.file, singular=bool(later))
            for text in marked_texts()
            for later, english in enumerate(reversed(text.forms))
        }
        self.fields |= self.texts

    @classmethod
    def for_editing(cls, data: QueryDict | None, protocol: Protocol) -> "WordingForm":
        """A form that is older than the study's newest version is not valid, and comes back brought up to date."""
        saved = cls(None, protocol)
        saved.initial["based_on"] = stamp = changes.stamp(saved._parts(), protocol.version)
        if data is None:
            return saved
        form = cls(data, protocol)
        if data.get("based_on") != stamp:
            merged, refusal = changes.merge(data, form._parts(), saved._parts())
            merged["based_on"] = stamp
            form = cls(merged, protocol)
            form.refusal = refusal
        return form

    def _parts(self) -> dict[str, changes.Part]:
        return changes.parts_of(self.visible_fields(), {})

    def is_valid(self) -> bool:
        return super().is_valid() and not self.refusal

    def clean_language(self) -> str:
        with _as_field_error():
            return codes.parse(self.cleaned_data["language"])

    def clean_display_names(self) -> dict[str, str]:
        protocol, groups = self.protocol, task_of(self.protocol).groups
        shipped = catalogues.names(self.cleaned_data.get("language", "en"))
        offered = {name for group in groups for name in group.categories or protocol.model.categories}
        if protocol.prompts:
            offered.update(protocol.prompts.prompts.exclude(label="").values_list("label", flat=True))
        titles = (normalise(group.title) for group in groups)
        known = {*offered, *titles, *protocol.model.categories, *shipped, *protocol.display_names}
        with _as_field_error():
            names = display_names.parse(self.cleaned_data["display_names"], known)
            display_names.check_distinct(names, shipped, offered)
        return names

    def sections(self) -> dict[str, list[forms.BoundField]]:
        return {
            title: [self[name] for name, field in self.texts.items() if field.section == title] for title in SECTIONS
        }

    def settings(self) -> dict[str, Any]:
        chosen = self.cleaned_data
        own = {field.english: chosen[name] for name, field in self.texts.items() if chosen[name]}
        return {"language": chosen["language"], "display_names": chosen["display_names"], "wording": own}
