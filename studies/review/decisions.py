"""Review. Decisions are only added or marked as undone, and what holds now is worked out from those that stand."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from ink.errors import InputError
from studies.models import Decision, Entry, Participant
from studies.review import quality
from studies.review.selection import STATUSES
from studies.submissions import load_submissions

Action = Decision.Action
REASONS = ("Not a real scene", "Not recognisable", "Careless or scribbled", "Writing instead of drawing", "A copy")
VERDICTS = {Action.ACCEPT.value: Entry.Status.ACCEPTED, Action.DISCARD.value: Entry.Status.DISCARDED}


def accept(entry: Entry, user: User) -> Decision:
    return _decide(user, entry.participant, entry, Action.ACCEPT)


def discard(entry: Entry, user: User, reason: str) -> Decision:
    return _decide(user, entry.participant, entry, Action.DISCARD, reason)


def relabel(entry: Entry, user: User, object_key: str, label: str) -> Decision:
    """The participant's own label stays as it is."""
    if not entry.scene.strokes.filter(object_key=object_key, state="drawn").exists():
        raise InputError("This scene has no such object.")
    return _decide(user, entry.participant, entry, Action.RELABEL, label, object_key)


def exclude(participant: Participant, user: User, reason: str) -> Decision:
    """Discards all of a participant's scenes, later ones too. Each keeps its own verdict for if this is undone."""
    return _decide(user, participant, None, Action.EXCLUDE, reason)


@transaction.atomic
def accept_all(entries: QuerySet[Entry], user: User) -> int:
    """Accepts those that are unreviewed, with a decision for each."""
    waiting = entries.filter(STATUSES["unreviewed"])
    rows = list(waiting.select_for_update(of=["self"], no_key=True).values_list("pk", "participant"))
    decisions = (Decision(entry_id=key, participant_id=who, action=Action.ACCEPT, made_by=user) for key, who in rows)
    Decision.objects.bulk_create(decisions, batch_size=1000)
    return Entry.objects.filter(pk__in=[key for key, _ in rows]).update(status=Entry.Status.ACCEPTED)


@transaction.atomic
def undo(decision: Decision, user: User) -> None:
    _lock(decision.participant)
    Decision.objects.filter(pk=decision.pk, undone_at=None).update(undone_by=user, undone_at=timezone.now())
    _add_up(decision)


@transaction.atomic
def _decide(
    user: User, participant: Participant, entry: Entry | None, action: str, text: str = "", object_key: str = ""
) -> Decision:
    """Repeating the last decision, as a double click does, adds nothing: one undo takes it back."""
    _lock(participant)
    last = participant.decisions.filter(entry=entry, undone_at=None).order_by("pk").last()
    if last and (last.action, last.text, last.object_key) == (action, text, object_key):
        return last
    decision = participant.decisions.create(entry=entry, action=action, text=text, object_key=object_key, made_by=user)
    _add_up(decision)
    return decision


def _lock(participant: Participant) -> None:
    Participant.objects.select_for_update(no_key=True).filter(pk=participant.pk).exists()


def _add_up(changed: Decision) -> None:
    participant, entry = changed.participant, changed.entry
    standing = list(participant.decisions.filter(entry=entry, undone_at=None).order_by("pk"))
    if entry is None:
        participant.discarded, participant.reason = bool(standing), standing[-1].text if standing else ""
        participant.save(update_fields=["discarded", "reason"])
        return
    entry.status, entry.reason, entry.corrections = Entry.Status.UNREVIEWED, "", {}
    for decision in standing:
        if decision.action == Action.RELABEL:
            entry.corrections[decision.object_key] = decision.text
        else:
            entry.status, entry.reason = VERDICTS[decision.action], decision.text
    entry.save(update_fields=["status", "reason", "corrections"])
    if changed.action == Action.RELABEL:
        [submission] = load_submissions([entry])
        entry.labels, entry.belief = quality.labels_in(submission.scene), quality.belief(submission)
        entry.save(update_fields=["labels", "belief"])


def in_order(entries: QuerySet[Entry], *, by_doubt: bool) -> QuerySet[Entry]:
    """Random, and the same every time; or the scenes that the model doubts most first."""
    if by_doubt:
        return entries.annotate(rank=Coalesce(F("belief"), 2.0)).order_by("rank", "shuffle")
    return entries.order_by("shuffle")


def neighbour(entries: QuerySet[Entry], entry: Entry, *, by_doubt: bool, backwards: bool = False) -> Entry | None:
    """The one of `entries` after `entry` in the queue, which goes round. `entry` need not be among them."""
    queue = in_order(entries.exclude(pk=entry.pk), by_doubt=by_doubt)
    queue, beyond = (queue.reverse(), "lt") if backwards else (queue, "gt")
    later = Q(**{f"shuffle__{beyond}": entry.shuffle})
    if by_doubt:
        rank = 2.0 if entry.belief is None else entry.belief
        later = Q(**{f"rank__{beyond}": rank}) | (Q(rank=rank) & later)
    return queue.filter(later).first() or queue.first()
