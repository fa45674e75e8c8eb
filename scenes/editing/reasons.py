"""Why an edit was not stored. A program gets the English sentence, and a page words the code in its own language."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from django.utils import translation
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

Sentence: TypeAlias = "StrOrPromise | Callable[[int], str]"
"""One that has a `%(count)s` is a function of that count."""

SENTENCES: dict[str, Sentence] = {
    "submitted": _("This scene has been submitted."),
    "time_up": _("Time is up."),
    "tool": _("That tool cannot be used in this drawing."),
    "no_labels": _("Nothing is labelled in this drawing."),
    "unknown_label": _("That is not one of this scene's labels."),
    "bad_label": _("That word cannot be a label. Try a shorter or plainer one."),
    "unlabelled": _("Every object needs a label."),
    "no_ink": _("Draw something first."),
    "little_ink": _("That is a good start. Please draw a little more before you finish."),
    "small_object": _("One of the labelled objects is only a dot or a short line. Please add a little to it."),
    "min_objects": lambda n: ngettext(
        "This scene needs at least %(count)s object.", "This scene needs at least %(count)s objects.", n
    ),
    "max_objects": lambda n: ngettext(
        "This scene may have at most %(count)s object.", "This scene may have at most %(count)s objects.", n
    ),
    "full": _("This scene is full: it cannot take more."),
    "too_far": _("That is too far from the rest of the drawing."),
    "barred": _("Too many edits of this scene were refused. Open it again to go on."),
    "locked": _("The scene is busy with another edit."),
    "no_database": _("The database does not answer."),
    "busy": _("The database is busy."),
    "disk_full": _("The server's disk is full."),
    "failed": _("The server could not store this."),
}


class Reason(NamedTuple):
    text: str
    code: str | None = None
    """Its key in `SENTENCES`. None for a fault that only a program can make."""
    number: int | None = None


def because(code: str, count: int | None = None) -> Reason:
    sentence = SENTENCES[code]
    with translation.override(None):
        text = sentence(count or 0) % {"count": f"{count:,}"} if callable(sentence) else str(sentence)
    return Reason(text, code, count)


class Refusal(Exception):
    def __init__(self, reason: Reason) -> None:
        super().__init__(reason.text)
        self.reason = reason
