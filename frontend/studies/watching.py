"""The dashboard, and the part of it that refreshes."""

from django.http import HttpRequest, HttpResponse

from frontend.studies.common import show, study_view
from studies import overview
from studies.models import Study


@study_view()
def dashboard(request: HttpRequest, study: Study, part: str = "dashboard") -> HttpResponse:
    protocol = study.protocol()
    return show(
        request,
        study,
        part,
        protocol=protocol,
        people=overview.people(study),
        scenes=overview.scenes(study),
        drawing=overview.drawing_now(study),
        groups=overview.by_group(study, protocol),
        categories=overview.coverage(study, protocol),
    )
