"""A study in figures, for the dashboard and the filters."""

from collections import Counter, defaultdict
from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import Count, F, FilteredRelation, Q
from django.db.models.functions import Greatest
from django.utils import timezone

from studies.design.listed_prompts import ListedPrompts
from studies.design.task import TaskType
from studies.export.recruitment import with_scene_counts
from studies.models import Allocation, Participant, Prompt, Study
from studies.participation import quotas, seats
from studies.review.selection import BLANK, STATUSES, Selection

Status = Participant.Status
PROMPTS_SHOWN = 60


class Bar(NamedTuple):
    name: str
    value: int
    out_of: int
    is_quota: bool = False
    """Otherwise `out_of` only sets the scale."""
    surplus: int = 0
    key: str = ""
    """What review filters by, if not the name."""


def people(study: Study) -> dict[str, int]:
    """Each person counts once, and the discarded apart, as for the cap.

    More can have completed than the cap allows only if it was lowered, or a discard was undone. They are `over_cap`.
    """
    rows = seats.with_effective_status(study).values_list("effective_status", "discarded")
    counted = Counter("discarded" if discarded else status for status, discarded in rows)
    counted["over_cap"] = 0 if study.cap is None else max(0, counted[Status.COMPLETED] - study.cap)
    counted[Status.COMPLETED] -= counted["over_cap"]
    return {name: counted[name] for name in (*Status.values, "discarded", "over_cap")}


def scenes(study: Study) -> dict[str, int]:
    counts = {status: Count("pk", filter=condition) for status, condition in STATUSES.items()}
    counts |= {"kept": Count("pk", STATUSES["kept"] & ~BLANK), "blank": Count("pk", STATUSES["kept"] & BLANK)}
    flagged = Count("pk", filter=STATUSES["kept"] & (Q(hurried=True) | Q(copy_of__isnull=False)))
    return Selection("all").trials(study).aggregate(flagged=flagged, **counts)


def drawing_now(study: Study) -> list[dict[str, Any]]:
    """Those who hold a seat and have not completed or are at an extra drawing, with the trial that each has open."""
    lately = timezone.now() - timedelta(minutes=study.idle_minutes)
    at_work = study.trials.filter(finished_at=None, scene__updated_at__gte=lately).values("participant")
    active = with_scene_counts(seats.seated(study).filter(Q(status=Status.ACTIVE) | Q(pk__in=at_work)))
    active = active.annotate(open=FilteredRelation("trials", condition=Q(trials__finished_at=None)))
    doing = {
        "group": F("open__group"),
        "prompt": F("open__prompt"),
        "condition": F("open__condition"),
        "strokes": F("open__scene__stroke_count"),
    }
    rows = active.annotate(last=Greatest("seen_at", "open__scene__updated_at"), **doing).order_by("pk")
    return [
        {**row, "quiet": max(0, (timezone.now() - row["last"]) // timedelta(minutes=1))}
        for row in rows.values("pk", "pseudonym", "stage", "scenes", "blank_trials", "last", *doing)
    ]


def by_group(study: Study, task: TaskType) -> list[Bar]:
    """Kept scenes in each group."""
    kept = dict(Selection().trials(study).exclude(BLANK).values_list("group").annotate(Count("pk")).order_by("group"))
    counts = {group.name: 0 for group in task.groups} | kept
    return [Bar(name, count, max([1, *counts.values()])) for name, count in counts.items()]


def by_category(study: Study, task: TaskType) -> list[Bar]:
    """Kept objects of each category, the emptiest first."""
    counts = {name: 0 for group in task.groups for name in group.categories} | quotas.kept(study)
    quota, fullest = task.quota(), max([1, *counts.values()])
    return [
        Bar(name, min(count, quota[name]), quota[name], True, max(0, count - quota[name]))
        if name in quota
        else Bar(name, count, fullest)
        for name, count in sorted(counts.items(), key=lambda pair: pair[::-1])
    ]


def by_condition(study: Study, task: TaskType) -> list[dict[str, Any]]:
    """Each condition's people who hold a seat, and its kept trials."""
    counts = {
        "drawings": Count("pk", ~BLANK),
        "blank": Count("pk", BLANK),
        "timed_out": Count("pk", Q(scene__timed_out=True)),
    }
    kept = Selection().trials(study).exclude(condition="").values("condition").annotate(**counts).order_by("condition")
    rows = {name: {"condition": name} for name in task.conditions if name} | {row["condition"]: row for row in kept}
    orders = Allocation.objects.filter(participant__in=seats.seated(study)).values_list("conditions", flat=True)
    seated = Counter(name for order in orders for name in order)
    return [{"drawings": 0, "blank": 0, "timed_out": 0, "people": seated[name], **row} for name, row in rows.items()]


def drawings_of_prompts(study: Study) -> Counter[str]:
    return Counter(dict(quotas.with_ink(study).values_list("prompt_key").annotate(Count("pk"))))


def by_prompt(study: Study, task: TaskType) -> dict[str, Any]:
    """How many of the list's prompts have their quota in all their conditions, and bars for the emptiest."""
    if not isinstance(task, ListedPrompts):
        return {}
    kept = quotas.with_ink(study).values_list("prompt_key", "condition").annotate(Count("pk"))
    counts, quota = {(key, condition): count for key, condition, count in kept}, task.protocol.quota or 0
    rows: dict[str, int] = {}
    cells: dict[str, list[int]] = defaultdict(list)
    for condition in task.conditions:
        for key, row in task.rows_for(condition).items():
            rows.setdefault(key, row)
            cells[key].append(counts.get((key, condition), 0))
    counted = {key: sum(min(count, quota or count) for count in each) for key, each in cells.items()}
    emptiest = sorted(cells, key=lambda key: (counted[key] / len(cells[key]), rows[key]))[:PROMPTS_SHOWN]
    found = Prompt.objects.select_related("image", "sound").in_bulk([rows[key] for key in emptiest])
    fullest = max([1, *counted.values()])
    bars = [
        Bar(str(found[rows[key]]), done, quota * len(cells[key]) or fullest, bool(quota), sum(cells[key]) - done, key)
        for key in emptiest
        for done in [counted[key]]
    ]
    return {"bars": bars, "count": len(cells), "filled": sum(min(each) >= quota for each in cells.values())}


def names(study: Study) -> dict[str, list[str]]:
    """What there is to filter by."""
    drew = study.participants.exclude(status__in=[Status.INVITED, Status.WITHDRAWN])
    return {
        "participant": sorted(drew.values_list("pseudonym", flat=True), key=lambda name: (len(name), name)),
        "group": sorted(study.trials.values_list("group", flat=True).distinct()),
        "condition": sorted(study.trials.exclude(condition="").values_list("condition", flat=True).distinct()),
        "category": sorted(quotas.label_counts(study.trials.all())),
    }
