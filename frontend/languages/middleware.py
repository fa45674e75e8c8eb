"""Chooses a request's language by its address, so that error pages have it too. The browser's is never asked."""

from django.http import HttpRequest, HttpResponse

from frontend.security import View
from frontend.studies.participant import session
from studies.access import studies_for
from studies.languages.active import Language, speaking
from studies.models import Participant, Protocol


def study_language(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        with speaking(_language_of(request)):
            return get_response(request)

    return middleware


def _language_of(request: HttpRequest) -> Language:
    """That of the version that the person consented to, or else of the newest."""
    newest = Protocol.objects.order_by("-version")
    match request.path_info.replace("\0", "").strip("/").split("/"):
        case ["take", code, pseudonym, *_]:
            person = session.everyone(request).filter(protocol__study__code=code, pseudonym=pseudonym).first()
            protocol = person.protocol if person else newest.filter(study__code=code).first()
        case ["join" | "take", code, *_]:
            protocol = newest.filter(study__code=code).first()
        case ["p", token, *_]:
            person = Participant.objects.filter(links__token=token).select_related("protocol").first()
            protocol = (person.protocol or newest.filter(study=person.study_id).first()) if person else None
        case ["studies", slug, "preview"] if request.user.is_authenticated:
            protocol = newest.filter(study__in=studies_for(request.user).filter(slug=slug)).first()
        case _:
            return Language()
    return Language.of(protocol) if protocol else Language(session.last_language(request))
