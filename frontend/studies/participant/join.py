"""The ways into a study: the shared link, personal and resume links, and the preview. No GET uses anything up."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from frontend.studies.common import READ, WRITE, study_view
from frontend.studies.participant import gate, mturk, session
from frontend.studies.participant.pages import address_of, is_shared_device, is_timed, leave, turn_away
from studies.design.recruiters import BadLink, recruiter_of
from studies.design.task_types import task_of
from studies.models import Link, Participant, Protocol, Study, new_token
from studies.participation import enrolment, flow, links

REASONS: dict[type[Exception], str] = {
    enrolment.Full: "full",
    enrolment.Closed: "closed",
    enrolment.AlreadyJoined: "known",
    enrolment.NoId: "no_id",
    enrolment.BrowserUsed: "browser_used",
    links.LinkSpent: "spent",
    Study.DoesNotExist: "closed",
}
REFUSALS = tuple(REASONS)


def _recruitment(request: HttpRequest, study: Study) -> dict[str, str]:
    return recruiter_of(study).read(request.GET.lists())


@never_cache
@require_http_methods([*READ, *WRITE])
def shared_link(request: HttpRequest, code: str) -> HttpResponse:
    """It names nobody. In a browser that holds someone, a newcomer's consent page must name whom they replace."""
    if (study := Study.objects.filter(code=code).first()) is None:
        return turn_away(request, code)
    if mturk.is_hit(request, study):
        return mturk.hit_page(request, study)
    try:
        key = recruiter_of(study).key(_recruitment(request, study))
    except BadLink:
        return leave(request, study, "bad_link")
    held = session.held_in(request, study)
    access_key = session.receipt(request, f"{code} {request.POST.get('nonce') or new_token()}")
    if held is None or "sign_out" in request.POST or "decline" in request.POST:
        return _consent(request, study, access_key)
    if held.access_key == access_key or (key and key == held.recruitment_key):
        return redirect(address_of(held))
    if request.GET.get("instead_of") == held.pseudonym:
        return _consent(request, study, access_key)
    query = request.GET.copy()
    query["instead_of"] = held.pseudonym
    as_newcomer = f"{request.path}?{query.urlencode()}"
    if key:
        return redirect(as_newcomer)
    return render(request, "studies/participant/who.html", {"study": study, "held": held, "as_newcomer": as_newcomer})


@never_cache
@require_safe
def unnamed_address(request: HttpRequest, code: str) -> HttpResponse:
    """`/take/<study>/` is a participant's own page, so in another browser it lets nobody join without their ID."""
    study = Study.objects.filter(code=code).first()
    if study and (session.held_in(request, study) or is_shared_device(request, study)):
        return redirect("join", code)
    return turn_away(request, code)


@never_cache
@require_http_methods([*READ, *WRITE])
def personal_link(request: HttpRequest, token: str) -> HttpResponse:
    """It works once. After that it still leads back to the study, but only in a browser that holds its participant."""
    receipt = session.receipt(request, token)
    link = links.find(token, receipt)
    if link is None or (study := link.participant.study) is None:
        return leave(request, None, "spent")
    person = link.participant
    if (held := session.held_in(request, study)) == person:
        return redirect(address_of(person))
    if link.used_at and link.receipt != receipt:
        return leave(request, study, "spent")
    if person.status == Participant.Status.INVITED:
        return _consent(request, study, receipt, link)
    if request.method != "POST":
        return render(request, "studies/participant/resume.html", {"study": study, "returning": person, "held": held})
    try:
        links.spend(link, receipt)
        session.remember(request, person)
        flow.advance(person)
    except REFUSALS as refusal:
        return leave(request, study, REASONS[type(refusal)])
    return redirect(address_of(person))


def _consent(request: HttpRequest, study: Study, access_key: str, link: Link | None = None) -> HttpResponse:
    try:
        recruitment = _recruitment(request, study)
    except BadLink:
        return leave(request, study, "bad_link")
    protocol, held = study.protocol(), session.held_in(request, study)
    browser = "" if is_shared_device(request, study) else session.browser(request, study)
    if "sign_out" in request.POST:
        if request.user.is_authenticated:
            logout(request)
        return redirect(request.get_full_path())
    if "decline" in request.POST:
        return redirect(f"{reverse('declined', args=[study.code])}?{urlencode(recruitment)}".rstrip("?"))
    if "agree" in request.POST and protocol.children and not gate.is_answered(request):
        return redirect(request.get_full_path())
    try:
        if _button(protocol) in request.POST and request.POST.get("version", str(protocol.version)) == str(
            protocol.version
        ):
            person = enrolment.join(
                study, recruitment, protocol=protocol, link=link, access_key=access_key, replaces=held, browser=browser
            )
            session.remember(request, person)
            return redirect(address_of(person))
        enrolment.check_admission(study, recruitment, link, held, browser)
    except REFUSALS as refusal:
        return leave(request, study, REASONS[type(refusal)], recruitment)
    if "agree" in request.POST or "start" in request.POST:
        messages.warning(request, _("The study has just been changed. Please read this again."))
    return _consent_page(request, study, nonce=new_token(), held=held, timed=is_timed(study, recruitment))


def _button(protocol: Protocol) -> str:
    """A class's button has a name of its own, so that pressing it can never count as consent."""
    return "start" if protocol.classroom else "agree"


def _consent_page(request: HttpRequest, study: Study, **context: Any) -> HttpResponse:
    protocol = study.protocol()
    context |= {"study": study, "protocol": protocol, "task": task_of(protocol)}
    return render(request, "studies/participant/consent.html", context)


@never_cache
@require_safe
def declined(request: HttpRequest, code: str) -> HttpResponse:
    study = get_object_or_404(Study, code=code)
    try:
        return leave(request, study, "declined", _recruitment(request, study))
    except BadLink:
        return leave(request, study, "bad_link")


@study_view(READ + WRITE)
def preview(request: HttpRequest, study: Study) -> HttpResponse:
    if not task_of(study.protocol()).takes_participants:
        return redirect("study-links", study.slug)
    if "decline" in request.POST:
        return leave(request, study, "declined", preview=True)
    if _button(study.protocol()) not in request.POST:
        return _consent_page(request, study, preview=True, timed=bool(study.recruiter) and recruiter_of(study).timed)
    if earlier := session.held_in(request, study, preview=True):
        earlier.delete()
    person = enrolment.preview(study)
    session.remember(request, person)
    return redirect(address_of(person))
