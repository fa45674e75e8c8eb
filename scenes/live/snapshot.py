"""A scene as a worker sees it: its ink, its labels and its groups.

A worker keeps the snapshots of recent scenes, and brings them up to date with one statement. That sees one moment, so
no lock is needed and edits never wait. Points never change, so each stroke's are read once; and where strokes were
only added, nothing else is read.
"""

from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import NamedTuple
from uuid import UUID

import msgspec
import numpy as np
from cachetools import LRUCache
from django.db import connection
from numpy.typing import NDArray

from ink.scene import SceneObject, Stroke
from recognition.grouping.grouper import NEW, assign_strokes
from recognition.recogniser import Recogniser
from scenes import points
from scenes.live import recognisers
from scenes.live.proposals import Proposals
from scenes.rules import Rules

STROKES_GROUPED_AT_ONCE = 200
"""A file with thousands of loose strokes is grouped over several turns, with other people's scenes in between."""
NEVER = -2
"""As a revision: older than any, and than the -1 of a prediction that is not finished."""

_READ = """
SELECT json_build_object(
    'id', scene.id, 'revision', scene.revision, 'stored_revision', stored.revision,
    'method', method, 'model', scene.model_id, 'graph', scene.graph_id,
    'strokes', array(
        SELECT json_build_array(number, key, object_key, dx, dy, state) FROM scenes_stroke
        WHERE scene_id = scene.id AND number > CASE WHEN stored.only_added THEN known.number ELSE -1 END
        ORDER BY number),
    'rest', CASE WHEN NOT stored.only_added THEN json_build_array(rules, submitted_at IS NOT NULL, array(
        SELECT json_build_array(id, object_key, name, current, ranking IS NULL, shown, how = 'import')
        FROM scenes_label WHERE scene_id = scene.id AND (current OR ranking IS NULL) ORDER BY id)) END
)::text,
array(SELECT points FROM scenes_stroke WHERE scene_id = scene.id AND number > known.number ORDER BY number),
CASE WHEN stored.revision <> known.stored_revision THEN coalesce(prediction.proposals, '') END
FROM unnest(%s::uuid[], %s::int[], %s::int[], %s::int[]) AS known (id, revision, stored_revision, number)
JOIN scenes_scene AS scene USING (id)
LEFT JOIN scenes_prediction AS prediction ON prediction.scene_id = scene.id,
LATERAL (SELECT coalesce(prediction.revision, -1), known.revision BETWEEN scene.reworked AND scene.revision)
    AS stored (revision, only_added)
"""


class StrokeRow(NamedTuple):
    number: int
    key: str
    object_key: str
    dx: float
    dy: float
    state: str


class LabelRow(NamedTuple):
    id: int
    object_key: str
    name: str
    current: bool
    unranked: bool
    shown: bool
    imported: bool


class _Update(msgspec.Struct):
    id: UUID
    revision: int
    stored_revision: int
    method: str
    model: str | None
    graph: str | None
    strokes: list[StrokeRow]
    rest: tuple[Rules, bool, list[LabelRow]] | None
    """The rules, whether it is submitted, and the labels. None if strokes were only added: `strokes` has just those."""


@dataclass(eq=False)
class StrokeGroup:
    """An object, or a proposed group of loose strokes. It is replaced when its ink or its label changes."""

    key: str | None
    strokes: list[str]
    drawn: SceneObject
    first: int
    """Its first stroke's index in the drawing order."""
    logits: NDArray[np.float32] | None = None
    ranked: bytes = b""
    """Its item in a prediction's groups, as JSON. Empty if it has a label."""


@dataclass(eq=False)
class SceneSnapshot:
    id: UUID
    revision: int = NEVER
    labelled_revision: int = NEVER
    stored_revision: int = NEVER
    """That of the prediction in the database. If another worker has changed it, its proposals replace ours."""
    rules: Rules = field(default_factory=Rules)
    submitted: bool = False
    labels: list[LabelRow] = field(default_factory=list)
    labels_to_rank: list[LabelRow] = field(default_factory=list)
    proposals: Proposals = field(default_factory=Proposals)
    touched: list[int] = field(default_factory=list)
    """The `first` of each group that has come or gone since the scene was last ranked."""
    size: int = 1000
    """Roughly its bytes in memory."""

    # These three are in drawing order, with erased and undone strokes.
    _rows: list[StrokeRow] = field(default_factory=list)
    _points: list[Stroke] = field(default_factory=list)
    _ink: list[Stroke] = field(default_factory=list)
    """The points, where the stroke now stands."""
    _first_points: list[complex] = field(default_factory=list)
    _groups: dict[tuple[str | int, str | None, tuple[int, ...]], StrokeGroup] = field(default_factory=dict)
    _recogniser: Recogniser | None = None

    @property
    def recogniser(self) -> Recogniser:
        assert self._recogniser, "only `read` makes snapshots"
        return self._recogniser

    @property
    def known(self) -> tuple[UUID, int, int, int]:
        return self.id, self.revision, self.stored_revision, self._rows[-1].number if self._rows else -1

    def follows(self, update: _Update) -> bool:
        """False if strokes that it holds are gone from the database, as after a restore."""
        return update.rest is None or [row[:2] for row in update.strokes[: len(self._rows)]] == [
            row[:2] for row in self._rows
        ]

    def apply(self, update: _Update, new_points: list[memoryview], proposals: memoryview | None) -> None:
        self.revision, self.stored_revision = update.revision, update.stored_revision
        if proposals is not None:
            self.proposals = Proposals(proposals)
        if update.rest:
            self.rules, self.submitted, self.labels = update.rest
            self.labels_to_rank = [
                label
                for label in self.labels
                if label.unranked or (self.submitted and not (label.shown or label.imported))
            ]
            self._replace_rows(update.strokes[: len(self._rows)])
        for row, data in zip(update.strokes[len(update.strokes) - len(new_points) :], new_points, strict=True):
            self._points.append(points.to_ink(data, 0, 0))
            self._rows.append(row)
            self._ink.append(ink := points.moved(self._points[-1], row.dx, row.dy))
            self._first_points.append(complex(ink[0, 0], ink[0, 1]))
            self.size += 1000 + len(data)
        recogniser = recognisers.recogniser(update.model, update.graph, update.method, self.rules.vocabulary)
        if recogniser is not self._recogniser:
            self._recogniser, self._groups = recogniser, {}

    def _replace_rows(self, rows: list[StrokeRow]) -> None:
        moved = {i for i, (old, new) in enumerate(zip(self._rows, rows, strict=True)) if old[3:5] != new[3:5]}
        self._rows = rows
        for index in moved:
            ink = self._ink[index] = points.moved(self._points[index], rows[index].dx, rows[index].dy)
            self._first_points[index] = complex(ink[0, 0], ink[0, 1])
        for identity in [identity for identity in self._groups if not moved.isdisjoint(identity[2])]:
            self.touched.append(self._groups.pop(identity).first)

    def groups(self, *, hurry: bool = False) -> tuple[list[StrokeGroup], bool]:
        """The objects and proposed groups in drawing order, and whether they cover every stroke."""
        proposed, whole = self._propose(hurry=hurry)
        members: dict[str | int, list[int]] = {}
        for index, row in enumerate(self._rows):
            if row.state == "drawn":
                members.setdefault(row.object_key or proposed[index], []).append(index)
        members.pop(NEW, None)
        # A prompt's label says what was asked for. The model still guesses what was drawn.
        names: dict[str | int, str] = {
            label.object_key: label.name for label in self.labels if label.current and not self.rules.prompt
        }
        earlier, self._groups = self._groups, {}
        for owner, indices in members.items():
            identity = owner, names.get(owner), tuple(indices)
            self._groups[identity] = earlier.pop(identity) if identity in earlier else self._new_group(*identity)
        self.touched += [group.first for group in earlier.values()]
        return list(self._groups.values()), whole

    def _new_group(self, owner: str | int, label: str | None, indices: tuple[int, ...]) -> StrokeGroup:
        drawn = SceneObject(tuple(self._ink[index] for index in indices), label)
        self.touched.append(indices[0])
        keys = [self._rows[index].key for index in indices]
        return StrokeGroup(owner if isinstance(owner, str) else None, keys, drawn, indices[0])

    def _propose(self, *, hurry: bool) -> tuple[list[int], bool]:
        """Each stroke's proposed group, and whether every loose stroke has one."""
        loose = np.array([i for i, row in enumerate(self._rows) if row.state == "drawn" and not row.object_key], int)
        if not len(loose):
            return [], True
        groups = self.proposals.groups(np.array([row.state == "undone" for row in self._rows]))
        new = np.flatnonzero(groups[loose] == NEW)
        if len(new):
            loose = np.delete(loose, new[STROKES_GROUPED_AT_ONCE:])
            ink, first_points = [self._ink[i] for i in loose.tolist()], np.array(self._first_points)[loose]
            after = assign_strokes(ink, groups[loose], self.recogniser.model, first_points=first_points, hurry=hurry)
            groups[loose] = self.proposals.record(loose, groups[loose], after)
        return groups.tolist(), len(new) <= STROKES_GROUPED_AT_ONCE


_recent: LRUCache[UUID, SceneSnapshot] = LRUCache(128 * 2**20, getsizeof=lambda snapshot: snapshot.size)
_recent_lock = Lock()
_updates = msgspec.json.Decoder(_Update)


def read(scene_ids: Sequence[UUID], *, anew: bool = False) -> list[SceneSnapshot]:
    """Those that still exist. The caller has them to itself until it gives them back with `keep`."""
    with _recent_lock:
        kept: MutableMapping[UUID, SceneSnapshot] = {} if anew else _recent
        known = {key: kept.pop(key) if key in kept else SceneSnapshot(key) for key in scene_ids}
    with connection.cursor() as cursor:
        cursor.execute(_READ, [list(column) for column in zip(*(each.known for each in known.values()), strict=True)])
        rows = cursor.fetchall()
    snapshots = []
    for text, new_points, proposals in rows:
        update = _updates.decode(text)
        if (snapshot := known[update.id]).follows(update):
            snapshot.apply(update, new_points, proposals)
            snapshots.append(snapshot)
        else:
            snapshots += read([update.id])
    return snapshots


def keep(snapshots: Sequence[SceneSnapshot]) -> None:
    """Work that failed does not get here, so a snapshot that was left half changed is never used again."""
    with _recent_lock:
        _recent.update((snapshot.id, snapshot) for snapshot in snapshots)
