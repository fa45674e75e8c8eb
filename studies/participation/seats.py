"""A study's places and prompts: who holds them, and which are left."""

import random
from collections import Counter
from datetime import timedelta
from typing import Any

from django.db.models import Case, CharField, Count, Q, QuerySet, Value, When
from django.utils import timezone

from studies.models import Entry, Participant, Protocol, Study

Status = Participant.Status


def quiet(study: Study) -> QuerySet[Participant]:
    """Active participants who have neither turned a page nor drawn for too long."""
    cutoff = timezone.now() - timedelta(minutes=study.idle_minutes)
    return study.participants.filter(
        Q(scene=None) | Q(scene__updated_at__lt=cutoff), status="active", seen_at__lt=cutoff
    )


def release_idle(study: Study) -> None:
    """Call before handing anything out, so that one who comes back has to ask for their place again."""
    quiet(study).update(status=Status.IDLE)


def with_standing(study: Study) -> QuerySet[Any]:
    """Participants with `standing`: their status, counting those who are quiet as idle already."""
    idle = When(pk__in=quiet(study), then=Value(Status.IDLE.value))
    return study.participants.annotate(standing=Case(idle, default="status", output_field=CharField()))


def holders(study: Study) -> QuerySet[Participant]:
    taking_part = study.participants.filter(status__in=[Status.ACTIVE, Status.COMPLETED], discarded=False)
    return taking_part.exclude(pk__in=quiet(study))


def has_place(study: Study) -> bool:
    return study.cap is None or holders(study).count() < study.cap


def is_full(study: Study) -> bool:
    protocol = study.protocol()
    return not has_place(study) or (protocol.prompted and not wanted(study, protocol))


def wanted(study: Study, protocol: Protocol) -> dict[str, int]:
    """The categories below their quota, each with how many drawings of it are kept or being made."""
    being_made = Q(scene__in=holders(study).filter(status=Status.ACTIVE).values("scene"))
    counted = (
        study.entries.filter(Q(scene__submitted_at__isnull=False) | being_made, participant__discarded=False)
        .exclude(status=Entry.Status.DISCARDED)
        .values_list("prompt")
        .annotate(Count("pk"))
    )
    filled = Counter(dict(counted))
    return {name: filled[name] for name in protocol.groups[0]["categories"] if filled[name] < protocol.quota}


def deal(participant: Participant) -> str | None:
    """One of the emptiest categories that this person has not drawn, if any is left."""
    protocol = participant.rules
    drawn = set(participant.entries.filter(scene__submitted_at__isnull=False).values_list("prompt", flat=True))
    everything = dict.fromkeys(protocol.groups[0]["categories"], 0)
    filled = wanted(participant.study, protocol) if participant.study else everything
    left = [name for name in filled if name not in drawn]
    return min(left, key=lambda name: (filled[name], random.random()), default=None)
