"""A study's scenes with their ink, read a batch at a time so that memory stays flat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

from django.db.models import QuerySet

from ink.scene import Scene
from scenes import store
from studies.models import Entry

BATCH = 100
POINTS_A_BATCH = 200_000


@dataclass
class Submission:
    entry: Entry
    stored: store.StoredScene

    @cached_property
    def scene(self) -> Scene:
        """The finished scene with the labels after review. Its objects are in the order of `stored.objects`."""
        entry, ink = self.entry, self.stored.to_ink()
        objects = (
            replace(drawn, label=entry.corrections.get(key, drawn.label))
            for key, drawn in zip(self.stored.objects, ink.objects, strict=True)
        )
        return replace(
            ink,
            objects=tuple(objects),
            scene_id=entry.name,
            participant=entry.participant.pseudonym,
            scene_type=entry.group,
            split=entry.split,
            participant_split=entry.participant.split,
            labels_shown=entry.labels_shown,
        )


def with_details(entries: QuerySet[Entry]) -> QuerySet[Entry]:
    return entries.select_related("participant", "scene").defer("scene__vocabulary", "scene__clients")


def load_submissions(entries: Sequence[Entry]) -> list[Submission]:
    stored = store.load([entry.scene for entry in entries])
    return [Submission(entry, stored[entry.scene_id]) for entry in entries]


def batches(entries: QuerySet[Entry]) -> Iterator[list[Submission]]:
    """In order of arrival."""
    entries, last = with_details(entries).order_by("pk"), 0
    while batch := list(entries.filter(pk__gt=last)[:BATCH]):
        points = accumulate((entry.scene.point_count for entry in batch), initial=0)
        batch = [entry for entry, before in zip(batch, points, strict=False) if before < POINTS_A_BATCH]
        yield load_submissions(batch)
        last = batch[-1].pk


def scenes_of(entries: QuerySet[Entry]) -> Iterator[Scene]:
    return (submission.scene for batch in batches(entries) for submission in batch)
