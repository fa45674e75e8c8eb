"""Labels the newest revision of the scenes that wait."""

import logging
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Lock, Semaphore
from uuid import UUID

from cachetools import TTLCache
from django.db import InterfaceError, OperationalError, connection

from classifier.devices import usable_cores
from scenes.live import broker, ranking, snapshot
from scenes.live.groups import StrokeGroup
from scenes.live.predictions import labels_message
from scenes.live.second_look import LiveModel
from scenes.live.snapshot import SceneSnapshot
from scenes.models import Label, Scene

log = logging.getLogger(__name__)

SCENES_AT_ONCE = 3
SECONDS_A_CALL = 0.2
"""After that the worker looks at its other tasks, such as people's questions."""
SECONDS_BEFORE_HURRYING = 0.05
"""When a scene has waited this long the worker is behind, and groups without asking the classifier."""
MOST_THREADS = 3
"""About half of the work runs outside Python's lock, so more would only wait for it."""

# Advisory locks share the scenes among workers, never hold up an edit, and end with a worker that dies.
#
# The longest wait comes first. But past capacity that would make everybody wait a second, so a scene that is late
# already lets fresh edits by, until it is edited again or has waited two seconds.
_CLAIM = """
SELECT id, date_part('epoch', now() - longest) FROM (
    SELECT id, min(waiting_since) OVER () AS longest FROM scenes_scene
    WHERE waiting_since <= now() AND id <> ALL(%s::uuid[])
    ORDER BY updated_at < now() - interval '0.1 s' AND waiting_since > now() - interval '2 s', waiting_since LIMIT 500
) AS waiting WHERE pg_try_advisory_lock(uuid_hash_extended(id, 0)) LIMIT %s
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

_helpers = ThreadPoolExecutor(MOST_THREADS - 1, "label")
_idle_helpers = Semaphore(min(MOST_THREADS, usable_cores()) - 1)
_stuck: TTLCache[UUID, None] = TTLCache(10_000, ttl=1)
"""Scenes whose row stays locked, as by a frozen web server. They would otherwise fill every batch."""
_stuck_lock = Lock()


def label_for_a_while() -> bool:
    """Labels until no scene waits or the time is up, and says whether any may be left. A crowd gets more threads."""
    deadline = time.monotonic() + SECONDS_A_CALL
    while count := label_waiting():
        if count > 1 and _idle_helpers.acquire(blocking=False):
            _helpers.submit(_help)
        if time.monotonic() > deadline:
            return True
    return False


def _help() -> None:
    try:
        while label_waiting():
            pass
    except Exception:  # the calling thread meets the same failure, and reports it
        connection.close()
    finally:
        _idle_helpers.release()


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
            hurry = len(waited) > 1 and max(waited.values()) > SECONDS_BEFORE_HURRYING
            return _label_each_that_can_be(list(waited), hurry=hurry)
        finally:
            cursor.execute("SELECT pg_advisory_unlock_all()")


def rank_labels(scene_ids: Iterable[UUID]) -> None:
    """Give every label of these scenes that lacks one a ranking, imported labels included."""
    for scene_id in scene_ids:
        for scene in snapshot.read([scene_id], live=False):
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
    # A ranking that nobody chose from should be the full model's best, which is the background worker's to make.
    unseen = scene.rules.prompt or not scene.rules.live_labels
    if not due or (unseen and isinstance(scene.recogniser.model, LiveModel)):
        return
    drawn, (model, graph) = {group.key: group.drawn for group in groups}, _digests(scene)
    rows = []
    for label in due:
        if label.object_key in drawn and (imported or not label.imported):
            earlier = [other.object_key for other in scene.labels if other.current and other.id < label.id]
            context = [drawn[key] for key in earlier if key in drawn][-2 * ranking.REACH :]
            target = replace(drawn[label.object_key], label=None)
            look = ranking.look_of(scene.recogniser.model, target.strokes)
            guesses = ranking.ranked(scene.recogniser.rank([[*context, target]])[0][-1])["ranking"]
            rows.append(Label(pk=label.id, ranking=guesses, look=look, model_id=model, graph_id=graph))
    Label.objects.bulk_update(rows, ["ranking", "look", "model", "graph"], batch_size=100)
