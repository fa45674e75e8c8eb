"""Seats: a study with a cap has that many, and only someone who holds one can complete it.

A seat is taken on joining and kept for good on completing. It is given up by going idle, withdrawing or being
discarded.
"""

from datetime import timedelta
from typing import Any

from django.contrib.postgres.functions import TransactionNow
from django.db.models import Case, CharField, Exists, OuterRef, QuerySet, Value, When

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


def has_free_seat(study: Study, without: Participant | None = None) -> bool:
    return study.cap is None or seated(study, without).count() < study.cap


def claim(participant: Participant) -> bool:
    """Seats an idle participant if there is room, and returns whether they may go on. Needs the study's lock."""
    if participant.discarded:
        return participant.status == Status.COMPLETED
    if participant.status == Status.IDLE:
        if study := participant.study:
            release_idle(study)
        if study is None or has_free_seat(study):
            participant.status = Status.ACTIVE
            participant.save(update_fields=["status"])
    return participant.status in (Status.ACTIVE, Status.COMPLETED)
