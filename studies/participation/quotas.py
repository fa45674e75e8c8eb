"""Quotas: how many drawings of each category or prompt a study has, which it still wants, and which are surplus.

Dealing, the dashboard and the export all count here: objects in scenes that are kept, by their label after review.
Surplus is worked out and never stored, so it follows every discard, fixed label and change of quota.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from django.db.models import Count, F, Func, Q, QuerySet, Window
from django.db.models.functions import RowNumber

from studies.models import Participant, Study, Trial
from studies.participation import seats
from studies.review.selection import Selection

Quota = Mapping[str, int]


def _counted(study: Study) -> QuerySet[Trial]:
    """Someone who is screened out after drawing gives up their prompts with their seat, for whoever takes it."""
    return Selection().trials(study).exclude(participant__status=Participant.Status.SCREENED_OUT)


def label_counts(trials: QuerySet[Trial]) -> Counter[str]:
    each = trials.annotate(label=Func("labels", function="unnest", output_field=Trial.labels.field.base_field))
    return Counter(dict(each.values_list("label").annotate(count=Count("*"))))


def kept(study: Study) -> Counter[str]:
    return label_counts(_counted(study))


def unfilled(study: Study, quota: Quota, without: Participant | None = None) -> dict[str, int]:
    """The categories below their quota, each with how many drawings of it are kept or being made."""
    being_made = study.trials.filter(measured_at=None, participant__in=seats.seated(study, without))
    filled = kept(study) + Counter(being_made.values_list("prompt", flat=True))
    return {name: filled[name] for name, wanted in quota.items() if filled[name] < wanted}


def with_ink(study: Study) -> QuerySet[Trial]:
    """The kept trials that fill a quota. One whose time ran out on an empty canvas does not."""
    return _counted(study).filter(stroke_count__gt=0)


def drawings(study: Study, condition: str, *, by: str, without: Participant | None = None) -> QuerySet[Any]:
    """Each value of the trials' field `by`, with the `count` of drawings in a condition that are kept or being made."""
    being_made = Q(measured_at=None, participant__in=seats.seated(study, without))
    counted = (with_ink(study) | study.trials.filter(being_made)).filter(condition=condition)
    return counted.values_list(by).annotate(count=Count("*"))


def surplus_of_prompts(study: Study, quota: int) -> set[int]:
    """The kept trials that were finished after their prompt had its quota in their condition."""
    place = Window(RowNumber(), partition_by=[F("prompt_key"), F("condition")], order_by=[F("finished_at"), F("pk")])
    ranked = with_ink(study).exclude(prompt_key="").annotate(place=place)
    return set(ranked.filter(place__gt=quota).values_list("pk", flat=True))


def surplus(study: Study, quota: Quota) -> set[int]:
    """The kept trials that add nothing to any quota. The first to be finished count, and fixed labels come last."""
    counts = kept(study) if quota else Counter()
    room = {name: wanted for name, wanted in quota.items() if counts[name] > wanted}
    if not room:
        return set()
    rivals = _counted(study).filter(labels__overlap=list(room)).order_by("finished_at", "pk")
    found = set()
    for key, labels, _ in sorted(rivals.values_list("pk", "labels", "prompt"), key=lambda row: row[2] not in row[1]):
        if all(room.get(label, 1) <= 0 for label in labels):
            found.add(key)
        for label in labels:
            if label in room:
                room[label] -= 1
    return found
