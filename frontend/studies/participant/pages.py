"""What a participant's pages share: their addresses, the check of who is asking, and the exits."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_http_methods

from frontend.studies.participant import gate, session
from studies.design.recruiters import recruiter_of
from studies.design.task_types import task_of
from studies.models import Participant, Study
from studies.participation.exits import way_back
from studies.participation.progress import Step, next_step

View = Callable[[HttpRequest, Participant], HttpResponse | None]
EXITS = (Step.COMPLETED, Step.FULL, Step.DISCARDED, Step.WITHDRAWN, Step.SCREENED_OUT)
FOR_ADULTS = ("take-pause", "take-withdraw", "take-hand-over")
STATUSES = {"bad_link": 400, "no_id": 400, "not_held": 403, "spent": 404, "deleted": 410}


def address_of(person: Participant, name: str = "take") -> str:
    return reverse(name, args=[person.consented_protocol.study.code, person.pseudonym])


def is_shared_device(request: HttpRequest, study: Study) -> bool:
    """A children's study needs no set-up for it, unless a recruiter sends families to it at home."""
    return bool(request.COOKIES.get(device_cookie(study))) or (not study.recruiter and study.protocol().children)


def device_cookie(study: Study) -> str:
    """Apart from the session, which ends with every participant."""
    return f"sketchweb_shared_{study.code}"


def participant_view(methods: tuple[str, ...]) -> Callable[[View], Callable[..., HttpResponse]]:
    """Calls the view with the participant whom the address names, if this browser holds them.

    A view that returns nothing leads on to their next step. The CSRF check comes second, so that a form from before
    the device changed hands is told why it did nothing.
    """

    def decorate(view: View) -> Callable[..., HttpResponse]:
        @csrf_protect
        @require_http_methods(list(methods))
        def act(request: HttpRequest, person: Participant) -> HttpResponse:
            if person.consented_protocol.children and not _passes_gate(request, person):
                return redirect(address_of(person, "take-adult"))
            return view(request, person) or _lead_on(person)

        @never_cache
        @csrf_exempt
        @wraps(view)
        def checked(request: HttpRequest, code: str, pseudonym: str) -> HttpResponse:
            try:
                return act(request, session.everyone(request).get(protocol__study__code=code, pseudonym=pseudonym))
            except ObjectDoesNotExist:  # also if the study is deleted while the view waits for it
                return turn_away(request, code)

        return checked

    return decorate


def _passes_gate(request: HttpRequest, person: Participant) -> bool:
    """Any of the child's own pages shuts the gate again. Once a child is done, anyone may call the next."""
    page = request.resolver_match and request.resolver_match.url_name
    if page not in FOR_ADULTS:
        gate.close(request)
        return True
    return gate.is_open(request, person) or (page == "take-hand-over" and next_step(person).step in EXITS)


def _lead_on(person: Participant) -> HttpResponse:
    """An exit goes on to the recruiter by itself only straight after an action, so that it can be visited again."""
    person.refresh_from_db()
    return redirect(address_of(person) + "?onward" * (next_step(person).step in EXITS))


def turn_away(request: HttpRequest, code: str) -> HttpResponse:
    if study := Study.objects.filter(code=code).first():
        in_use = is_shared_device(request, study) or session.held_in(request, study) is not None
        return leave(request, study, "not_held", in_use=in_use)
    if session.took_part(request, code):
        return leave(request, None, "deleted")
    raise Http404


def show(request: HttpRequest, person: Participant, template: str, **context: Any) -> HttpResponse:
    protocol = person.consented_protocol
    context |= {"person": person, "protocol": protocol, "study": protocol.study, "preview": person.study_id is None}
    context |= {"task": task_of(protocol), "shared_device": is_shared_device(request, protocol.study)}
    context["timed"] = is_timed(protocol.study, person.recruitment)
    if why := context.get("why"):
        context["way_back"] = way_back(protocol.study, why, person.recruitment, person)
        if why == "completed" and protocol.children and context["shared_device"] and not context["way_back"]:
            template = "participant/well_done"
    return render(request, f"studies/{template}.html", context)


def is_timed(study: Study, recruitment: Mapping[str, str]) -> bool:
    """Their recruiter times them out, so no page may tell them to come back later."""
    return bool(recruitment) and recruiter_of(study).timed


def leave(
    request: HttpRequest, study: Study | None, why: str, recruitment: Mapping[str, str] | None = None, **context: Any
) -> HttpResponse:
    """The exit for someone who is not, or no longer, a participant here."""
    context |= {"study": study, "why": why, "way_back": study and way_back(study, why, recruitment or {}, None)}
    context["shared_device"] = study and is_shared_device(request, study)
    return render(request, "studies/participant/exit.html", context, status=STATUSES.get(why, 200))
