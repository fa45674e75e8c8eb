"""Labels the newest revision of the scenes that wait."""

import logging
import os
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from threading import Lock
from uuid import UUID

from cachetools import TTLCache
from django.db import InterfaceError, OperationalError, connection

from scenes.live import broker, ranking, snapshot
from scenes.live.groups import StrokeGroup
from scenes.live.predictions import labels_message
from scenes.live.snapshot import SceneSnapshot
from scenes.models import Label, Scene

log = logging.getLogger(__name__)

SCENES_AT_ONCE = 8
SECONDS_A_CALL = 0.2
"""After that the worker looks at its other tasks, such as people's questions."""
SECONDS_BEFORE_HURRYING = 0.1
"""When a scene has waited this long the worker is behind, and groups without asking the classifier."""
MOST_THREADS = 3
"""About half of the work runs outside Python's lock, so more would only wait for it."""

# Advisory locks share the scenes among workers, never hold up an edit, and end with a worker that dies.
_CLAIM = """
SELECT id, date_part('epoch', now() - waiting_since)
FROM (SELECT id, waiting_since FROM scenes_scene WHERE waiting_since <= now() ORDER BY 2 LIMIT 500) AS waiting
WHERE id <> ALL(%s::uuid[]) AND pg_try_advisory_lock(uuid_hash_extended(id, 0)) LIMIT %s
"""
# Losing this in a crash only makes the scene wait again, so it does not wait for the disk. Nor does it wait for a
# scene that is being edited, which stays in line. A large scene that is edited faster than it is labelled sits out a
# moment, or it would keep a worker to itself.
_SAVE = """
SET LOCAL synchronous_commit = off;
WITH new AS (
    SELECT new.*
    FROM unnest(%s::uuid[], %s::int[], %s::text[], %s::text[], %s::text[], %s::bytea[], %s::bool[])
        AS new (scene_id, revision, model_id, graph_id, groups, proposals, shown)
    JOIN scenes_scene AS scene ON scene.id = new.scene_id FOR NO KEY UPDATE OF scene SKIP LOCKED
), stored AS (
    INSERT INTO scenes_prediction (scene_id, revision, model_id, graph_id, groups, proposals)
    SELECT scene_id, revision, model_id, graph_id, groups, proposals FROM new ON CONFLICT (scene_id) DO UPDATE
    SET revision = excluded.revision, groups = excluded.groups, proposals = excluded.proposals,
        model_id = excluded.model_id, graph_id = excluded.graph_id
)
UPDATE scenes_scene AS scene SET waiting_since = CASE
    WHEN scene.revision <= new.revision THEN NULL
    WHEN (stroke_count > 200 OR point_count > 50000) AND updated_at > now() - interval '0.2 s' THEN now() + '1 s'
    ELSE now() END,
    labels_shown = labels_shown OR (new.shown AND submitted_at IS NULL)
FROM new WHERE scene.id = new.scene_id RETURNING scene.id, new.revision
"""

_stuck: TTLCache[UUID, None] = TTLCache(10_000, ttl=1)
"""Scenes whose row stays locked, as by a frozen web server. They would otherwise fill every batch."""
_stuck_lock = Lock()


def label_for_a_while() -> bool:
    """Labels until no scene waits or the time is up, and says whether any may be left. A crowd gets several threads."""
    deadline = time.monotonic() + SECONDS_A_CALL

    def keep_labelling() -> bool:
        try:
            while label_waiting():
                if time.monotonic() > deadline:
                    return True
        except (OperationalError, InterfaceError):
            connection.close()
            raise
        return False

    while (count := label_waiting()) == 1 and time.monotonic() < deadline:
        pass
    if count < 2:
        return count > 0
    others = [_helpers().submit(keep_labelling) for _ in range(_thread_count() - 1)]
    return any([keep_labelling(), *(other.result() for other in others)])


def _thread_count() -> int:
    return min(MOST_THREADS, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


@cache
def _helpers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MOST_THREADS - 1, "label")


def label_waiting() -> int:
    """Labels a few of the scenes that have waited longest, and returns how many."""
    with connection.cursor() as cursor:
        with _stuck_lock:
            stuck = list(_stuck)
        cursor.execute(_CLAIM, [stuck, SCENES_AT_ONCE])
        waited = dict(cursor.fetchall())
        if not waited:
            return 0
        try:
            hurry = len(waited) == SCENES_AT_ONCE and max(waited.values()) > SECONDS_BEFORE_HURRYING
            return _label_each_that_can_be(list(waited), hurry=hurry)
        finally:
            cursor.execute("SELECT pg_advisory_unlock_all()")


def rank_labels(scene_ids: Iterable[UUID]) -> None:
    """Give every label of these scenes that lacks one a ranking, imported labels included."""
    for scene_id in scene_ids:
        for scene in snapshot.read([scene_id], anew=True):
            _fill_rankings(scene, scene.current_groups()[0], imported=True)


def _label_each_that_can_be(scene_ids: Sequence[UUID], *, hurry: bool) -> int:
    try:
        return _label(scene_ids, hurry=hurry)
    except (OperationalError, InterfaceError):
        raise
    except Exception:
        if len(scene_ids) > 1:
            return sum(_label_each_that_can_be([scene_id], hurry=hurry) for scene_id in scene_ids)
        log.exception("Scene %s could not be labelled; its next edit tries again", scene_ids[0])
        Scene.objects.filter(pk=scene_ids[0]).update(waiting_since=None)
        return 1


def _label(scene_ids: Sequence[UUID], *, hurry: bool) -> int:
    scenes = {scene.id: scene for scene in snapshot.read(scene_ids)}
    if not scenes:
        return 0
    grouped = {
        scene: groups for scene in scenes.values() for groups, whole in [scene.current_groups(hurry=hurry)] if whole
    }
    ranking.add_logits(grouped.items())
    predicted = {scene: ranking.rank(scene, groups) for scene, groups in grouped.items()}
    broker.push_labels(
        (scene.id, scene.revision, labels_message(scene.revision, *_digests(scene), groups, scene.rules))
        for scene, groups in predicted.items()
    )
    for scene, groups in grouped.items():
        _fill_rankings(scene, groups, imported=False)
    rows = [_row(scene, predicted.get(scene)) for scene in scenes.values()]
    with connection.cursor() as cursor:
        cursor.execute(_SAVE, [list(column) for column in zip(*rows, strict=True)])
        saved = dict(cursor.fetchall())
    for scene in scenes.values():
        scene.stored_revision = saved.get(scene.id, scene.stored_revision)
        if scene.id not in saved and scene.labelled_revision == scene.revision:
            with _stuck_lock:
                _stuck[scene.id] = None
        scene.labelled_revision = scene.revision
    snapshot.keep(list(scenes.values()))
    return len(scenes)


def _digests(scene: SceneSnapshot) -> tuple[str, str]:
    return scene.recogniser.model.digest, scene.recogniser.graph.digest


def _row(scene: SceneSnapshot, groups: bytes | None) -> tuple[object, ...]:
    """The values for `_SAVE`. A scene that is only partly grouped has no `groups`, and stores just its proposals."""
    shown = scene.rules.live_labels and bool(scene.recogniser.categories) and groups not in (None, b"[]")
    revision = -1 if groups is None else scene.revision
    return scene.id, revision, *_digests(scene), (groups or b"[]").decode(), bytes(scene.groups.proposals), shown


def _fill_rankings(scene: SceneSnapshot, groups: list[StrokeGroup], *, imported: bool) -> None:
    """Ranks the object of each label that needs a ranking, given the labels chosen before it."""
    due, scene.labels_to_rank = scene.labels_to_rank, []
    if not due:
        return
    drawn, (model, graph) = {group.key: group.drawn for group in groups}, _digests(scene)
    rows = []
    for label in due:
        if label.object_key in drawn and (imported or not label.imported):
            earlier = [other.object_key for other in scene.labels if other.current and other.id < label.id]
            context = [drawn[key] for key in earlier if key in drawn][-2 * ranking.REACH :]
            found = scene.recogniser.rank([[*context, replace(drawn[label.object_key], label=None)]])[0][-1]
            rows.append(Label(pk=label.id, ranking=ranking.ranked(found)["ranking"], model_id=model, graph_id=graph))
    Label.objects.bulk_update(rows, ["ranking", "model", "graph"], batch_size=100)
