"""Whole scenes out of the database and into it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import starmap
from typing import Any
from uuid import UUID

import msgspec
import numpy as np
from django.db import transaction
from django.utils import timezone

import ink.scene
from ink import limits
from scenes import assets, points
from scenes.models import Label, Scene, Stroke

_PROPOSED = "proposed-"
"""Begins the key of an object that was only proposed in the file that it came from."""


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

    def to_ink(self, predicted: Sequence[Mapping[str, Any]] = ()) -> ink.scene.Scene:
        """With a prediction's groups, its proposals are objects too, and objects without a label have its guesses.

        The prediction may be behind: strokes that it lacks stay loose, and a guess is kept only for the same strokes.
        """
        numbers = {stroke.key: number for number, stroke in enumerate(self.drawn)}
        guesses = {frozenset(group["strokes"]): best["label"] for group in predicted for best in group["ranking"][:1]}
        loose = {stroke.key: stroke for stroke in self.drawn if not stroke.object_key}
        groups: list[tuple[str | None, list[Stroke]]] = list(self.objects.items())
        for group in predicted:
            if group["object"] is None and len(groups) < limits.OBJECTS_PER_SCENE:
                keys = sorted(loose.keys() & group["strokes"], key=numbers.__getitem__)
                groups += [(None, [loose.pop(key) for key in keys])] if keys else []

        def to_object(key: str | None, strokes: list[Stroke]) -> ink.scene.SceneObject:
            places = tuple(numbers[stroke.key] for stroke in strokes)
            if key in self.labels:
                return ink.scene.SceneObject(_ink(strokes), self.labels[key].name, places)
            guess = guesses.get(frozenset(stroke.key for stroke in strokes))
            return ink.scene.SceneObject(_ink(strokes), None, places, guess, key is None or key.startswith(_PROPOSED))

        objects = tuple(starmap(to_object, sorted(groups, key=lambda group: group[1][0].number)))
        scene = self.scene
        return ink.scene.Scene(str(scene.pk), objects, _ink(loose.values()), width=scene.width, height=scene.height)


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
        keys = [f"{_PROPOSED if drawn.proposed else 'o'}{index}" for index, drawn in enumerate(source.objects)]
        labels += [
            Label(scene=scene, object_key=key, name=drawn.label, how=Label.How.IMPORT)
            for key, drawn in zip(keys, source.objects, strict=True)
            if drawn.label
        ]
        ordered = [("" if index is None else keys[index], stroke) for index, stroke in source.in_drawing_order()]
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
