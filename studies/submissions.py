"""A study's scenes with their ink, read a batch at a time so that memory stays flat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

from django.db.models import QuerySet

from ink.scene import Scene
from scenes import store
from studies.models import Trial

BATCH = 100
POINTS_A_BATCH = 200_000


@dataclass
class Submission:
    trial: Trial
    stored: store.StoredScene

    @cached_property
    def scene(self) -> Scene:
        """The finished scene with the labels after review. Its objects are in the order of `stored.objects`."""
        trial, ink = self.trial, self.stored.to_ink()
        objects = (
            replace(drawn, label=trial.corrections[key], proposed=False) if key in trial.corrections else drawn
            for key, drawn in zip(self.stored.objects, ink.objects, strict=True)
        )
        return replace(
            ink,
            objects=tuple(objects),
            scene_id=trial.name,
            participant=trial.participant.pseudonym,
            scene_type=trial.group,
            split=trial.split,
            participant_split=trial.participant.split,
            labels_shown=self.stored.scene.labels_shown,
        )


def with_details(trials: QuerySet[Trial]) -> QuerySet[Trial]:
    return trials.select_related("participant", "scene").defer("scene__clients")


def load_submissions(trials: Sequence[Trial]) -> list[Submission]:
    """Trials that have no scene are left out."""
    stored = store.load([trial.scene for trial in trials if trial.scene])
    return [Submission(trial, stored[trial.scene_id]) for trial in trials if trial.scene_id]


def batches(trials: QuerySet[Trial]) -> Iterator[list[Submission]]:
    """In order of arrival."""
    trials, last = with_details(trials.exclude(scene=None)).order_by("pk"), 0
    while batch := list(trials.filter(pk__gt=last)[:BATCH]):
        points = accumulate((trial.scene.point_count for trial in batch if trial.scene), initial=0)
        batch = [trial for trial, before in zip(batch, points, strict=False) if before < POINTS_A_BATCH]
        yield load_submissions(batch)
        last = batch[-1].pk


def scenes_of(trials: QuerySet[Trial]) -> Iterator[Scene]:
    """Those that have ink."""
    return (submission.scene for batch in batches(trials) for submission in batch if submission.stored.drawn)
