"""The ways into a study: the shared link, personal and resume links, and the preview. No GET uses anything up."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import logout
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.crypto import salted_hmac
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from frontend.studies.common import READ, WRITE, cleaned, study_view
from frontend.studies.participant import session
from ink.limits import NAME_LENGTH
from studies.design import protocols
from studies.models import Participant, Study, new_token
from studies.participation import enrolment, flow

Status = Participant.Status
EXITS = {flow.Full: "full", enrolment.Closed: "closed", enrolment.AlreadyJoined: "known"}
REFUSALS = tuple(EXITS)


class RecruitmentForm(forms.Form):
    PROLIFIC_PID = forms.CharField(max_length=NAME_LENGTH, required=False)
    STUDY_ID = forms.CharField(max_length=NAME_LENGTH, required=False)
    SESSION_ID = forms.CharField(max_length=NAME_LENGTH, required=False)


def _recruitment(request: HttpRequest) -> dict[str, str]:
    """A placeholder that Prolific did not fill in is nobody's ID."""
    given = cleaned(RecruitmentForm({name.upper(): value for name, value in request.GET.items()}))
    return {name: value for name, value in given.items() if value and not value.startswith("{{")}


def leave(request: HttpRequest, study: Study, why: str, **context: Any) -> HttpResponse:
    onward = {"declined": study.declined_url, "full": study.full_url}.get(why, "")
    return render(request, "studies/participant/exit.html", {"study": study, "why": why, "onward": onward, **context})


@never_cache
@require_http_methods([*READ, *WRITE])
def shared_link(request: HttpRequest, code: str) -> HttpResponse:
    study = get_object_or_404(Study, code=code)
    here, key = session.recall(request, code), enrolment.recruitment_key(_recruitment(request))
    if here and key in ("", here.recruitment_key) and "sign_out" not in request.POST:
        return redirect("take", code)
    return _consent(request, study, _secret(request, f"{code} {request.POST.get('nonce') or new_token()}"))


@never_cache
@require_http_methods([*READ, *WRITE])
def personal_link(request: HttpRequest, token: str) -> HttpResponse:
    """It works once. After that it still leads back to the study, but only in the browser that used it."""
    receipt = _secret(request, token)
    person = Participant.objects.filter(Q(link=token) | Q(used_link=receipt)).select_related("study").first()
    if person is None or person.study is None:
        return render(request, "studies/participant/exit.html", {"why": "spent"}, status=404)
    study = person.study
    if person.status == Status.INVITED:
        return _consent(request, study, receipt, person)
    if request.method == "POST":
        try:
            enrolment.spend_link(person, receipt)
            session.remember(request, study.code, person)
            flow.carry_on(person)
        except REFUSALS as refusal:
            return leave(request, study, EXITS[type(refusal)])
    elif session.recall(request, study.code) != person:
        return render(request, "studies/participant/resume.html", {"study": study})
    return redirect("take", study.code)


def _consent(request: HttpRequest, study: Study, holder: str, invited: Participant | None = None) -> HttpResponse:
    recruitment, protocol = _recruitment(request), study.protocol()
    if "sign_out" in request.POST:
        logout(request)
        return redirect(request.get_full_path())
    if "decline" in request.POST:
        return redirect("declined", study.code)
    try:
        if "agree" in request.POST and request.POST.get("version", str(protocol.version)) == str(protocol.version):
            person = enrolment.join(study, recruitment, protocol=protocol, invited=invited, holder=holder)
            session.remember(request, study.code, person)
            return redirect("take", study.code)
        enrolment.check_admission(study, recruitment, invited)
    except REFUSALS as refusal:
        return leave(request, study, EXITS[type(refusal)])
    if "agree" in request.POST:
        messages.warning(request, "The study has just been changed. Please read this again.")
    return _consent_page(request, study, nonce=new_token())


def _secret(request: HttpRequest, form: str) -> str:
    """The same for one form or link in one browser, even before it has a session, so a double click counts once."""
    browser = request.META.get("CSRF_COOKIE") or new_token()
    return salted_hmac("participant", f"{form} {browser}", algorithm="sha256").hexdigest()


def _consent_page(request: HttpRequest, study: Study, **context: Any) -> HttpResponse:
    protocol = study.protocol()
    context |= {"study": study, "protocol": protocol, "minutes": protocols.minutes(protocol)}
    return render(request, "studies/participant/consent.html", context)


@never_cache
@require_safe
def declined(request: HttpRequest, code: str) -> HttpResponse:
    return leave(request, get_object_or_404(Study, code=code), "declined")


@study_view(READ + WRITE)
def preview(request: HttpRequest, study: Study) -> HttpResponse:
    if "decline" in request.POST:
        return leave(request, study, "declined", preview=True)
    if "agree" not in request.POST:
        return _consent_page(request, study, preview=True)
    slot = session.slot_of(study, preview=True)
    if earlier := session.recall(request, slot):
        earlier.delete()
    session.remember(request, slot, enrolment.preview(study))
    return redirect("take", slot)
