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
from scenes.models import PROPOSED, Label, Scene, Stroke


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
            return ink.scene.SceneObject(_ink(strokes), None, places, guess, key is None or key.startswith(PROPOSED))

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
    for stored in found.values():
        _bring_within_limits(stored)
    return found


def _bring_within_limits(stored: StoredScene) -> None:
    """Version 0.1.0 acknowledged edits that no file may hold. Such ink is drawn back in, and such objects are loose."""
    objects: set[str] = set()
    for stroke in stored.strokes:
        if (stroke.dx or stroke.dy) and (past := points.overshoot(stroke.points, stroke.dx, stroke.dy)).any():
            stroke.dx, stroke.dy = ((stroke.dx, stroke.dy) - past - np.sign(past)).tolist()  # 1 more, for rounding
        if stroke.state == Stroke.State.DRAWN and stroke.object_key and stroke.object_key not in objects:
            if len(objects) < limits.OBJECTS_PER_SCENE:
                objects.add(stroke.object_key)
            else:
                stroke.object_key = ""


_WHOLE = """
SELECT *,
    (SELECT json_object_agg(object_key, name) FROM scenes_label WHERE scene_id = scene.id AND current) AS named,
    (SELECT json_agg(json_build_array(id, key, object_key, pointer, dx, dy, state) ORDER BY number)
     FROM scenes_stroke WHERE scene_id = scene.id) AS placed
FROM scenes_scene AS scene WHERE id = %s
"""


def scene_message(scene: Scene, step: int = 1) -> dict[str, Any]:
    """The protocol's `scene` message, for msgspec to encode.

    One statement sees one revision, and points never change, so no lock is needed. The strokes are already JSON:
    encoding a large scene in one call would stop every other thread for as long as it took.

    With a `step`, strokes keep one point in so many, and their last, and the revision is -1: it is not the scene.
    """
    whole: Any = next(iter(Scene.objects.raw(_WHOLE, [scene.pk])), None)
    rows = {key: row for key, *row in (whole and whole.placed) or ()}
    strokes = {key: _described(data, step, *rows[key]) for key, data in points.read(list(rows))}
    if whole is None or len(strokes) < len(rows):
        raise Scene.DoesNotExist
    scene = whole
    return {
        "type": "scene",
        "id": str(scene.pk),
        "title": scene.title,
        "revision": scene.revision if step == 1 else -1,
        "clock": round(scene.clock(timezone.now())),
        "deadline": scene.deadline and scene.clock(scene.deadline),
        "width": scene.width,
        "height": scene.height,
        "submitted": scene.closed,
        "rules": msgspec.structs.asdict(scene.rules) | {"vocabulary": assets.vocabulary(scene)},
        "clients": {client: record["seq"] for client, record in scene.clients.items()},
        "strokes": [strokes[key] for key in rows],
        "labels": whole.named or {},
    }


def _described(
    data: memoryview, step: int, key: str, object_key: str, pointer: str, dx: float, dy: float, state: str
) -> msgspec.Raw:
    rows = points.unpack(data)
    columns = zip("xytp", np.concatenate([rows[:-1:step], rows[-1:]]).T, strict=True)
    stroke = {
        "id": key,
        "object": object_key or None,
        **{name: None if np.isnan(values[0]) else values.tolist() for name, values in columns},
        "pointer": pointer,
        "dx": dx,
        "dy": dy,
        "state": state,
    }
    return msgspec.Raw(msgspec.json.encode(stroke))


@transaction.atomic
def create(pairs: Iterable[tuple[Scene, ink.scene.Scene]]) -> None:
    """Save each new row with the ink of its scene. Live labelling begins when someone opens it."""
    scenes, strokes, labels = [], [], []
    for scene, source in pairs:
        keys = [f"{PROPOSED if drawn.proposed else 'o'}{index}" for index, drawn in enumerate(source.objects)]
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
