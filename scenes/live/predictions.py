"""Stored predictions as a browser may see them."""

from collections.abc import Iterable
from typing import Any, NamedTuple
from uuid import UUID

import msgspec
from django.db.models import F, Q
from django.utils import timezone

from scenes.models import Prediction, Scene
from scenes.rules import Rules


class StoredPrediction(NamedTuple):
    revision: int
    model_id: str
    graph_id: str
    groups: list[dict[str, Any]]
    """The `objects` of the protocol's `labels` message, with their rankings whether or not those are shown."""


def load(scene_ids: Iterable[UUID]) -> dict[UUID, StoredPrediction]:
    """The newest prediction of each scene that has one."""
    rows = Prediction.objects.filter(scene__in=scene_ids).values_list("scene", "revision", "model", "graph", "groups")
    return {
        scene_id: StoredPrediction(revision, model, graph, msgspec.json.decode(groups))
        for scene_id, revision, model, graph, groups in rows
    }


def labels_message(revision: int, model: str, graph: str, groups: bytes | str, rules: Rules) -> str:
    """The protocol's `labels` message, from `groups` as JSON. Every ranking bound for a browser passes through here."""
    objects: Any = msgspec.Raw(groups)
    if not rules.live_labels:
        hidden: dict[str, Any] = {"ranking": [], "network": None}
        objects = [{key: group[key] for key in ("object", "strokes")} | hidden for group in msgspec.json.decode(groups)]
    message = {"type": "labels", "revision": revision, "model": model, "graph": graph, "objects": objects}
    return msgspec.json.encode(message).decode()


def newer_than(scene_id: UUID, revision: int) -> tuple[int, str] | None:
    """The revision and message of the scene's stored labels, if they are newer."""
    found = Prediction.objects.filter(scene=scene_id, revision__gt=revision)
    row = found.values_list("revision", "model", "graph", "groups", "scene__rules").first()
    return (row[0], labels_message(*row)) if row else None


def request(scene_id: UUID) -> bool:
    """Put a scene in line if it has ink that its labels do not cover, as one opened from a file has."""
    lagging = Q(prediction__isnull=True) | Q(prediction__revision__lt=F("revision"))
    idle = Scene.objects.filter(lagging, pk=scene_id, stroke_count__gt=0, waiting_since__isnull=True)
    return idle.update(waiting_since=timezone.now()) > 0
