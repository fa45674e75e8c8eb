"""What each change does to a scene, and the rules that refuse it. The caller holds the scene's row lock.

An edit is applied in memory and then written in bulk, so it takes a few statements however many changes it has.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import msgspec
from django.db import connection
from django.utils import timezone

from ink import limits, names
from scenes import assets, points
from scenes.editing.changes import Change, Draw, Group, Move, SetLabel, SetState, Submit
from scenes.editing.rankings import Rankings
from scenes.models import Label, Scene, Stroke

_READ = """
SELECT coalesce(json_agg(json_build_array(id, key, object_key, state, dx, dy)), '[]')::text
FROM scenes_stroke WHERE scene_id = %s
"""
_UPDATE = """
UPDATE scenes_stroke AS stroke SET object_key = new.object_key, state = new.state, dx = new.dx, dy = new.dy
FROM json_populate_recordset(NULL::scenes_stroke, %s) AS new WHERE stroke.id = new.id
"""


class Refusal(Exception):
    """The message is for the person drawing."""


class _Row(msgspec.Struct, array_like=True, gc=False):
    """A stored stroke without its points."""

    id: int
    key: str
    object_key: str
    state: str
    dx: float
    dy: float


_rows = msgspec.json.Decoder(list[_Row])


def apply_changes(scene: Scene, changes: Sequence[Change]) -> None:
    """Write the rows, or raise `Refusal` having written none. The scene's own fields are changed but not saved."""
    if scene.submitted_at and all(isinstance(change, Submit) for change in changes):
        return
    draft = _Draft(scene)
    for change in changes:
        draft.apply(change)
    draft.check()
    draft.write()


def _at_most(limit: int, what: str, count: int, before: int = 0) -> None:
    """A scene that is stored past a limit may still be edited, as long as it goes no further."""
    if count > max(limit, before):
        raise Refusal(f"A scene holds at most {limit:,} {what}.")


class _Draft:
    def __init__(self, scene: Scene) -> None:
        with connection.cursor() as cursor:
            cursor.execute(_READ, [scene.pk])
            text = cursor.fetchone()[0]
        self.scene = scene
        self.stored = {row.key: row for row in _rows.decode(text)}
        self.strokes: dict[str, _Row | Stroke] = {row.key: row for row in _rows.decode(text)}
        self.sizes = Counter(row.object_key for row in self.stored.values())
        self.new_strokes: list[Stroke] = []
        self.new_labels: list[Label] = []
        self.relabelled: dict[str, Label | None] = {}

    def apply(self, change: Change) -> None:
        if self.scene.submitted_at and not isinstance(change, Submit):
            raise Refusal("This scene has been submitted.")
        match change:
            case Draw():
                self._draw(change)
            case SetState():
                for stroke in self._named(change.strokes):
                    stroke.state = change.state
            case Move():
                for stroke in self._named(change.strokes):
                    stroke.dx += change.dx
                    stroke.dy += change.dy
            case Group():
                key = self._object_key(change.object)
                for stroke in self._named(change.strokes):
                    self.sizes[stroke.object_key] -= 1
                    stroke.object_key = key
                self.sizes[key] += len(change.strokes)
            case SetLabel():
                self._label(change)
            case Submit() if not self.scene.submitted_at:
                self._submit()

    def _named(self, keys: list[str]) -> list[_Row | Stroke]:
        try:
            return [self.strokes[key] for key in keys]
        except KeyError as error:
            raise Refusal(f"The scene has no stroke called {error.args[0]}.") from None

    def _object_key(self, name: str | None) -> str:
        if name is None and not self.scene.rules.grouping:
            raise Refusal("In this scene every stroke must belong to an object.")
        return name or ""

    def _draw(self, draw: Draw) -> None:
        scene, key = self.scene, self._object_key(draw.object)
        if draw.id in self.strokes:
            raise Refusal(f"The scene already has a stroke called {draw.id}.")
        _at_most(limits.STROKES_PER_SCENE, "strokes", scene.stroke_count + 1)
        _at_most(limits.POINTS_PER_SCENE, "points", scene.point_count + len(draw.x))
        self.strokes[draw.id] = stroke = Stroke(
            scene=scene,
            key=draw.id,
            number=scene.stroke_count,
            object_key=key,
            points=draw.packed(),
            pointer=draw.pointer,
        )
        self.new_strokes.append(stroke)
        self.sizes[key] += 1
        scene.stroke_count += 1
        scene.point_count += len(draw.x)
        scene.screen = draw.screen or scene.screen

    @cached_property
    def _offered(self) -> set[str]:
        return {self.scene.rules.prompt} if self.scene.rules.prompt else set(assets.vocabulary(self.scene))

    @cached_property
    def _chosen_before(self) -> set[str]:
        """A file may have brought a label from outside the vocabulary, and undo must be able to put it back."""
        return set(self.scene.labels.values_list("name", flat=True).distinct())

    def _label(self, change: SetLabel) -> None:
        if earlier := self.relabelled.get(change.object):
            earlier.current = False
        self.relabelled[change.object] = None
        if change.label is None:
            return
        name = names.normalise(change.label)
        if name not in self._offered and name not in self._chosen_before:
            raise Refusal(f"“{change.label}” is not one of this scene's labels.")
        if not self.sizes[change.object]:
            raise Refusal(f"The scene has no object called {change.object}.")
        label = Label(scene=self.scene, object_key=change.object, name=name, how=change.how)
        self.relabelled[change.object] = label
        self.new_labels.append(label)

    def _objects(self) -> dict[str, set[str]]:
        """The drawn strokes of each object, and under "" the loose ones."""
        objects: dict[str, set[str]] = {}
        for stroke in self.strokes.values():
            if stroke.state == "drawn":
                objects.setdefault(stroke.object_key, set()).add(stroke.key)
        return objects

    def _submit(self) -> None:
        keys, fewest, most = self._objects(), self.scene.rules.min_objects, self.scene.rules.max_objects
        labels: dict[str, Any] = dict(self.scene.labels.filter(current=True).values_list("object_key", "name"))
        labels |= self.relabelled
        if not all(map(labels.get, keys)):
            raise Refusal("Every object needs a label.")
        if len(keys) < fewest:
            raise Refusal(f"This scene needs at least {fewest} labelled object{'s' * (fewest > 1)}.")
        if len(keys) > most:
            raise Refusal(f"This scene may have at most {most} object{'s' * (most > 1)}.")
        for key in labels.keys() - keys:
            self._label(SetLabel(key, None))
        self.scene.submitted_at = timezone.now()

    def check(self) -> None:
        """The limits on what the whole edit leaves, which are those that a file of the scene must keep."""
        before = {row.object_key for row in self.stored.values() if row.state == "drawn"}
        _at_most(limits.OBJECTS_PER_SCENE, "objects", len(self._objects().keys() - {""}), len(before - {""}))
        if self.new_labels:
            _at_most(limits.LABELS_PER_SCENE, "choices of label", self.scene.labels.count() + len(self.new_labels))
        too_far = any(points.overshoot(new.points, new.dx, new.dy).any() for new in self.new_strokes)
        moved = {row.id: (old, row) for old, row in self._changed() if (old.dx, old.dy) != (row.dx, row.dy)}
        for key, data in points.read(list(moved)):
            was, now = (abs(points.overshoot(data, row.dx, row.dy)) for row in moved[key])
            too_far |= bool((now > was).any())
        if too_far:
            raise Refusal(f"Ink must stay within {limits.COORDINATE:g} of the origin.")

    def _changed(self) -> list[tuple[_Row, Any]]:
        return [(old, self.strokes[key]) for key, old in self.stored.items() if old != self.strokes[key]]

    def write(self) -> None:
        Stroke.objects.bulk_create(self.new_strokes)
        if changed := [msgspec.structs.asdict(row) for _, row in self._changed()]:
            with connection.cursor() as cursor:
                cursor.execute(_UPDATE, [msgspec.json.encode(changed).decode()])
        if self.relabelled:
            self.scene.labels.filter(current=True, object_key__in=list(self.relabelled)).update(current=False)
        if self.new_labels or self.scene.submitted_at:
            rankings, objects = Rankings(self.scene), self._objects()
            fields = {key: rankings.of(objects.get(key, set())) for key in self.relabelled}
            for label in self.new_labels:
                vars(label).update(fields[label.object_key])
            Label.objects.bulk_create(self.new_labels)
            if self.scene.submitted_at:
                rankings.drop_early(set().union(*objects.values()))
