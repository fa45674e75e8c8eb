"""How a person comes into a study, comes back to it, and leaves it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from ink.limits import NAME_LENGTH
from studies.design.protocols import group_orders, lock
from studies.models import Job, Participant, Protocol, Study, new_token
from studies.participation import flow, seats
from studies.participation.flow import Full
from studies.participation.splits import split_of

Status = Participant.Status
RECRUITMENT_PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")


class Closed(Exception):
    """The study takes no new participants this way."""


class AlreadyJoined(Exception):
    """Someone has joined with this recruitment ID, or has used this link."""


def recruitment_key(recruitment: Mapping[str, str]) -> str:
    return recruitment.get("PROLIFIC_PID", "").lower()[:NAME_LENGTH]  # some letters grow in lower case


def check_admission(study: Study, recruitment: Mapping[str, str], invited: Participant | None = None) -> None:
    """Raises what `join` would, and changes nothing."""
    if (key := recruitment_key(recruitment)) and study.participants.filter(recruitment_key=key).exists():
        raise AlreadyJoined
    if not study.is_open or not (invited or study.shared_link):
        raise Closed
    if seats.is_full(study):
        raise Full


@transaction.atomic
def join(
    study: Study,
    recruitment: Mapping[str, str] | None = None,
    *,
    protocol: Protocol | None = None,
    invited: Participant | None = None,
    holder: str | None = None,
) -> Participant:
    """Records consent to `protocol` (the newest by default) and starts the participant.

    Where the protocol has no questions and no practice, `participant.scene` is then their first open scene. A session
    may draw there once it holds `participant.holder`. Joining again with the same `holder` returns the same person.
    """
    study = lock(study)
    if holder and (again := study.participants.filter(holder=holder).first()):
        return again
    recruitment = dict(recruitment or {})
    seats.release_idle(study)
    check_admission(study, recruitment, invited)
    if invited:
        spend_link(invited, holder or "")
    participant = invited or Participant(study=study)
    participant.study, participant.holder = study, holder or participant.holder
    participant.recruitment, participant.recruitment_key = recruitment, recruitment_key(recruitment)
    participant.split = next_split(study)
    return _start(participant, protocol or study.protocol(), seats.holders(study))


def next_split(study: Study) -> str:
    return split_of(study.participants.exclude(split="").count(), study.seed, "participants")


@transaction.atomic
def preview(study: Study) -> Participant:
    """Starts a participant who belongs to no study, and clears away the previews of earlier days."""
    Participant.objects.filter(study=None, seen_at__lt=timezone.now() - timedelta(days=1)).delete()
    return _start(Participant(), study.protocol(), [])


def _start(participant: Participant, protocol: Protocol, others: Iterable[Participant]) -> Participant:
    used = Counter(tuple(other.order) for other in others)
    participant.order = min(group_orders(protocol), key=lambda order: used[tuple(order)])
    participant.protocol = protocol
    participant.status = Status.ACTIVE
    participant.consented_at = participant.seen_at = timezone.now()
    participant.save()
    return participant if protocol.questions else flow.answer(participant, {})


def invite(study: Study, notes: Iterable[str]) -> list[Participant]:
    """One personal link for each note. They take no place until they are used."""
    return Participant.objects.bulk_create(Participant(study=study, note=note, link=new_token()) for note in notes)


def issue_link(participant: Participant) -> None:
    """A link that opens this person's work, once. It replaces any earlier one."""
    participant.link = new_token()
    participant.save(update_fields=["link"])


def spend_link(participant: Participant, receipt: str) -> None:
    """`receipt` stands for the link and the browser that uses it. From now on only that pair finds the participant."""
    usable = Q(link=participant.link) & ~Q(link="") | Q(used_link=receipt) & ~Q(used_link="")
    if not Participant.objects.filter(usable, pk=participant.pk).update(link="", used_link=receipt):
        raise AlreadyJoined
    participant.link, participant.used_link = "", receipt


def step_away(participant: Participant) -> None:
    """Gives up the place and the prompt at once. A link left in this browser's history stops working."""
    row = Participant.objects.filter(pk=participant.pk)
    row.update(link="", used_link="")
    row.filter(status=Status.ACTIVE).update(status=Status.IDLE)


def withdraw(participant: Participant) -> None:
    """Deletes drawings and answers. What stays is what paying needs: who, when, and how many scenes."""
    with flow.locked(participant) as participant:
        if participant.status == Status.WITHDRAWN:
            return
        participant.withdrawn_scenes = participant.entries.filter(scene__submitted_at__isnull=False).count()
        if participant.withdrawn_scenes:  # reports show drawings
            Job.objects.filter(study=participant.study_id, kind=Job.Kind.EVALUATE).delete()
        if participant.scene:
            participant.scene.delete()
        participant.entries.all().delete()
        participant.decisions.all().delete()
        participant.scene, participant.answers, participant.link = None, {}, ""
        participant.discarded, participant.reason = False, ""
        participant.status, participant.withdrawn_at = Status.WITHDRAWN, timezone.now()
