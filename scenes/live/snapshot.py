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
from cachetools import LRUCache
from django.db import connection

from recognition.recogniser import Recogniser
from scenes import points
from scenes.live import recognisers
from scenes.live.groups import Groups, StrokeGroup, StrokeRow
from scenes.live.proposals import Proposals
from scenes.rules import Rules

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
class SceneSnapshot:
    id: UUID
    revision: int = NEVER
    labelled_revision: int = NEVER
    stored_revision: int = NEVER
    """That of the prediction in the database. If another worker has changed it, its proposals replace ours."""
    rules: Rules = field(default_factory=Rules)
    labels: list[LabelRow] = field(default_factory=list)
    labels_to_rank: list[LabelRow] = field(default_factory=list)
    groups: Groups = field(default_factory=Groups)
    size: int = 1000
    """Roughly its bytes in memory."""
    _recogniser: Recogniser | None = None

    @property
    def recogniser(self) -> Recogniser:
        assert self._recogniser, "only `read` makes snapshots"
        return self._recogniser

    @property
    def known(self) -> tuple[UUID, int, int, int]:
        """The values for `_READ`."""
        rows = self.groups.rows
        return self.id, self.revision, self.stored_revision, rows[-1].number if rows else -1

    def current_groups(self, *, hurry: bool = False) -> tuple[list[StrokeGroup], bool]:
        return self.groups.current(self.recogniser.model.fast, hurry=hurry)

    def follows(self, update: _Update) -> bool:
        """False if strokes that it holds are gone from the database, as after a restore."""
        rows = self.groups.rows
        return update.rest is None or [row[:2] for row in update.strokes[: len(rows)]] == [row[:2] for row in rows]

    def apply(self, update: _Update, new_points: list[memoryview], proposals: memoryview | None, live: bool) -> None:
        self.revision, self.stored_revision = update.revision, update.stored_revision
        first_new = len(update.strokes) - len(new_points)
        if proposals is not None:
            self.groups.proposals = Proposals(proposals)
        if update.rest:
            self.rules, submitted, self.labels = update.rest
            # Once the scene is submitted, a ranking that nobody saw is made again: its object may have grown since.
            self.labels_to_rank = [
                label for label in self.labels if label.unranked or (submitted and not (label.shown or label.imported))
            ]
            # A prompt's label says what was asked for. The model still guesses what was drawn.
            names = {label.object_key: label.name for label in self.labels if label.current and not self.rules.prompt}
            self.groups.revise(update.strokes[:first_new], names)
        self.groups.add(update.strokes[first_new:], [points.to_ink(data, 0, 0) for data in new_points])
        self.size += sum(1000 + len(data) for data in new_points)
        recogniser = recognisers.recogniser(
            update.model, update.graph, update.method, self.rules.vocabulary, prompt=self.rules.prompt, live=live
        )
        if recogniser is not self._recogniser:
            self._recogniser = recogniser
            self.groups.forget_scores()


_recent: LRUCache[UUID, SceneSnapshot] = LRUCache(128 * 2**20, getsizeof=lambda snapshot: snapshot.size)
_recent_lock = Lock()
_updates = msgspec.json.Decoder(_Update)


def read(scene_ids: Sequence[UUID], *, live: bool = True) -> list[SceneSnapshot]:
    """Those that still exist. The caller has them to itself until it gives them back with `keep`.

    Those that are not `live` are read anew, and their recogniser waits for second looks.
    """
    with _recent_lock:
        kept: MutableMapping[UUID, SceneSnapshot] = _recent if live else {}
        known = {key: kept.pop(key) if key in kept else SceneSnapshot(key) for key in scene_ids}
    with connection.cursor() as cursor:
        cursor.execute(_READ, [list(column) for column in zip(*(each.known for each in known.values()), strict=True)])
        rows = cursor.fetchall()
    snapshots = []
    for text, new_points, proposals in rows:
        update = _updates.decode(text)
        if (snapshot := known[update.id]).follows(update):
            snapshot.apply(update, new_points, proposals, live)
            snapshots.append(snapshot)
        else:
            snapshots += read([update.id])
    return snapshots


def keep(snapshots: Sequence[SceneSnapshot]) -> None:
    """Work that failed does not get here, so a snapshot that was left half changed is never used again."""
    with _recent_lock:
        _recent.update((snapshot.id, snapshot) for snapshot in snapshots)
