"""The short way for nearly every edit: the next stroke of each of many scenes, in one statement.

It takes only what `commit_alone` would certainly acknowledge, and leaves it everything else. It waits for no scene's
lock and opens no transaction, so neither a locked scene nor a frozen web server holds up the others.
"""

from collections.abc import Sequence
from typing import Any
from weakref import WeakSet

import msgspec
from django.db import connection

from ink import limits
from scenes.editing.changes import Draw, Edit

# Counting a scene's objects sees the statement's snapshot, so the row that was locked must be that snapshot's too.
# Each ORDER BY leaves the planner one index to choose, under `PLANNING`.
_PREPARE = """
PREPARE append_strokes (json, int, int, int, int) AS
WITH taken AS (
    SELECT new.*, scene.stroke_count AS number
    FROM json_to_recordset($1) AS new (
        place int, id uuid, client text, seq int, key text, object_key text, size int, points text, pointer text,
        screen jsonb),
    LATERAL (
        SELECT stroke_count FROM scenes_scene AS scene
        WHERE scene.id = new.id AND submitted_at IS NULL AND stroke_count < $2 AND point_count + new.size <= $3
        AND coalesce(deadline > now(), rules ->> 'seconds' IS NULL)
        AND pg_column_size(clients) < 8000 AND clients -> new.client -> 'barred' IS NULL
        AND coalesce((clients -> new.client ->> 'seq')::int, 0) = new.seq - 1
        AND (new.seq > 1 OR (SELECT count(*) FROM jsonb_object_keys(clients)) < $4)
        AND new.key IS DISTINCT FROM (
            SELECT key FROM scenes_stroke WHERE scene_id = new.id AND key >= new.key ORDER BY key LIMIT 1)
        AND CASE
            WHEN new.object_key = '' THEN (rules -> 'grouping')::bool
            WHEN stroke_count < $5 THEN true
            WHEN revision <> (SELECT revision FROM scenes_scene WHERE id = new.id) THEN false
            WHEN (new.object_key, 'drawn') = (
                SELECT object_key, state FROM scenes_stroke WHERE scene_id = new.id ORDER BY number DESC LIMIT 1)
                THEN true
            ELSE $5 > (
                SELECT count(*) FROM (
                    SELECT DISTINCT object_key FROM scenes_stroke WHERE scene_id = new.id AND state = 'drawn') AS keys)
            END
        FOR NO KEY UPDATE SKIP LOCKED
    ) AS scene
), stored AS (
    INSERT INTO scenes_stroke (scene_id, key, number, object_key, points, pointer, dx, dy, state)
    SELECT id, key, number, object_key, decode(points, 'base64'), pointer, 0, 0, 'drawn' FROM taken
)
UPDATE scenes_scene AS scene
SET revision = revision + 1, stroke_count = stroke_count + 1, point_count = point_count + size,
    clients = jsonb_set(clients, ARRAY[client], coalesce(clients -> client, '{}') || jsonb_build_object('seq', seq)),
    screen = coalesce(taken.screen, scene.screen), updated_at = now(), waiting_since = coalesce(waiting_since, now())
FROM taken WHERE scene.id = taken.id RETURNING place, revision
"""
_SHUNNED = ("seqscan", "bitmapscan", "sort", "hashjoin", "mergejoin")
PLANNING = {"plan_cache_mode": "force_generic_plan", "jit": "off"} | {f"enable_{way}": "off" for way in _SHUNNED}
"""For a connection that only appends. It plans once, perhaps on empty tables, and the plan must suit full ones."""
_prepared: WeakSet[Any] = WeakSet()


def is_one_stroke(edit: Edit) -> bool:
    return len(edit.changes) == 1 and isinstance(edit.changes[0], Draw)


def append(edits: Sequence[Edit]) -> dict[int, int]:
    """The new revision for each edit that was committed, by its place in `edits`."""
    firsts = {edit.scene_id: (place, edit) for place, edit in reversed(list(enumerate(edits)))}
    rows = [
        {"place": place, "id": edit.scene_id, "client": edit.client, "seq": edit.seq, "key": draw.id}
        | {"object_key": draw.object or "", "size": len(draw.x), "points": draw.packed()}
        | {"pointer": draw.pointer, "screen": draw.screen}
        for place, edit in firsts.values()
        if len(edit.changes) == 1 and isinstance(draw := edit.changes[0], Draw)
    ]
    most = limits.STROKES_PER_SCENE, limits.POINTS_PER_SCENE, limits.CLIENTS_PER_SCENE, limits.OBJECTS_PER_SCENE
    with connection.cursor() as cursor:
        if connection.connection not in _prepared:
            cursor.execute(_PREPARE)
            _prepared.add(connection.connection)
        cursor.execute("EXECUTE append_strokes (%s, %s, %s, %s, %s)", [msgspec.json.encode(rows).decode(), *most])
        return dict(cursor.fetchall())
