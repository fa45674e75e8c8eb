"""One definition of a filter, so that the contact sheet, the queue and the export hold the same scenes."""

from dataclasses import asdict, dataclass

from django.db.models import Count, Q, QuerySet

from studies.models import Study, Trial

DISCARDED = Q(status=Trial.Status.DISCARDED) | Q(participant__discarded=True)
BLANK = Q(measured_at__isnull=False, stroke_count=0)
"""Time ran out with nothing drawn. Such a trial can be reviewed, but is never counted as a scene."""
STATUSES = {
    "kept": ~DISCARDED,
    "unreviewed": Q(status=Trial.Status.UNREVIEWED, participant__discarded=False),
    "accepted": Q(status=Trial.Status.ACCEPTED, participant__discarded=False),
    "discarded": DISCARDED,
    "all": Q(measured_at__isnull=False),
}
FLAGS = {"hurried": Q(hurried=True), "copy": Q(copy_of__isnull=False), "timed_out": Q(scene__timed_out=True)}


@dataclass(frozen=True)
class Selection:
    """An empty field does not filter. The default is every submitted scene that is not discarded."""

    status: str = "kept"
    participant: str = ""
    group: str = ""
    category: str = ""
    flag: str = ""
    split: str = ""
    condition: str = ""
    prompt: str = ""
    """The id of a row of the prompt list."""

    def query(self) -> Q:
        query = Q(measured_at__isnull=False) & STATUSES[self.status]
        exact = {"participant__pseudonym": self.participant, "group": self.group, "split": self.split}
        exact |= {"condition": self.condition, "prompt_key": self.prompt}
        query &= Q(**{field: value for field, value in exact.items() if value})
        if self.category:
            query &= Q(labels__contains=[self.category])
        return query & FLAGS[self.flag] if self.flag else query

    def trials(self, study: Study) -> QuerySet[Trial]:
        return study.trials.filter(self.query())

    def described(self) -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if value}

    def counts(self, study: Study) -> dict[str, int]:
        """How many scenes it holds, and how many it leaves out and why."""
        others = ~self.query() & Q(measured_at__isnull=False)
        return study.trials.aggregate(
            selected=Count("pk", filter=self.query() & ~BLANK),
            blank=Count("pk", filter=self.query() & BLANK),
            discarded=Count("pk", filter=others & DISCARDED),
            filtered_out=Count("pk", filter=others & ~DISCARDED),
            unsubmitted=Count("pk", filter=Q(measured_at=None, scene__isnull=False)),
        )


def in_words(counts: dict[str, int]) -> str:
    reasons = {"discarded": "discarded", "filtered_out": "outside the filter", "unsubmitted": "not submitted"}
    reasons["blank"] = "blank (only in trials.csv)"
    parts = [f"{counts[reason]:,} {words}" for reason, words in reasons.items() if counts[reason]]
    total = sum(counts[reason] for reason in reasons)
    return f"{total:,} left out" + (f": {', '.join(parts)}" if parts else "")
