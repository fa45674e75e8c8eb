"""Who a browser is, in each study that it takes part in. Only the session says so, never an address or an ID."""

from django.contrib.auth import logout
from django.http import HttpRequest
from django.middleware.csrf import rotate_token

from scenes.access import hold
from studies.models import Participant, Study
from studies.participation import enrolment

_VISITS = "visits"


def slot_of(study: Study, *, preview: bool = False) -> str:
    return f"{study.code}-preview" if preview else study.code


def remember(request: HttpRequest, slot: str, participant: Participant) -> None:
    if not request.user.is_authenticated:  # a researcher's session got its new key on signing in
        request.session.cycle_key()
    request.session[_VISITS] = request.session.get(_VISITS, {}) | {slot: participant.holder}
    hold(request.session, participant.holder)


def recall(request: HttpRequest, slot: str) -> Participant | None:
    holder = request.session.get(_VISITS, {}).get(slot)
    return Participant.objects.select_related("study", "protocol", "scene").filter(holder=holder or "").first()


def forget_everyone(request: HttpRequest) -> None:
    """Leaves the browser as a stranger's: no participant, no researcher, and no form that can be sent again."""
    for participant in Participant.objects.filter(holder__in=request.session.get(_VISITS, {}).values()):
        enrolment.step_away(participant)
    logout(request)
    rotate_token(request)
