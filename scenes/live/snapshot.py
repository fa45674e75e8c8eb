"""A scene as a worker sees it: its drawn ink, its labels and its last grouping, read in one statement.

One statement sees one moment, so no lock is needed and edits never wait. Raw points never change, so a worker reads
each stroke's only once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import UUID

import msgspec
from cachetools import LRUCache, TTLCache, cached
from django.db import connection

import ink.scene
from recognition.grouping import group_strokes
from recognition.recogniser import Recogniser
from scenes import assets, points
from scenes.models import Asset
from scenes.rules import Rules

STROKES_GROUPED_AT_ONCE = 200
"""A file with thousands of loose strokes is grouped over several turns, with other people's scenes in between."""

_READ = """
SELECT json_build_object(
    'id', scene.id, 'revision', scene.revision, 'rules', rules, 'submitted', submitted_at IS NOT NULL,
    'method', method, 'model', scene.model_id, 'graph', scene.graph_id,
    'labelled_revision', coalesce(prediction.revision, -1), 'previous', coalesce(prediction.groups, '[]'),
    'strokes', array(
        SELECT json_build_array(key, object_key, dx, dy) FROM scenes_stroke
        WHERE scene_id = scene.id AND state = 'drawn' ORDER BY number),
    'labels', array(
        SELECT json_build_array(id, object_key, name, current, ranking IS NULL, shown, how = 'import')
        FROM scenes_label WHERE scene_id = scene.id AND (current OR ranking IS NULL) ORDER BY id)
)::text
FROM scenes_scene AS scene LEFT JOIN scenes_prediction AS prediction ON prediction.scene_id = scene.id
WHERE scene.id = ANY(%s)
"""
_POINTS = (
    "SELECT scene_id, key, points FROM scenes_stroke JOIN unnest(%s, %s) AS w (scene_id, key) USING (scene_id, key)"
)


class StrokeRow(NamedTuple):
    key: str
    object_key: str
    dx: float
    dy: float


class LabelRow(NamedTuple):
    id: int
    object_key: str
    name: str
    current: bool
    unranked: bool
    shown: bool
    imported: bool


class Proposed(msgspec.Struct):
    object: str | None
    strokes: list[str]


@dataclass(frozen=True)
class StrokeGroup:
    """An object, or a proposed group of loose strokes."""

    key: str | None
    strokes: list[str]
    drawn: ink.scene.SceneObject


class SceneSnapshot(msgspec.Struct):
    id: UUID
    revision: int
    rules: Rules
    submitted: bool
    method: str
    model: str | None
    graph: str | None
    labelled_revision: int
    previous: list[Proposed]
    strokes: list[StrokeRow]
    labels: list[LabelRow]
    placed: dict[str, Any] = {}
    """Each drawn stroke where it now stands."""

    def recogniser(self) -> Recogniser:
        return recogniser(self.model, self.graph, self.method, self.rules.vocabulary)

    def groups(self) -> tuple[list[StrokeGroup], bool]:
        """The objects and proposed groups in drawing order, and whether they cover every stroke."""
        members: dict[str, list[str]] = {}
        for row in self.strokes:
            members.setdefault(row.object_key, []).append(row.key)
        proposed, whole = self._group(members.pop("", []))
        # A prompt's label says what was asked for. The model still guesses what was drawn.
        names = {label.object_key: label.name for label in self.labels if label.current and not self.rules.prompt}
        found = [
            StrokeGroup(key, keys, ink.scene.SceneObject(self._ink(keys), names.get(key or "")))
            for key, keys in [*members.items(), *((None, keys) for keys in proposed)]
        ]
        order = {row.key: number for number, row in enumerate(self.strokes)}
        return sorted(found, key=lambda group: order[group.strokes[0]]), whole

    def _group(self, loose: list[str]) -> tuple[list[list[str]], bool]:
        if not loose:
            return [], True
        before = [group.strokes for group in self.previous if group.object is None]
        known = {key for keys in before for key in keys}
        later = set([key for key in loose if key not in known][STROKES_GROUPED_AT_ONCE:])
        keys = [key for key in loose if key not in later]
        index = {key: number for number, key in enumerate(keys)}
        previous = [kept for group in before if (kept := [index[key] for key in group if key in index])]
        groups = group_strokes(self._ink(keys), self.recogniser().model, previous)
        return [[keys[number] for number in sorted(group)] for group in groups], not later

    def _ink(self, keys: list[str]) -> tuple[ink.scene.Stroke, ...]:
        return tuple(self.placed[key] for key in keys)


_ink_of_scenes: LRUCache[UUID, dict[tuple[str, float, float], ink.scene.Stroke]] = LRUCache(
    128 * 2**20, getsizeof=lambda strokes: 1000 + 300 * len(strokes) + 24 * sum(map(len, strokes.values()))
)


def read(scene_ids: Sequence[UUID]) -> list[SceneSnapshot]:
    with connection.cursor() as cursor:
        cursor.execute(_READ, [list(scene_ids)])
        snapshots = [msgspec.json.decode(text, type=SceneSnapshot) for (text,) in cursor.fetchall()]
        known = {scene.id: _ink_of_scenes.get(scene.id, {}) for scene in snapshots}
        missing = [(s.id, r.key) for s in snapshots for r in s.strokes if (r.key, r.dx, r.dy) not in known[s.id]]
        raw = {}
        if missing:
            cursor.execute(_POINTS, [list(column) for column in zip(*missing, strict=True)])
            raw = {(scene_id, key): data for scene_id, key, data in cursor.fetchall()}
    deleted_meanwhile = {scene_id for scene_id, key in missing if (scene_id, key) not in raw}
    snapshots = [scene for scene in snapshots if scene.id not in deleted_meanwhile]
    for scene in snapshots:
        kept = {}
        for key, _, dx, dy in scene.strokes:
            stroke = known[scene.id].get((key, dx, dy))
            kept[key, dx, dy] = scene.placed[key] = (
                points.to_ink(raw[scene.id, key], dx, dy) if stroke is None else stroke
            )
        _ink_of_scenes[scene.id] = kept
    return snapshots


def recogniser(model: str | None, graph: str | None, method: str, vocabulary: tuple[str, ...] | None) -> Recogniser:
    return _recogniser(
        model or default_digest(Asset.Kind.MODEL), graph or default_digest(Asset.Kind.GRAPH), method, vocabulary
    )


@cached(TTLCache(maxsize=2, ttl=1))
def default_digest(kind: str) -> str:
    return assets.default(kind).digest


@lru_cache(maxsize=64)
def _recogniser(model: str, graph: str, method: str, vocabulary: tuple[str, ...] | None) -> Recogniser:
    return Recogniser(assets.load_model(model), assets.load_graph(graph), method, vocabulary)
