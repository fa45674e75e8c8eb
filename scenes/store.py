"""Whole scenes out of the database and into it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from uuid import UUID

import msgspec
import numpy as np
from django.db import transaction
from django.utils import timezone

import ink.scene
from scenes import assets, points
from scenes.models import Label, Scene, Stroke


@dataclass
class StoredScene:
    scene: Scene
    strokes: list[Stroke] = field(default_factory=list)
    """In drawing order, the erased and undone ones too."""
    labels: dict[str, Label] = field(default_factory=dict)

    @cached_property
    def drawn(self) -> list[Stroke]:
        return [stroke for stroke in self.strokes if stroke.state == Stroke.State.DRAWN]

    @cached_property
    def objects(self) -> dict[str, list[Stroke]]:
        """Each object's drawn strokes, in the order that the objects were begun. Loose strokes are not here."""
        objects: dict[str, list[Stroke]] = {}
        for stroke in self.drawn:
            if stroke.object_key:
                objects.setdefault(stroke.object_key, []).append(stroke)
        return objects

    def to_ink(self) -> ink.scene.Scene:
        numbers = {stroke.key: number for number, stroke in enumerate(self.drawn)}
        objects = tuple(
            ink.scene.SceneObject(
                _ink(strokes),
                self.labels[key].name if key in self.labels else None,
                tuple(numbers[stroke.key] for stroke in strokes),
            )
            for key, strokes in self.objects.items()
        )
        loose = _ink(stroke for stroke in self.drawn if not stroke.object_key)
        return ink.scene.Scene(str(self.scene.pk), objects, loose, width=self.scene.width, height=self.scene.height)


def _ink(strokes: Iterable[Stroke]) -> tuple[ink.scene.Stroke, ...]:
    return tuple(points.to_ink(stroke.points, stroke.dx, stroke.dy) for stroke in strokes)


def load(scenes: Iterable[Scene]) -> dict[UUID, StoredScene]:
    found = {scene.pk: StoredScene(scene) for scene in scenes}
    for stroke in Stroke.objects.filter(scene__in=list(found)).order_by("number"):
        found[stroke.scene_id].strokes.append(stroke)
    for label in Label.objects.filter(scene__in=list(found), current=True):
        found[label.scene_id].labels[label.object_key] = label
    return found


@transaction.atomic
def scene_message(scene: Scene) -> dict[str, Any]:
    """The protocol's `scene` message. The lock keeps edits out, so the strokes are exactly those of the revision."""
    scene = Scene.objects.select_for_update(no_key=True).get(pk=scene.pk)
    stored = load([scene])[scene.pk]
    return {
        "type": "scene",
        "id": str(scene.pk),
        "title": scene.title,
        "revision": scene.revision,
        "clock": round((timezone.now() - scene.created_at).total_seconds() * 1000),
        "width": scene.width,
        "height": scene.height,
        "submitted": scene.submitted_at is not None,
        "rules": msgspec.structs.asdict(scene.rules) | {"vocabulary": assets.vocabulary(scene)},
        "clients": {client: record["seq"] for client, record in scene.clients.items()},
        "strokes": [_described(stroke) for stroke in stored.strokes],
        "labels": {key: label.name for key, label in stored.labels.items()},
    }


def _described(stroke: Stroke) -> dict[str, Any]:
    columns = zip("xytp", points.unpack(stroke.points).T, strict=True)
    return {
        "id": stroke.key,
        "object": stroke.object_key or None,
        **{name: None if np.isnan(values[0]) else values.tolist() for name, values in columns},
        "pointer": stroke.pointer,
        "dx": stroke.dx,
        "dy": stroke.dy,
        "state": stroke.state,
    }


@transaction.atomic
def create(pairs: Iterable[tuple[Scene, ink.scene.Scene]]) -> None:
    """Save each new row with the ink of its scene. Live labelling begins when someone opens it."""
    scenes, strokes, labels = [], [], []
    for scene, source in pairs:
        labels += [
            Label(scene=scene, object_key=f"o{index}", name=drawn.label, how=Label.How.IMPORT)
            for index, drawn in enumerate(source.objects)
            if drawn.label
        ]
        ordered = [("" if index is None else f"o{index}", stroke) for index, stroke in source.in_drawing_order()]
        strokes += [
            Stroke(scene=scene, key=f"s{number}", number=number, object_key=key, points=points.pack(*stroke.T))
            for number, (key, stroke) in enumerate(ordered)
        ]
        scene.width, scene.height = source.width, source.height
        scene.stroke_count, scene.point_count = len(ordered), sum(len(stroke) for _, stroke in ordered)
        scenes.append(scene)
    Scene.objects.bulk_create(scenes, batch_size=500)
    Stroke.objects.bulk_create(strokes, batch_size=2000)
    Label.objects.bulk_create(labels, batch_size=2000)
