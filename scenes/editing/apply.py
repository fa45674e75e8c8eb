"""What each change does to a scene, and the rules that refuse it. The caller holds the scene's row lock.

An edit is applied in memory and then written in bulk, so it takes a few statements however many changes it has.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import msgspec
from django.db import connection
from django.utils import timezone

from ink import limits
from ink.checks import check_label
from ink.errors import InputError
from scenes import assets, points
from scenes.editing.changes import Change, Draw, Group, Move, SetLabel, SetState, Start, Submit
from scenes.editing.rankings import Rankings
from scenes.editing.reasons import Reason, Refusal, because
from scenes.live import predictions
from scenes.models import PROPOSED, Label, Scene, Stroke
from scenes.rules import Tool

CLOCK_LEAD = timedelta(seconds=1)
"""How far a page's clock may have run ahead of the server's."""
ROUNDING_MS = 1

_READ = """
SELECT coalesce(json_agg(json_build_array(id, key, object_key, state, dx, dy)), '[]')::text
FROM scenes_stroke WHERE scene_id = %s
"""
_UPDATE = """
UPDATE scenes_stroke AS stroke SET object_key = new.object_key, state = new.state, dx = new.dx, dy = new.dy
FROM json_populate_recordset(NULL::scenes_stroke, %s) AS new WHERE stroke.id = new.id
"""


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
    if scene.closed and all(isinstance(change, Submit | Start) for change in changes):
        return
    draft = _Draft(scene)
    for change in changes:
        draft.apply(change)
    if scene.submitted_at:
        draft.tidy()
    draft.check()
    draft.write()


def _at_most(limit: int, what: str, count: int, before: int = 0) -> None:
    """A scene that is stored past a limit may still be edited, as long as it goes no further."""
    if count > max(limit, before):
        raise Refusal(Reason(f"A scene holds at most {limit:,} {what}.", "full"))


class _Draft:
    def __init__(self, scene: Scene) -> None:
        with connection.cursor() as cursor:
            cursor.execute(_READ, [scene.pk])
            text = cursor.fetchone()[0]
        self.scene, self.now = scene, timezone.now()
        self.stored = {row.key: row for row in _rows.decode(text)}
        self.strokes: dict[str, _Row | Stroke] = {row.key: row for row in _rows.decode(text)}
        self.sizes = Counter(row.object_key for row in self.stored.values())
        self.new_strokes: list[Stroke] = []
        self.new_labels: list[Label] = []
        self.relabelled: dict[str, Label | None] = {}

    def apply(self, change: Change) -> None:
        if self.scene.closed and not isinstance(change, Submit):
            raise Refusal(because("submitted"))
        if self.scene.deadline is None and (seconds := self.scene.rules.seconds):
            began = min(self._moment(change.t), self.now) if isinstance(change, Start) else self.now
            self.scene.deadline = began + timedelta(seconds=seconds)
        match change:
            case Draw():
                self._draw(change)
            case SetState():
                self._allow("eraser" if change.state == "erased" else "undo")
                for stroke in self._named(change.strokes):
                    stroke.state = change.state
            case Move():
                self._allow("move")
                for stroke in self._named(change.strokes):
                    stroke.dx += change.dx
                    stroke.dy += change.dy
            case Group():
                self._group(change.strokes, self._object_key(change.object))
            case SetLabel():
                self._label(change.object, change.label and self._checked(change.label, change.how), change.how)
            case Submit() if not self.scene.closed:
                self._submit(self._moment(change.t))

    def _moment(self, t: float | None) -> datetime:
        """When the page says that it did something."""
        if t is None:
            return self.now
        return min(self.scene.created_at + timedelta(milliseconds=max(t, 0)), self.now + CLOCK_LEAD)

    @property
    def _late(self) -> bool:
        return self.scene.deadline is not None and self.now >= self.scene.deadline

    def _allow(self, tool: Tool) -> None:
        if tool not in self.scene.rules.tools:
            raise Refusal(because("tool"))

    def _group(self, strokes: Collection[str], key: str) -> None:
        for stroke in self._named(strokes):
            self.sizes[stroke.object_key] -= 1
            stroke.object_key = key
        self.sizes[key] += len(strokes)

    def _named(self, keys: Collection[str]) -> list[_Row | Stroke]:
        try:
            return [self.strokes[key] for key in keys]
        except KeyError as error:
            raise Refusal(Reason(f"The scene has no stroke called {error.args[0]}.")) from None

    def _object_key(self, name: str | None) -> str:
        if name is None and not self.scene.rules.grouping:
            raise Refusal(Reason("In this scene every stroke must belong to an object."))
        return name or ""

    def _draw(self, draw: Draw) -> None:
        scene, key = self.scene, self._object_key(draw.object)
        if draw.id in self.strokes:
            raise Refusal(Reason(f"The scene already has a stroke called {draw.id}."))
        if scene.deadline and self._late:
            if not (in_time := draw.until(scene.clock(scene.deadline) + ROUNDING_MS)):
                raise Refusal(because("time_up"))
            draw = in_time
        _at_most(limits.STROKES_PER_SCENE, "strokes", scene.stroke_count + 1)
        _at_most(limits.POINTS_PER_SCENE, "points", scene.point_count + len(draw.x))
        self.strokes[draw.id] = stroke = Stroke(
            scene=scene,
            key=draw.id,
            number=scene.stroke_count,
            object_key=key,
            points=draw.packed(),
            pointer=draw.pointer,
            late=self._late,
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

    def _checked(self, typed: str, how: str) -> str:
        """The label as it is stored. A word from outside the vocabulary must be meant as the person's own."""
        rules = self.scene.rules
        if not rules.prompt and not rules.can_label:
            raise Refusal(because("no_labels"))
        try:
            name = check_label(typed, "label")
        except InputError:
            name = None
        if not name:
            raise Refusal(because("bad_label"))
        own = how == Label.How.OWN and rules.own_labels and not rules.prompt
        if not own and name not in self._offered and name not in self._chosen_before:
            raise Refusal(Reason(f"“{typed}” is not one of this scene's labels.", "unknown_label"))
        return name

    def _label(self, key: str, name: str | None, how: str = "") -> None:
        if earlier := self.relabelled.get(key):
            earlier.current = False
        self.relabelled[key] = None
        if name is None:
            return
        if not self.sizes[key]:
            raise Refusal(Reason(f"The scene has no object called {key}."))
        self.relabelled[key] = label = Label(scene=self.scene, object_key=key, name=name, how=how)
        self.new_labels.append(label)

    def _objects(self) -> dict[str, set[str]]:
        """The drawn strokes of each object, and under "" the loose ones."""
        objects: dict[str, set[str]] = {}
        for stroke in self.strokes.values():
            if stroke.state == "drawn":
                objects.setdefault(stroke.object_key, set()).add(stroke.key)
        return objects

    def _labelled(self) -> set[str]:
        stored = set(self.scene.labels.filter(current=True).values_list("object_key", flat=True))
        return {key for key in stored | self.relabelled.keys() if self.relabelled.get(key, True)}

    def _submit(self, pressed: datetime) -> None:
        """Once time is up nothing is refused, since nothing could be mended."""
        scene = self.scene
        scene.timed_out = bool(scene.deadline and pressed + timedelta(milliseconds=ROUNDING_MS) >= scene.deadline)
        if not scene.timed_out and (lack := self._lack()):
            if not self._late:
                raise Refusal(lack)
            scene.timed_out = True
        scene.submitted_at, scene.awaits_page = min(self.now, scene.deadline or self.now), False

    def _lack(self) -> Reason | None:
        """What keeps the scene from being finished."""
        rules, objects, labelled = self.scene.rules, self._objects(), self._labelled()
        if not rules.can_label:
            if not objects and rules.min_objects:
                return because("no_ink")
        elif rules.labelling == "required" and objects.keys() - labelled:
            return because("unlabelled")
        elif len(objects) < rules.min_objects:
            return because("min_objects", rules.min_objects)
        elif len(objects) > rules.max_objects:
            return because("max_objects", rules.max_objects)
        if rules.min_ink:
            rows = {row.id: key for key, row in self.stored.items()}
            lengths = {rows[row]: points.length(data) for row, data in points.read(list(rows))}
            lengths |= {stroke.key: points.length(stroke.points) for stroke in self.new_strokes}
            ink = {key: sum(lengths[stroke] for stroke in strokes) for key, strokes in objects.items()}
            if sum(ink.values()) < rules.min_ink:
                return because("little_ink")
            if rules.can_label and any(ink[key] < rules.min_ink for key in labelled & ink.keys()):
                return because("small_object")
        return None

    def tidy(self) -> None:
        """Gives a submitted scene the objects that were on show, and only their labels. Late ink may follow."""
        rules, objects, labelled = self.scene.rules, self._objects(), self._labelled()
        if rules.is_one_object and objects:
            key = min(labelled & objects.keys() or objects.keys() - {""} or {"whole"})
            self._group(set().union(*objects.values()), key)
            if rules.prompt and key not in labelled:
                self._label(key, rules.prompt, Label.How.PROMPT)
        elif "" in objects and (prediction := predictions.load([self.scene.pk]).get(self.scene.pk)):
            loose = filter(None, (objects[""].intersection(group["strokes"]) for group in prediction.groups))
            for number, strokes in zip(range(limits.OBJECTS_PER_SCENE - len(objects)), loose, strict=False):
                self._group(strokes, f"{PROPOSED}{self.scene.revision}-{number}")
        for key in labelled - self._objects().keys():
            self._label(key, None)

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
            raise Refusal(Reason(f"Ink must stay within {limits.COORDINATE:g} of the origin.", "too_far"))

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
