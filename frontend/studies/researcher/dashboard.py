"""The dashboard, and the part of it that refreshes."""

from django.http import HttpRequest, HttpResponse

from frontend.studies.common import show, study_view
from studies import dashboard
from studies.design.task_types import task_of
from studies.models import Study
from studies.participation import enrolment


@study_view()
def overview(request: HttpRequest, study: Study, part: str = "dashboard") -> HttpResponse:
    task = task_of(study.protocol())
    return show(
        request,
        study,
        part,
        protocol=task.protocol,
        task=task,
        full=enrolment.is_full(study),
        people=dashboard.people(study),
        scenes=dashboard.scenes(study),
        drawing=dashboard.drawing_now(study),
        groups=dashboard.by_group(study, task),
        conditions=dashboard.by_condition(study, task),
        prompts=dashboard.by_prompt(study, task),
        categories=dashboard.by_category(study, task),
    )
