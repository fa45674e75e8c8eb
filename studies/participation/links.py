"""Personal links, which let one invited person join, and resume links, which bring a participant to another browser."""

from collections.abc import Callable, Iterable

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from studies.locking import lock_study, locked
from studies.models import Link, Participant, Study

Status = Participant.Status


class LinkSpent(Exception):
    """The link was revoked, or used in another browser."""


@transaction.atomic
def invite(study: Study, notes: Iterable[str]) -> list[Link]:
    """One personal link for each note. They take no seat until they are used."""
    study = lock_study(study)
    people = Participant.objects.bulk_create(Participant(study=study, note=note) for note in notes)
    return Link.objects.bulk_create(Link(participant=person) for person in people)


def unused(participant: Participant) -> Link | None:
    return participant.links.filter(used_at=None).first()


def unused_invitations(study: Study) -> QuerySet[Link]:
    found = Link.objects.filter(participant__study=study, participant__status=Status.INVITED, used_at=None)
    return found.select_related("participant").order_by("participant")


def may_issue(participant: Participant) -> bool:
    closed = participant.status in (Status.IMPORTED, Status.WITHDRAWN, Status.SCREENED_OUT) or participant.discarded
    return participant.study_id is not None and not closed


def issue(participant: Participant) -> None:
    """A new link, in place of the one that is unused."""
    with locked(participant) as participant:
        if may_issue(participant):
            revoke(participant)
            participant.links.create(resumes=participant.status != Status.INVITED)


def revoke(participant: Participant) -> None:
    """The unused link stops working. Browsers that hold the participant go on as before."""
    participant.links.filter(used_at=None).delete()


def find(token: str, receipt: str) -> Link | None:
    return Link.objects.filter(Q(token=token) | Q(receipt=receipt)).select_related("participant__study").first()


def spend(link: Link, receipt: str) -> None:
    """`receipt` stands for this link in one browser, which may then use it again. Nobody else can."""
    usable = Link.objects.filter(Q(used_at=None) | Q(receipt=receipt), pk=link.pk)
    if not usable.update(used_at=link.used_at or timezone.now(), receipt=receipt):
        raise LinkSpent


def void_receipts(participant: Participant, receipt_of: Callable[[str], str]) -> None:
    """Links in one browser's history no longer lead to this person. `receipt_of` gives that browser's for a token."""
    own = [receipt_of(token) for token in participant.links.values_list("token", flat=True)]
    participant.links.filter(Q(receipt__in=own) | Q(token="")).update(receipt="")
