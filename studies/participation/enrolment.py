"""How a person comes into a study, and leaves it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from ink.limits import NAME_LENGTH
from scenes.models import Scene
from studies.design.protocols import group_orders
from studies.design.task_types import task_of
from studies.locking import lock_study, locked
from studies.models import Job, Link, Participant, Protocol, Study
from studies.participation import flow, links, quotas, seats
from studies.participation.splits import split_of

Stage, Status = Participant.Stage, Participant.Status
RECRUITMENT_PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")


class Closed(Exception):
    """The study takes no new participants this way."""


class Full(Exception):
    """The study has no free seat, or wants no more drawings."""


class AlreadyJoined(Exception):
    """Someone has joined with this recruitment ID."""


def recruitment_key(recruitment: Mapping[str, str]) -> str:
    return recruitment.get("PROLIFIC_PID", "").lower()[:NAME_LENGTH]  # some letters grow in lower case


def is_full(study: Study, without: Participant | None = None) -> bool:
    quota = task_of(study.protocol()).quota()
    return not seats.has_free_seat(study, without) or bool(quota and not quotas.unfilled(study, quota, without))


def check_admission(
    study: Study, recruitment: Mapping[str, str], link: Link | None = None, replaces: Participant | None = None
) -> None:
    """Raises what `join` would, and changes nothing."""
    if (key := recruitment_key(recruitment)) and study.participants.filter(recruitment_key=key).exists():
        raise AlreadyJoined
    if not (study.is_open and (link or study.shared_link) and task_of(study.protocol()).takes_participants):
        raise Closed
    if is_full(study, replaces if replaces and _leaves_seat(replaces) else None):
        raise Full


@transaction.atomic
def join(
    study: Study,
    recruitment: Mapping[str, str] | None = None,
    *,
    protocol: Protocol | None = None,
    link: Link | None = None,
    access_key: str | None = None,
    replaces: Participant | None = None,
) -> Participant:
    """Records consent to `protocol` (the newest by default), and takes the participant to their first step.

    A browser acts for them once its session holds their `access_key`. Joining again with the same key, as a double
    click does, returns the same person. The key is also the receipt for a personal `link`. Whoever had that browser
    before, `replaces`, steps away only if the newcomer gets in.
    """
    study = lock_study(study)
    if access_key and (again := study.participants.filter(access_key=access_key).first()):
        return again
    recruitment = dict(recruitment or {})
    participant = study.participants.get(pk=link.participant_id) if link else Participant()
    participant.study, participant.access_key = study, access_key or participant.access_key
    if link:
        links.spend(link, participant.access_key)
    if replaces:
        step_away(replaces)
    seats.release_idle(study)
    check_admission(study, recruitment, link)
    participant.recruitment, participant.recruitment_key = recruitment, recruitment_key(recruitment)
    participant.split = split_of(study.participants.exclude(split="").count(), study.seed, "participants")
    return _start(participant, protocol or study.protocol(), seats.seated(study))


def preview(study: Study) -> Participant:
    """Starts a participant who belongs to no study, and clears away the previews of earlier days."""
    Participant.objects.filter(study=None, seen_at__lt=timezone.now() - timedelta(days=1)).delete()
    with transaction.atomic():
        return _start(Participant(), lock_study(study).protocol(), [])


def _start(participant: Participant, protocol: Protocol, others: Iterable[Participant]) -> Participant:
    used = Counter(tuple(other.order) for other in others)
    participant.order = min(group_orders(protocol), key=lambda order: used[tuple(order)])
    participant.protocol, participant.status = protocol, Status.ACTIVE
    participant.stage = Stage.QUESTIONS if protocol.questions else Stage.PRACTICE
    participant.consented_at = participant.seen_at = timezone.now()
    participant.save()
    return flow.advance(participant)


def step_away(participant: Participant) -> None:
    """They have left a device. That frees their seat at once, unless a resume link may have taken them to another."""
    with locked(participant) as participant:
        if _leaves_seat(participant):
            participant.status = Status.IDLE


def _leaves_seat(participant: Participant) -> bool:
    return participant.status == Status.ACTIVE and not participant.links.filter(resumes=True).exists()


def withdraw(participant: Participant) -> None:
    """Deletes drawings and answers. What stays is what paying needs: who, when, and how many scenes."""
    with locked(participant) as participant:
        if participant.status == Status.WITHDRAWN:
            return
        submitted = participant.trials.filter(practice=False, scene__submitted_at__isnull=False)
        participant.withdrawn_scenes = submitted.count()
        if participant.withdrawn_scenes:  # reports show drawings
            Job.objects.filter(study=participant.study_id, kind=Job.Kind.EVALUATE).delete()
        Scene.objects.filter(trial__participant=participant).delete()
        participant.trials.all().delete()
        participant.decisions.all().delete()
        links.revoke(participant)
        participant.answers, participant.discarded, participant.reason = {}, False, ""
        participant.status, participant.withdrawn_at = Status.WITHDRAWN, timezone.now()
