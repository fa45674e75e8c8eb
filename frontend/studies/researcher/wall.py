"""A class's wall of drawings, for the projector and the teacher's phone."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import path

from frontend.studies.addresses import outside_address, qr_code
from frontend.studies.common import WRITE, page_of, researcher, show, study_view
from frontend.studies.researcher import pictures
from studies.languages.active import Language, speaking
from studies.models import Study
from studies.review import wall

DRAWINGS_A_PAGE = 60


def _tiles(request: HttpRequest, study: Study) -> dict[str, Any]:
    """A tile whose stamp the page lists in `have` comes without its picture."""
    protocol, hidden = study.protocol(), "hidden" in request.GET
    page = page_of(request, wall.drawings(study, hidden=hidden), DRAWINGS_A_PAGE)
    stamps, have = wall.stamps(page.object_list, protocol), request.GET.get("have", "").split(",")  # type: ignore[arg-type]
    new = study.trials.filter(pk__in=[key for key, stamp in stamps.items() if stamp not in have])
    drawn = {key: pictures.named(objects) for key, objects in wall.named_ink(new, protocol)}
    tiles = [{"key": key, "stamp": stamp, "objects": drawn.get(key)} for key, stamp in stamps.items()]
    return {
        "protocol": protocol,
        "page": page,
        "tiles": [tile for tile in tiles if tile["objects"] or tile["stamp"] in have],
        "hidden": hidden,
        "hidden_count": wall.drawings(study, hidden=True).count(),
        "admits": protocol.classroom and study.is_open and study.shared_link,
    }


@study_view()
def whole(request: HttpRequest, study: Study) -> HttpResponse:
    address, context = outside_address(request), _tiles(request, study)
    with speaking(Language.of(context["protocol"])):
        return show(request, study, "wall", address=address, qr=qr_code(address.of("join", study.code)), **context)


@study_view()
def live(request: HttpRequest, study: Study) -> HttpResponse:
    context = _tiles(request, study)
    with speaking(Language.of(context["protocol"])):
        return show(request, study, "partials/wall-tiles", **context)


@study_view(WRITE)
def hide(request: HttpRequest, study: Study, key: int) -> HttpResponse:
    wall.hide(study, key, researcher(request))
    return HttpResponse(status=204)


@study_view(WRITE)
def put_back(request: HttpRequest, study: Study, key: int) -> HttpResponse:
    wall.put_back(study, key, researcher(request))
    return HttpResponse(status=204)


urlpatterns = [
    path("wall/", whole, name="study-wall"),
    path("wall/live/", live, name="study-wall-live"),
    path("review/<int:key>/hide/", hide, name="study-hide"),
    path("review/<int:key>/put-back/", put_back, name="study-put-back"),
]
