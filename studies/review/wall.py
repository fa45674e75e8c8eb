"""What a class's wall shows. To hide a drawing is to discard it in review, so the log, undo and the export follow."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import MD5

from ink.scene import Stroke
from scenes.live import predictions
from studies.languages.active import Language
from studies.locking import lock_study
from studies.models import Decision, Protocol, Study, Trial
from studies.review import decisions
from studies.review.selection import Selection
from studies.submissions import load_submissions, with_details

REASON = "Hidden from the wall"


class Named(NamedTuple):
    strokes: Sequence[Stroke]
    name: str = ""
    guessed: bool = False


def drawings(study: Study, *, hidden: bool = False) -> QuerySet[Trial]:
    """The newest first. Someone who joined under a version without a wall was not told of one, and is never on it."""
    found = Selection("discarded" if hidden else "kept").trials(study)
    if hidden:
        found = found.filter(reason=REASON, participant__discarded=False)
    return found.filter(protocol__classroom=True, stroke_count__gt=0).order_by("-finished_at", "-pk")


def stamps(trials: QuerySet[Trial], protocol: Protocol) -> dict[int, str]:
    """For each trial a short text that changes whenever its picture does. No ink is read."""
    rows = trials.values_list("pk", "scene__revision", "corrections", MD5("scene__prediction__groups"))
    return {row[0]: hashlib.sha256(repr((row, protocol.pk)).encode()).hexdigest()[:12] for row in rows}


def named_ink(trials: QuerySet[Trial], protocol: Protocol) -> Iterator[tuple[int, list[Named]]]:
    """Each trial's objects, and last any ink that is in none.

    A typed word shows only if the newest `protocol` allows those, so forbidding them also clears the wall of them.
    """
    submissions = load_submissions(list(with_details(trials)))
    if not submissions:
        return
    predicted = predictions.load(submission.stored.scene.pk for submission in submissions)
    known, names = set(protocol.model.categories), Language.of(protocol).names

    for submission in submissions:
        trial, stored = submission.trial, submission.stored
        rules, prediction = stored.scene.rules, predicted.get(stored.scene.pk)
        allowed = {*known, *(rules.vocabulary or ()), rules.prompt, *trial.corrections.values()}
        scene = stored.to_ink(prediction.groups if prediction and rules.live_labels else ())
        objects = []
        for drawn in scene.objects:
            key = stored.drawn[drawn.numbers[0]].object_key if drawn.numbers else ""
            label = trial.corrections.get(key, drawn.label)
            name = label or drawn.guess or ""
            if not (protocol.own_labels or name in allowed):
                name = ""
            objects.append(Named(drawn.strokes, names.get(name, name), guessed=not label))
        yield trial.pk, [*objects, Named(scene.loose)] if scene.loose else objects


@transaction.atomic
def hide(study: Study, key: int, user: User) -> None:
    """Does nothing to a drawing that is off the wall already, so a second tap or a stale wall is harmless."""
    trial = lock_study(study).trials.get(pk=key)
    if drawings(study).contains(trial):
        decisions.discard(trial, user, REASON)


@transaction.atomic
def put_back(study: Study, key: int, user: User) -> None:
    """A drawing that was discarded for another reason stays so."""
    trial = lock_study(study).trials.get(pk=key)
    for decision in trial.decisions.filter(action=Decision.Action.DISCARD, text=REASON, undone_at=None):
        decisions.undo(decision, user)
