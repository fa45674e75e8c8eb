"""Seats: a study with a cap has that many, and only someone who holds one can complete it.

A seat is taken on joining and kept for good on completing. It is given up by going idle, withdrawing, or being
screened out or discarded.

A timed recruiter counts its own places, and does not say who has returned one. So its people do not compete with each
other for seats until they complete: any of them may be the replacement for another.
"""

from datetime import timedelta
from typing import Any

from django.contrib.postgres.functions import TransactionNow
from django.db.models import Case, CharField, Exists, Max, OuterRef, QuerySet, Value, When
from django.db.models.functions import Greatest

from studies.design.recruiters import recruiter_of
from studies.models import Participant, Study, Trial

Status = Participant.Status


def quiet(study: Study) -> QuerySet[Participant]:
    """Active participants who have neither turned a page nor drawn for too long.

    The clock stands still within a transaction, so nobody turns quiet between `release_idle` and a count.
    """
    cutoff = TransactionNow() - timedelta(minutes=study.idle_minutes)
    drawing = Trial.objects.filter(participant=OuterRef("pk"), finished_at=None, scene__updated_at__gte=cutoff)
    return study.participants.filter(~Exists(drawing), status=Status.ACTIVE, seen_at__lt=cutoff)


def release_idle(study: Study) -> None:
    """Call before handing anything out, so that one who comes back has to ask for a seat again."""
    quiet(study).update(status=Status.IDLE)


def with_effective_status(study: Study) -> QuerySet[Any]:
    """Participants with `effective_status`, in which those who are quiet are idle already."""
    idle = When(pk__in=quiet(study), then=Value(Status.IDLE.value))
    return study.participants.annotate(effective_status=Case(idle, default="status", output_field=CharField()))


def seated(study: Study, without: Participant | None = None) -> QuerySet[Participant]:
    """`without` is someone who is about to give up their seat."""
    taking_part = study.participants.filter(status__in=[Status.ACTIVE, Status.COMPLETED], discarded=False)
    return taking_part.exclude(pk__in=quiet(study)).exclude(pk__in=[without.pk] if without else [])


def replaceable(study: Study, *, has_id: bool) -> QuerySet[Participant]:
    """Those whose place a newcomer may have been given."""
    if not (has_id and recruiter_of(study).timed):
        return study.participants.none()
    return seated(study).filter(status=Status.ACTIVE).exclude(recruitment_key="")


def quietest_first(people: QuerySet[Participant]) -> QuerySet[Participant]:
    return people.alias(last=Greatest("seen_at", Max("trials__scene__updated_at"))).order_by("last", "pk")


def has_free_seat(study: Study, without: Participant | None = None, *, has_id: bool = False) -> bool:
    if study.cap is None:
        return True
    return seated(study, without).exclude(pk__in=replaceable(study, has_id=has_id)).count() < study.cap


def has_seat_for(participant: Participant) -> bool:
    """Whether someone who holds no seat could take one."""
    return participant.study is None or has_free_seat(participant.study, has_id=bool(participant.recruitment_key))


def claim(participant: Participant) -> bool:
    """Seats an idle participant if there is room, and returns whether they may go on. Needs the study's lock."""
    if participant.discarded:
        return participant.status == Status.COMPLETED
    if participant.status == Status.IDLE:
        if study := participant.study:
            release_idle(study)
        if has_seat_for(participant):
            participant.status = Status.ACTIVE
            participant.save(update_fields=["status"])
    return participant.status in (Status.ACTIVE, Status.COMPLETED)
