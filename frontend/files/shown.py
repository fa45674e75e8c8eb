"""A person's own scenes as their page shows them, for downloads, the API and the gallery."""

import time
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, QuerySet

import ink.scene
from scenes import store, tasks
from scenes.live import broker, predictions
from scenes.models import Scene, Stroke

SECONDS_FOR_LABELS = 5


def with_ink(owner: User) -> QuerySet[Scene]:
    drawn = Stroke.objects.filter(scene=OuterRef("pk"), state=Stroke.State.DRAWN)
    return Scene.objects.filter(Exists(drawn), owner=owner)


def predicted(scenes: Iterable[Scene]) -> dict[UUID, list[dict[str, Any]]]:
    """The groups of each scene's newest prediction, without rankings where its live labels are off."""
    live = {scene.pk: scene.rules.live_labels for scene in scenes}
    return {
        scene_id: prediction.groups if live[scene_id] else [group | {"ranking": []} for group in prediction.groups]
        for scene_id, prediction in predictions.load(live).items()
    }


def as_shown(scene: Scene) -> ink.scene.Scene:
    """With its proposed groups and its guesses. A running worker gets a moment to catch up with the last edit."""
    if scene.stroke_count and _labels_lag(scene):
        if predictions.request(scene.pk):
            tasks.call_worker()
        deadline = time.monotonic() + SECONDS_FOR_LABELS
        while broker.worker_alive() and time.monotonic() < deadline and _labels_lag(scene):
            time.sleep(0.05)
    groups = predicted([scene]).get(scene.pk, [])
    return store.load([scene])[scene.pk].to_ink(groups)


def _labels_lag(scene: Scene) -> bool:
    prediction = predictions.load([scene.pk]).get(scene.pk)
    return prediction is None or prediction.revision < scene.revision
