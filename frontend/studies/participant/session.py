"""Whom a browser holds: at most one participant in each study. An address names a participant, but proves nothing."""

from functools import partial

from django.contrib.auth import logout
from django.db.models import QuerySet
from django.http import HttpRequest
from django.middleware.csrf import rotate_token
from django.utils.crypto import salted_hmac

from scenes.access import held_keys, hold
from scenes.live import broker
from studies.models import Participant, Study, new_token
from studies.participation import enrolment, links, progress


def everyone(request: HttpRequest) -> QuerySet[Participant]:
    keys = list(held_keys(request.session).values())
    return Participant.objects.filter(access_key__in=keys).select_related("study", "protocol__study")


def held_in(request: HttpRequest, study: Study, *, preview: bool = False) -> Participant | None:
    return everyone(request).filter(protocol__study=study, study__isnull=preview).first()


def took_part(request: HttpRequest, code: str) -> bool:
    """Whether this browser joined the study with that code, which may be gone by now."""
    return any(_slot(code, preview=preview) in held_keys(request.session) for preview in (False, True))


def last_language(request: HttpRequest) -> str:
    """That of the study that this browser joined last, for when a study or a link is gone."""
    return request.session.get("language", "en")


def remember(request: HttpRequest, participant: Participant) -> None:
    """The participant replaces whoever the browser held in that study."""
    study, preview = participant.consented_protocol.study, participant.study_id is None
    earlier = held_in(request, study, preview=preview)
    if not request.user.is_authenticated:  # a researcher's session got its new key on signing in
        request.session.cycle_key()
    hold(request.session, _slot(study.code, preview=preview), participant.access_key)
    request.session["language"] = participant.consented_protocol.language
    request.session.save()  # now, since sockets are about to read it
    if earlier and earlier != participant:
        _shut_out(request, earlier)


def forget_everyone(request: HttpRequest) -> None:
    """Leaves the browser as a stranger's: no participant, no researcher, and no form that can be sent again."""
    held = list(everyone(request))
    logout(request)
    for participant in held:
        _shut_out(request, participant)
    rotate_token(request)


def receipt(request: HttpRequest, token: str) -> str:
    """The same for one link or form in one browser, even before it has a session, so a double click counts once."""
    browser = request.META.get("CSRF_COOKIE") or new_token()
    return salted_hmac("participant", f"{token} {browser}", algorithm="sha256").hexdigest()


def browser(request: HttpRequest, study: Study) -> str:
    """Stands for this browser in this study only, and says nothing about the device or its address."""
    return receipt(request, f"browser {study.code}")


def _slot(code: str, *, preview: bool) -> str:
    return f"{code}-preview" if preview else code


def _shut_out(request: HttpRequest, participant: Participant) -> None:
    """Neither this browser's history nor a tab that is still open leads to someone whom it no longer holds."""
    enrolment.step_away(participant)
    links.void_receipts(participant, partial(receipt, request))
    if (trial := progress.open_trial(participant)) and trial.scene_id:
        broker.push_recheck([trial.scene_id])
