"""One page with a whole version of the protocol, to print for an ethics board."""

from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.conf.locale import LANG_INFO
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from frontend.studies.common import cleaned, show, study_view
from frontend.studies.researcher.forms.conditions import TOOL_SETS
from frontend.studies.researcher.forms.protocol import METHODS, PROMPT_ORDERS
from frontend.studies.researcher.forms.questions import ink_in_words
from frontend.studies.researcher.forms.study import URL_FIELDS, StudyForm
from studies.design.conditions import Condition
from studies.design.questions import questions_of
from studies.design.recruiters import recruiter_of
from studies.design.task import TaskType
from studies.design.task_types import task_of
from studies.languages import catalogues, codes, wording
from studies.models import Protocol, Study

PROMPTS_AT_FIRST = 300


class PrintoutForm(forms.Form):
    version = forms.IntegerField(required=False)
    all_prompts = forms.BooleanField(required=False)


def _language_name(code: str) -> str:
    if name := LANG_INFO.get(code.lower(), {}).get("name"):
        return name
    name = LANG_INFO.get(codes.base(code), {}).get("name")
    return f"{name} ({code})" if name else code


def _times_in_words(times: set[float | None], without: str) -> str:
    seconds = sorted(filter(None, times))
    if not seconds:
        return without.capitalize()
    words = f"{seconds[0]:g} to {seconds[-1]:g} s" if seconds[1:] else f"{seconds[0]:g} s"
    return words + f" or {without}" * (not all(times)) + ", by prompt" * (len(times) > 1)


def _described(task: TaskType, condition: Condition) -> dict[str, Any]:
    """A row of the table of conditions, with the times that its prompts bring."""
    settled, trials = condition.settled(task.protocol), task.trials_in(condition)
    drawing = {trial.draw_seconds for trial in trials}
    return {
        "name": condition.name,
        "viewing": _times_in_words({trial.view_seconds or None for trial in trials}, "none"),
        "drawing": _times_in_words(drawing, "no limit") + ", then submitted as it is" * any(drawing),
        "tools": TOOL_SETS.get(" ".join(settled.tools or ["pen"]), settled.tools),
        "live_labels": settled.live_labels,
    }


@study_view()
def protocol_page(request: HttpRequest, study: Study) -> HttpResponse:
    """The newest version, unless another is asked for. Codes, and redirects that may hold a token, are left out."""
    asked, newest = cleaned(PrintoutForm(request.GET)), study.protocol().version
    protocol = get_object_or_404(study.protocols, version=asked["version"] or newest)
    task = task_of(protocol)
    context: dict[str, Any] = {
        "protocol": protocol,
        "newest": newest,
        "task": task,
        "conditions": [_described(task, condition) for condition in task.conditions.values()],
        "questions": questions_of(protocol),
        "least_ink": ink_in_words(protocol.min_ink),
        "method": METHODS.get(protocol.method, protocol.method).removesuffix(" (recommended)"),
        "language_name": _language_name(protocol.language),
        "has_translation": bool(catalogues.texts(protocol.language)),
        "wording": [(wording.readable(original), own) for original, own in protocol.wording.items()],
        "recruiter": recruiter_of(study),
        "redirects": {
            StudyForm.base_fields[name].label: urlsplit(url).hostname
            for name in URL_FIELDS
            if (url := getattr(study, name))
        },
    }
    if protocol.prompts:
        rows = protocol.prompts.prompts.select_related("image", "sound").order_by("row")
        context["prompts"] = rows if asked["all_prompts"] else rows[:PROMPTS_AT_FIRST]
        context["prompt_order"] = PROMPT_ORDERS[Protocol.Order(protocol.order)]
    return show(request, study, "printout", **context)
