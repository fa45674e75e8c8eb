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
from studies.design.questions import questions_of
from studies.design.recruiters import recruiter_of
from studies.design.task_types import task_of
from studies.languages import wording
from studies.models import Protocol, Study

PROMPTS_AT_FIRST = 300


class PrintoutForm(forms.Form):
    version = forms.IntegerField(required=False)
    all_prompts = forms.BooleanField(required=False)


@study_view()
def protocol_page(request: HttpRequest, study: Study) -> HttpResponse:
    """The newest version, unless another is asked for. Codes, and redirects that may hold a token, are left out."""
    asked, newest = cleaned(PrintoutForm(request.GET)), study.protocol().version
    protocol = get_object_or_404(study.protocols, version=asked["version"] or newest)
    task = task_of(protocol)
    conditions = [condition.settled(protocol) for condition in task.conditions.values()]
    context: dict[str, Any] = {
        "protocol": protocol,
        "newest": newest,
        "task": task,
        "conditions": [(each, TOOL_SETS.get(" ".join(each.tools or ["pen"]), each.tools)) for each in conditions],
        "questions": questions_of(protocol),
        "least_ink": ink_in_words(protocol.min_ink),
        "method": METHODS.get(protocol.method, protocol.method).removesuffix(" (recommended)"),
        "language": LANG_INFO.get(protocol.language.lower(), {}).get("name", protocol.language),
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
