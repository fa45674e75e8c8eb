"""The page that MTurk shows in a HIT's frame.

Browsers keep a framed page's cookies from it, so the study opens in a tab of its own. The frame stays behind to take
the completion code to MTurk. It needs no cookie and stores nothing.
"""

import re

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from frontend.security import framed_by
from studies.design.task_types import task_of
from studies.models import Study

PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
# The worker's own machine is allowed too, for trying a HIT out.
FRAMERS = ("https://*.mturk.com", "http://127.0.0.1:*", "http://localhost:*")
SUBMIT_TO = re.compile(r"(https://(www|workersandbox)\.mturk\.com|http://(127\.0\.0\.1|localhost):[0-9]+)/?")


def is_hit(request: HttpRequest, study: Study) -> bool:
    in_frame = "turkSubmitTo" in request.GET or request.GET.get("assignmentId") == PREVIEW
    return in_frame and study.recruiter == Study.Recruiter.MTURK


def hit_page(request: HttpRequest, study: Study) -> HttpResponse:
    query, protocol = request.GET.copy(), study.protocol()
    site = SUBMIT_TO.fullmatch(query.pop("turkSubmitTo", [""])[-1])
    context = {
        "study": study,
        "protocol": protocol,
        "task": task_of(protocol),
        "accepted": query.get("assignmentId", PREVIEW) != PREVIEW,
        "assignment": query.get("assignmentId"),
        "start": f"{request.path}?{query.urlencode()}",
        "submit_to": site and f"{site[1]}/mturk/externalSubmit",
    }
    return framed_by(render(request, "studies/participant/hit.html", context), *FRAMERS)
