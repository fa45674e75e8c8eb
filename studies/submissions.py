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
class Record:
    entry: Entry
    drawing: store.Drawing

    @cached_property
    def scene(self) -> Scene:
        """The finished scene with the labels after review. Its objects are in the order of `drawing.objects`."""
        entry, drawn = self.entry, self.drawing.to_ink()
        objects = (
            replace(thing, label=entry.corrections.get(key, thing.label))
            for key, thing in zip(self.drawing.objects, drawn.objects, strict=True)
        )
        return replace(
            drawn,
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


def records(entries: Sequence[Entry]) -> list[Record]:
    drawings = store.drawings([entry.scene for entry in entries])
    return [Record(entry, drawings[entry.scene_id]) for entry in entries]


def batches(entries: QuerySet[Entry]) -> Iterator[list[Record]]:
    """In order of arrival."""
    entries, last = with_details(entries).order_by("pk"), 0
    while batch := list(entries.filter(pk__gt=last)[:BATCH]):
        points = accumulate((entry.scene.point_count for entry in batch), initial=0)
        batch = [entry for entry, before in zip(batch, points, strict=False) if before < POINTS_A_BATCH]
        yield records(batch)
        last = batch[-1].pk


def scenes_of(entries: QuerySet[Entry]) -> Iterator[Scene]:
    return (record.scene for batch in batches(entries) for record in batch)
