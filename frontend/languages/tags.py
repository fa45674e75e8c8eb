"""What templates need of the active language, besides `{% translate %}`."""

from collections.abc import Iterable

from django import template
from django.utils.translation import gettext

from ink.names import normalise
from studies.languages import active, defaults
from studies.models import Prompt

register = template.Library()
register.simple_tag(lambda: active.current(), name="study_language")


@register.filter
def display_name(category: str) -> str:
    return active.current().names.get(normalise(category), category)


@register.filter
def display_names(categories: Iterable[str]) -> str:
    language = active.current()
    names, comma = language.names, "、" if language.code.startswith(("zh", "ja")) else ", "
    return comma.join(sorted((names.get(category, category) for category in categories), key=str.casefold))


@register.filter
def prompt_text(row: Prompt) -> str:
    """As it was typed, unless it is only the row's label or one of the samples."""
    if normalise(row.text) == row.label:
        return display_name(row.text)
    return gettext(row.text) if row.text in defaults.sample_prompts() else row.text
