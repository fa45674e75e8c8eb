"""Labels the newest revision of the scenes that wait."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

import msgspec
from django.db import InterfaceError, OperationalError, connection

from recognition.recogniser import Guess, Ranking, Recogniser
from scenes.live import broker, snapshot
from scenes.live.predictions import labels_message
from scenes.live.snapshot import SceneSnapshot, StrokeGroup
from scenes.models import Label, Scene

log = logging.getLogger(__name__)

SCENES_AT_ONCE = 16

# Advisory locks share the scenes among workers, never hold up an edit, and end with a worker that dies.
_CLAIM = """
SELECT id FROM (SELECT id FROM scenes_scene WHERE waiting_since <= now() ORDER BY waiting_since LIMIT 500) AS waiting
WHERE pg_try_advisory_lock(uuid_hash_extended(id, 0)) LIMIT %s
"""
# Losing this in a crash only makes the scene wait again, so it does not wait for the disk. Rows are locked in the
# order that edits lock them. A large scene that is edited faster than it is labelled sits out a second, or it would
# keep a worker to itself.
_SAVE = """
SET LOCAL synchronous_commit = off;
WITH new AS (
    SELECT new.* FROM json_populate_recordset(NULL::scenes_prediction, %s) AS new
    JOIN scenes_scene AS scene ON scene.id = new.scene_id ORDER BY scene.id FOR NO KEY UPDATE OF scene
), stored AS (
    INSERT INTO scenes_prediction SELECT * FROM new ON CONFLICT (scene_id) DO UPDATE
    SET revision = excluded.revision, groups = excluded.groups,
        model_id = excluded.model_id, graph_id = excluded.graph_id
)
UPDATE scenes_scene AS scene SET waiting_since = CASE
    WHEN scene.revision <= new.revision THEN NULL
    WHEN (stroke_count > 200 OR point_count > 50000) AND updated_at > now() - interval '0.2 s' THEN now() + '1 s'
    ELSE now() END,
    labels_shown = labels_shown OR (
        submitted_at IS NULL AND (rules -> 'live_labels')::bool AND new.groups @? '$[*].ranking[0]')
FROM new WHERE scene.id = new.scene_id
"""


@dataclass(frozen=True)
class _Work:
    scene: SceneSnapshot
    groups: list[StrokeGroup]
    whole: bool
    """Whether the groups cover every stroke."""


def label_waiting() -> bool:
    """Label the scenes that have waited longest, and say whether more may be waiting."""
    with connection.cursor() as cursor:
        cursor.execute(_CLAIM, [SCENES_AT_ONCE])
        claimed = [scene_id for (scene_id,) in cursor.fetchall()]
        if not claimed:
            return False
        try:
            return not _label_each_that_can_be(claimed) or len(claimed) == SCENES_AT_ONCE
        finally:
            cursor.execute("SELECT pg_advisory_unlock_all()")


def rank_labels(scene_ids: Iterable[UUID]) -> None:
    """Give every label of these scenes that lacks one a ranking, imported labels included."""
    for scene_id in scene_ids:
        for scene in snapshot.read([scene_id]):
            _fill_rankings(scene, scene.groups()[0], imported=True)


def described(guesses: Iterable[Guess]) -> list[dict[str, Any]]:
    return [{"label": guess.label, "probability": round(float(guess.probability), 4)} for guess in guesses]


def ranked(ranking: Ranking | None) -> dict[str, Any]:
    if ranking is None:
        return {"ranking": [], "network": None}
    return {"ranking": described(ranking.guesses), "network": described([ranking.network])[0]}


def _label_each_that_can_be(scene_ids: Sequence[UUID]) -> bool:
    try:
        return _label(scene_ids)
    except (OperationalError, InterfaceError):
        raise
    except Exception:
        if len(scene_ids) > 1:
            return min(_label_each_that_can_be([scene_id]) for scene_id in scene_ids)
        log.exception("Scene %s could not be labelled; its next edit tries again", scene_ids[0])
        Scene.objects.filter(pk=scene_ids[0]).update(waiting_since=None)
        return True


def _label(scene_ids: Sequence[UUID]) -> bool:
    """Returns whether every scene was grouped to its end."""
    batches: dict[Recogniser, list[_Work]] = {}
    for scene in snapshot.read(scene_ids):
        batches.setdefault(scene.recogniser(), []).append(_Work(scene, *scene.groups()))
    rows = []
    for recogniser, batch in batches.items():
        rankings = recogniser.rank([[group.drawn for group in work.groups] for work in batch])
        done = [(work, _prediction(work, own, recogniser)) for work, own in zip(batch, rankings, strict=True)]
        broker.push_labels(
            (work.scene.id, work.scene.revision, labels_message(row, shown=work.scene.rules.live_labels))
            for work, row in done
            if work.whole
        )
        rows += [row for _, row in done]
    everything = [work for batch in batches.values() for work in batch]
    for work in everything:
        _fill_rankings(work.scene, work.groups, imported=False)
    with connection.cursor() as cursor:
        cursor.execute(_SAVE, [msgspec.json.encode(rows).decode()])
    return all(work.whole for work in everything)


def _prediction(work: _Work, rankings: Sequence[Ranking | None], recogniser: Recogniser) -> dict[str, Any]:
    groups = [
        {"object": group.key, "strokes": group.strokes} | ranked(ranking)
        for group, ranking in zip(work.groups, rankings, strict=True)
        if group.drawn.label is None
    ]
    return {
        "scene_id": work.scene.id,
        "revision": work.scene.revision if work.whole else work.scene.labelled_revision,
        "model_id": recogniser.model.digest,
        "graph_id": recogniser.graph.digest,
        "groups": groups,
    }


def _fill_rankings(scene: SceneSnapshot, groups: list[StrokeGroup], *, imported: bool) -> None:
    """Ranks the object of each label that has no ranking, given the labels chosen before it.

    Once the scene is submitted, so is every label whose ranking nobody saw: its object may have grown since.
    """
    drawn = {group.key: group.drawn for group in groups}
    for label in scene.labels:
        due = label.unranked or (scene.submitted and not label.shown and not label.imported)
        if not due or label.object_key not in drawn or (label.imported and not imported):
            continue
        earlier = [other.object_key for other in scene.labels if other.current and other.id < label.id]
        context = [drawn[key] for key in earlier if key in drawn]
        recogniser = scene.recogniser()
        ranking = recogniser.rank([[*context, replace(drawn[label.object_key], label=None)]])[0][-1]
        Label.objects.filter(pk=label.id).update(
            ranking=ranked(ranking)["ranking"],
            model=recogniser.model.digest,
            graph=recogniser.graph.digest,
        )
