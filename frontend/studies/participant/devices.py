"""A device that one participant after another uses: setting it up, and handing it on."""

from django.conf import settings
from django.contrib.auth import logout
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.crypto import constant_time_compare, salted_hmac
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from frontend.studies.common import READ, WRITE
from frontend.studies.participant import gate, session
from frontend.studies.participant.pages import (
    FOR_ADULTS,
    address_of,
    device_cookie,
    is_shared_device,
    participant_view,
    show,
)
from studies.models import Participant, Study

SECONDS_SHARED = 365 * 24 * 3600


def set_up_token(study: Study) -> str:
    """Part of the address that the study's team gets, so that they need not sign in on the device."""
    return salted_hmac("shared device", study.code, algorithm="sha256").hexdigest()[:16]


@never_cache
@require_http_methods([*READ, *WRITE])
def set_up(request: HttpRequest, code: str, token: str) -> HttpResponse:
    study = get_object_or_404(Study, code=code)
    if not constant_time_compare(token, set_up_token(study)):
        raise Http404
    if "share" in request.POST:
        if request.user.is_authenticated:
            logout(request)
        response = redirect("join", code)
        options = {"max_age": SECONDS_SHARED, "secure": settings.SESSION_COOKIE_SECURE}
        response.set_cookie(device_cookie(study), "1", httponly=True, samesite="Lax", **options)  # type: ignore[arg-type]
        return response
    if "stop" in request.POST:
        response = redirect(request.path)
        response.delete_cookie(device_cookie(study))
        return response
    context = {"study": study, "shared": device_cookie(study) in request.COOKIES}
    return render(request, "studies/participant/shared_device.html", context)


@participant_view(READ + WRITE)
def next_participant(request: HttpRequest, person: Participant) -> HttpResponse | None:
    if not (person.study and is_shared_device(request, person.study)):
        return None
    if "confirm" not in request.POST:
        return show(request, person, "participant/hand_over")
    return _hand_over(request, person.study)


def _hand_over(request: HttpRequest, study: Study) -> HttpResponse:
    session.forget_everyone(request)
    return redirect("join", study.code)


@participant_view(READ + WRITE)
def for_adults(request: HttpRequest, person: Participant) -> HttpResponse | None:
    """The only way out of the children's layout. `unattended` pages offer no way back that a child could take."""
    if request.method != "POST" or not gate.is_answered(request):
        return show(request, person, "participant/adult", unattended="unattended" in request.GET)
    if (page := request.POST.get("to", "")) not in FOR_ADULTS:
        return None
    if page == "take-hand-over" and person.study and is_shared_device(request, person.study):
        return _hand_over(request, person.study)
    gate.open_for(request, person)
    return redirect(address_of(person, page))
