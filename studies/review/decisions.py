"""Review. Decisions are only added or marked as undone, and what holds now is worked out from those that stand."""

from functools import partial

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from ink.errors import InputError
from scenes.live import broker
from scenes.models import Scene, Stroke
from studies.locking import lock_study
from studies.models import Decision, Participant, Trial
from studies.participation import links, seats
from studies.review import quality
from studies.review.selection import STATUSES
from studies.submissions import load_submissions

Action = Decision.Action
REASONS = ("Not a real scene", "Not recognisable", "Careless or scribbled", "Writing instead of drawing", "A copy")
VERDICTS = {Action.ACCEPT.value: Trial.Status.ACCEPTED, Action.DISCARD.value: Trial.Status.DISCARDED}


def accept(trial: Trial, user: User) -> Decision:
    return _decide(user, trial.participant, trial, Action.ACCEPT)


def discard(trial: Trial, user: User, reason: str) -> Decision:
    return _decide(user, trial.participant, trial, Action.DISCARD, reason)


def relabel(trial: Trial, user: User, object_key: str, label: str) -> Decision:
    """The participant's own label stays as it is."""
    if not Stroke.objects.filter(scene=trial.scene_id, object_key=object_key, state=Stroke.State.DRAWN).exists():
        raise InputError("This scene has no such object.")
    return _decide(user, trial.participant, trial, Action.RELABEL, label, object_key)


def exclude(participant: Participant, user: User, reason: str) -> Decision:
    """Discards all of a participant's scenes, later ones too, and revokes their unused link.

    Each scene keeps its own verdict, for if this is undone.
    """
    return _decide(user, participant, None, Action.EXCLUDE, reason)


@transaction.atomic
def accept_all(trials: QuerySet[Trial], user: User) -> int:
    """Accepts those that are unreviewed, with a decision for each."""
    waiting = trials.filter(STATUSES["unreviewed"])
    rows = list(waiting.select_for_update(of=["self"], no_key=True).values_list("pk", "participant"))
    decisions = (Decision(trial_id=key, participant_id=who, action=Action.ACCEPT, made_by=user) for key, who in rows)
    Decision.objects.bulk_create(decisions, batch_size=1000)
    return Trial.objects.filter(pk__in=[key for key, _ in rows]).update(status=Trial.Status.ACCEPTED)


@transaction.atomic
def undo(decision: Decision, user: User) -> None:
    _lock(decision.participant, decision.trial)
    Decision.objects.filter(pk=decision.pk, undone_at=None).update(undone_by=user, undone_at=timezone.now())
    _add_up(decision)


@transaction.atomic
def _decide(
    user: User, participant: Participant, trial: Trial | None, action: str, text: str = "", object_key: str = ""
) -> Decision:
    """Repeating the last decision, as a double click does, adds nothing: one undo takes it back."""
    _lock(participant, trial)
    last = participant.decisions.filter(trial=trial, undone_at=None).order_by("pk").last()
    if last and (last.action, last.text, last.object_key) == (action, text, object_key):
        return last
    decision = participant.decisions.create(trial=trial, action=action, text=text, object_key=object_key, made_by=user)
    _add_up(decision)
    return decision


def _lock(participant: Participant, trial: Trial | None) -> None:
    """Raises `DoesNotExist` if a withdrawal or the study's deletion came first."""
    if participant.study:
        participant.study = lock_study(participant.study)
    participant.refresh_from_db(fields=["status", "discarded"])
    if trial:
        trial.refresh_from_db(fields=["status"])


def _add_up_exclusions(participant: Participant, reasons: list[str]) -> None:
    """Someone who is taken back in mid-study may find that their seat has gone to another."""
    taken_back, study = participant.discarded and not reasons, participant.study
    if taken_back and study and participant.status == Participant.Status.ACTIVE and not seats.has_free_seat(study):
        participant.status = Participant.Status.IDLE
    if reasons:
        links.revoke(participant)
    participant.discarded, participant.reason = bool(reasons), reasons[-1] if reasons else ""
    participant.save(update_fields=["discarded", "reason", "status"])
    if participant.status != Participant.Status.COMPLETED:  # their page stops, so that they draw nothing in vain
        scenes = Scene.objects.filter(trial__participant=participant, trial__finished_at=None)
        scenes.update(access_key="" if reasons else participant.access_key)
        transaction.on_commit(partial(broker.push_recheck, list(scenes.values_list("pk", flat=True))))


def _add_up(changed: Decision) -> None:
    participant, trial = changed.participant, changed.trial
    in_force = list(participant.decisions.filter(trial=trial, undone_at=None).order_by("pk"))
    if trial is None:
        _add_up_exclusions(participant, [decision.text for decision in in_force])
        return
    trial.status, trial.reason, trial.corrections = Trial.Status.UNREVIEWED, "", {}
    for decision in in_force:
        if decision.action == Action.RELABEL:
            trial.corrections[decision.object_key] = decision.text
        else:
            trial.status, trial.reason = VERDICTS[decision.action], decision.text
    trial.save(update_fields=["status", "reason", "corrections"])
    if changed.action == Action.RELABEL:
        [submission] = load_submissions([trial])
        trial.labels, trial.min_label_probability = (
            quality.labels_in(submission.scene),
            quality.min_label_probability(submission),
        )
        trial.save(update_fields=["labels", "min_label_probability"])


def in_order(trials: QuerySet[Trial], *, by_doubt: bool) -> QuerySet[Trial]:
    """Random, and the same every time; or the scenes that the model doubts most first."""
    if by_doubt:
        return trials.annotate(rank=Coalesce(F("min_label_probability"), 2.0)).order_by("rank", "shuffle")
    return trials.order_by("shuffle")


def neighbour(trials: QuerySet[Trial], trial: Trial, *, by_doubt: bool, backwards: bool = False) -> Trial | None:
    """The one of `trials` after `trial` in the queue, which goes round. `trial` need not be among them."""
    queue = in_order(trials.exclude(pk=trial.pk), by_doubt=by_doubt)
    queue, beyond = (queue.reverse(), "lt") if backwards else (queue, "gt")
    later = Q(**{f"shuffle__{beyond}": trial.shuffle})
    if by_doubt:
        rank = 2.0 if trial.min_label_probability is None else trial.min_label_probability
        later = Q(**{f"rank__{beyond}": rank}) | (Q(rank=rank) & later)
    return queue.filter(later).first() or queue.first()
