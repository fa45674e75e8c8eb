"""How a person comes into a study, and leaves it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from scenes.live import broker
from scenes.models import Scene
from studies.design.protocols import group_orders
from studies.design.recruiters import recruiter_of
from studies.design.task_types import task_of
from studies.locking import lock_study, locked
from studies.models import Job, Link, Participant, Protocol, Study
from studies.participation import flow, links, seats
from studies.participation.splits import split_of
from studies.review.selection import BLANK

Stage, Status = Participant.Stage, Participant.Status
PEOPLE_A_BROWSER = 3
"""Enough for a family or a library's computer. A timed recruiter pays, and its people get a browser each."""
TURNS_USED = (Status.COMPLETED, Status.SCREENED_OUT)
HOLDERS_TRIED = 5


class Closed(Exception):
    """The study takes no new participants this way."""


class Full(Exception):
    """The study has no free seat, or wants no more drawings."""


class AlreadyJoined(Exception):
    """Someone has joined with this recruitment ID."""


class NoId(Exception):
    """The study's recruiter identifies people, and the link does not."""


class BrowserUsed(Exception):
    """As many people have joined in this browser as may."""


def is_full(study: Study) -> bool:
    """Whether the next person to come by the shared link would be turned away."""
    try:
        _find_room(study, None, has_id=recruiter_of(study).needs_id)
    except Full:
        return True
    return False


def _find_room(study: Study, leaving: Participant | None, *, has_id: bool) -> Participant | None:
    """Raises `Full`, or returns whoever must let go of a prompt for the newcomer."""
    if not seats.has_free_seat(study, leaving, has_id=has_id):
        raise Full
    if _has_prompts(study, leaving):
        return None
    drawing = study.trials.filter(finished_at=None).values("participant")
    holders = seats.replaceable(study, has_id=has_id).filter(pk__in=drawing)
    for holder in seats.quietest_first(holders)[:HOLDERS_TRIED]:
        if _has_prompts(study, holder):
            return holder
    raise Full


def _has_prompts(study: Study, without: Participant | None) -> bool:
    return not task_of(study.protocol()).is_filled(study, without)


def check_admission(
    study: Study,
    recruitment: Mapping[str, str],
    link: Link | None = None,
    replaces: Participant | None = None,
    browser: str = "",
) -> Participant | None:
    """Raises what `join` would, and changes nothing. Returns whoever must let go of a prompt for the newcomer."""
    recruiter = recruiter_of(study)
    if (key := recruiter.key(recruitment)) and study.participants.filter(recruitment_key=key).exists():
        raise AlreadyJoined
    if not (study.is_open and (link or study.shared_link) and task_of(study.protocol()).takes_participants):
        raise Closed
    leaving = replaces if replaces and _leaves_seat(replaces) else None
    if browser and not link:
        if recruiter.needs_id and not key:
            raise NoId
        if not key and study.participants.filter(browser=browser, status=Status.SCREENED_OUT).exists():
            raise BrowserUsed  # or Back and "someone new" would be a second try at the questions
        if key or (study.cap and not study.protocol().classroom):  # pupils take turns at a tablet
            here = study.participants.filter(Q(browser=browser) | Q(pk=replaces.pk if replaces else None))
            counted = here.filter(Q(pk__in=seats.seated(study, leaving)) | Q(status__in=TURNS_USED) | Q(discarded=True))
            if counted.count() >= (1 if key and recruiter.timed else PEOPLE_A_BROWSER):
                raise BrowserUsed
    return _find_room(study, leaving, has_id=bool(key))


@transaction.atomic
def join(
    study: Study,
    recruitment: Mapping[str, str] | None = None,
    *,
    protocol: Protocol | None = None,
    link: Link | None = None,
    access_key: str | None = None,
    replaces: Participant | None = None,
    browser: str = "",
) -> Participant:
    """Records consent to `protocol` (the newest by default), unless it is a class's, and leads to the first step.

    A browser acts for them once its session holds their `access_key`. Joining again with the same key, as a double
    click does, returns the same person. The key is also the receipt for a personal `link`. Whoever had that browser
    before, `replaces`, steps away only if the newcomer gets in. `browser` stands for a stranger's browser, which needs
    an ID if the recruiter gives one and may bring in only a few people. It is empty for the team's own devices.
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
    if holder := check_admission(study, recruitment, link, replaces, browser):
        study.participants.filter(pk=holder.pk).update(status=Status.IDLE)
    participant.recruitment, participant.browser = recruitment, browser
    participant.recruitment_key = recruiter_of(study).key(recruitment)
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
    participant.seen_at = timezone.now()
    participant.consented_at = None if protocol.classroom else participant.seen_at
    participant.save()
    return flow.advance(participant)


def step_away(participant: Participant) -> None:
    """They have left a device. That frees their seat at once, unless a resume link may have taken them to another."""
    with locked(participant) as participant:
        if _leaves_seat(participant):
            participant.status = Status.IDLE


def _leaves_seat(participant: Participant) -> bool:
    return participant.status == Status.ACTIVE and not participant.links.filter(resumes=True).exists()


def screen_out(participant: Participant) -> None:
    """Ends their part for good, with no completion. Their seat is free, and their answers and drawings stay.

    It may be called with the participant locked, since it brings the caller's copy up to date.
    """
    with locked(participant) as fresh:
        if fresh.status in (Status.ACTIVE, Status.IDLE, Status.COMPLETED) and not fresh.approved_at:
            fresh.status, fresh.completed_at = Status.SCREENED_OUT, None
            links.revoke(fresh)
            scenes = Scene.objects.filter(trial__participant=fresh, trial__finished_at=None)
            scenes.update(access_key="")
            transaction.on_commit(partial(broker.push_recheck, list(scenes.values_list("pk", flat=True))))
    participant.status, participant.completed_at = fresh.status, fresh.completed_at


def withdraw(participant: Participant) -> None:
    """Deletes drawings and answers. What stays is what paying needs: who, when, and how many scenes."""
    with locked(participant) as participant:
        if participant.status == Status.WITHDRAWN:
            return
        submitted = participant.trials.filter(practice=False, scene__submitted_at__isnull=False).exclude(BLANK)
        participant.withdrawn_scenes = submitted.count()
        if participant.withdrawn_scenes:  # reports show drawings
            Job.objects.filter(study=participant.study_id, kind=Job.Kind.EVALUATE).delete()
        Scene.objects.filter(trial__participant=participant).delete()
        participant.trials.all().delete()
        participant.decisions.all().delete()
        links.revoke(participant)
        participant.answers, participant.discarded, participant.reason = {}, False, ""
        participant.browser = ""
        participant.status, participant.withdrawn_at = Status.WITHDRAWN, timezone.now()
