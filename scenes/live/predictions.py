"""Stored predictions as a browser may see them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple
from uuid import UUID

import msgspec
from django.db.models import F, Q
from django.utils import timezone

from scenes.models import Prediction, Scene


class StoredPrediction(NamedTuple):
    revision: int
    model_id: str
    graph_id: str
    groups: list[dict[str, Any]]
    """The `objects` of the protocol's `labels` message, with their rankings whether or not those are shown."""


def load(scene_ids: Iterable[UUID]) -> dict[UUID, StoredPrediction]:
    """The newest prediction of each scene that has one."""
    rows = Prediction.objects.filter(scene__in=scene_ids).values_list("scene", *StoredPrediction._fields)
    return {scene_id: StoredPrediction(*fields) for scene_id, *fields in rows}


def labels_message(prediction: Mapping[str, Any], *, shown: bool) -> str:
    """The protocol's `labels` message. Every ranking bound for a browser passes through here."""
    hidden: dict[str, Any] = {} if shown else {"ranking": [], "network": None}
    message = {
        "type": "labels",
        "revision": prediction["revision"],
        "model": prediction["model_id"],
        "graph": prediction["graph_id"],
        "objects": [group | hidden for group in prediction["groups"]],
    }
    return msgspec.json.encode(message).decode()


def newer_than(scene_id: UUID, revision: int) -> tuple[int, str] | None:
    """The revision and message of the scene's stored labels, if they are newer."""
    found = Prediction.objects.filter(scene=scene_id, revision__gt=revision)
    row = found.annotate(rules=F("scene__rules")).values().first()
    return (row["revision"], labels_message(row, shown=row["rules"].live_labels)) if row else None


def request(scene_id: UUID) -> bool:
    """Put a scene in line if it has ink that its labels do not cover, as one opened from a file has."""
    lagging = Q(prediction__isnull=True) | Q(prediction__revision__lt=F("revision"))
    idle = Scene.objects.filter(lagging, pk=scene_id, stroke_count__gt=0, waiting_since__isnull=True)
    return idle.update(waiting_since=timezone.now()) > 0
