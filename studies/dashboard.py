"""A study in figures, for the dashboard and the filters."""

from collections import Counter
from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import Count, F, Func, Q, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone

from studies.export.recruitment import with_scene_counts
from studies.models import Entry, Participant, Protocol, Study
from studies.participation import seats
from studies.review.selection import STATUSES, Selection


class Bar(NamedTuple):
    name: str
    value: int
    out_of: int


def people(study: Study) -> dict[str, int]:
    counted = Counter(seats.with_standing(study).values_list("standing", flat=True))
    return {status: counted[status] for status in Participant.Status.values}


def scenes(study: Study) -> dict[str, int]:
    counts = {status: Count("pk", filter=condition) for status, condition in STATUSES.items()}
    flagged = Count("pk", filter=STATUSES["kept"] & (Q(hurried=True) | Q(copy_of__isnull=False)))
    return Selection("all").entries(study).aggregate(flagged=flagged, **counts)


def drawing_now(study: Study) -> list[dict[str, Any]]:
    active = with_scene_counts(seats.with_standing(study).filter(standing=Participant.Status.ACTIVE))
    doing = {"group": F("scene__entry__group"), "prompt": F("scene__prompt"), "strokes": F("scene__stroke_count")}
    rows = active.annotate(last=Greatest("seen_at", "scene__updated_at"), **doing).order_by("pk")
    return [
        {**row, "quiet": max(0, (timezone.now() - row["last"]) // timedelta(minutes=1))}
        for row in rows.values("pk", "pseudonym", "stage", "scenes", "last", *doing)
    ]


def by_group(study: Study, protocol: Protocol) -> list[Bar]:
    """Kept scenes, out of the fewest that the cap would bring; with no cap, out of the fullest group's."""
    kept = dict(Selection().entries(study).values_list("group").annotate(Count("pk")).order_by("group"))
    goals = {
        group["name"]: protocol.quota * len(group["categories"])
        if protocol.prompted
        else group["fewest"] * (study.cap or 0)
        for group in protocol.groups
    }
    fullest = max(kept.values(), default=1)
    return [Bar(name, kept.get(name, 0), goals.get(name) or fullest) for name in goals | kept]


def coverage(study: Study, protocol: Protocol) -> list[Bar]:
    """Kept objects of each category, the emptiest first."""
    counts = dict.fromkeys((name for group in protocol.groups for name in group["categories"]), 0) | label_counts(study)
    goal = protocol.quota if protocol.prompted else max([1, *counts.values()])
    return [Bar(name, count, goal) for name, count in sorted(counts.items(), key=lambda pair: pair[::-1])]


def label_counts(study: Study) -> dict[str, int]:
    return _label_counts(Selection().entries(study))


def _label_counts(entries: QuerySet[Entry]) -> dict[str, int]:
    each = entries.annotate(label=Func("labels", function="unnest", output_field=Entry.labels.field.base_field))
    return dict(each.values_list("label").annotate(count=Count("*")))


def names(study: Study) -> dict[str, list[str]]:
    """What there is to filter by."""
    drew = study.participants.exclude(status__in=[Participant.Status.INVITED, Participant.Status.WITHDRAWN])
    return {
        "participant": sorted(drew.values_list("pseudonym", flat=True), key=lambda name: (len(name), name)),
        "group": sorted(study.entries.values_list("group", flat=True).distinct()),
        "category": sorted(_label_counts(study.entries.all())),
    }
