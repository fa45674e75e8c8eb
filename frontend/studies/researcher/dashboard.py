"""The dashboard, and the part of it that refreshes."""

from django.http import HttpRequest, HttpResponse

from frontend.studies.common import show, study_view
from studies import dashboard
from studies.models import Study


@study_view()
def overview(request: HttpRequest, study: Study, part: str = "dashboard") -> HttpResponse:
    protocol = study.protocol()
    return show(
        request,
        study,
        part,
        protocol=protocol,
        people=dashboard.people(study),
        scenes=dashboard.scenes(study),
        drawing=dashboard.drawing_now(study),
        groups=dashboard.by_group(study, protocol),
        categories=dashboard.coverage(study, protocol),
    )
