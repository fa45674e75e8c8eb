"""Applies edits once and in order, many scenes to a transaction.

Every stroke passes through here, so the three statements that each batch needs are plain SQL: building them with the
ORM would cost several times what running them does.
"""

import copy
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

import msgspec
from django.db import InterfaceError, OperationalError, connection, transaction

from ink import limits
from scenes import rules
from scenes.editing import apply
from scenes.editing.apply import Refusal
from scenes.editing.changes import Change, Draw
from scenes.models import Scene, Stroke

log = logging.getLogger(__name__)

REFUSALS_KEPT = 100

# The columns are in the order of the model's fields, as `from_db` requires.
_LOCK = """
SELECT id, screen::json, rules, submitted_at, revision, reworked, clients::json, stroke_count, point_count
FROM scenes_scene WHERE id = ANY(%s::uuid[]) ORDER BY id FOR NO KEY UPDATE
"""
_INSERT = "INSERT INTO scenes_stroke (scene_id, key, number, object_key, points, pointer, dx, dy, state) VALUES "
_SAVED = ("id", "revision", "reworked", "clients", "stroke_count", "point_count", "screen", "submitted_at")
_SAVE = """
UPDATE scenes_scene AS scene
SET revision = new.revision, clients = new.clients, stroke_count = new.stroke_count, point_count = new.point_count,
    reworked = new.reworked, screen = new.screen, submitted_at = new.submitted_at,
    updated_at = now(), waiting_since = coalesce(scene.waiting_since, now())
FROM json_populate_recordset(NULL::scenes_scene, %s) AS new WHERE scene.id = new.id
"""


@dataclass(frozen=True)
class Edit:
    scene_id: UUID
    client: str
    seq: int
    changes: Sequence[Change]
    fault: str = ""
    """Why the changes could not be read. Such an edit is refused, and so does not hold up the next."""


@dataclass(frozen=True)
class EditResult:
    type: Literal["ack", "refused", "retry", "gone"]
    revision: int | None = None
    reason: str | None = None


def commit(edits: Sequence[Edit]) -> list[EditResult]:
    """Whatever is acknowledged has been committed. One edit's failure is not the others'."""
    try:
        return _commit(edits, in_bulk=True)
    except Exception:  # a repeated stroke id, or a lost connection: the second try tells which
        connection.close()
    return [_commit_alone(edit) for edit in edits]


def _commit_alone(edit: Edit) -> EditResult:
    try:
        return _commit([edit], in_bulk=False)[0]
    except (OperationalError, InterfaceError) as error:
        connection.close()
        full = getattr(error.__cause__, "pgcode", "") == "53100"
        log.warning("Scene %s: an edit could not be stored: %s", edit.scene_id, str(error).partition("\n")[0])
        return EditResult("retry", reason="The server's disk is full." if full else "The database does not answer.")
    except Exception:
        log.exception("Scene %s: an edit failed", edit.scene_id)
        connection.close()
        return EditResult("retry", reason="The server could not store this.")


def _commit(edits: Sequence[Edit], *, in_bulk: bool) -> list[EditResult]:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(_LOCK, [[edit.scene_id for edit in edits]])
        names = [column.name for column in cursor.description]
        scenes = {row[0]: Scene.from_db("default", names, row) for row in cursor.fetchall()}
        for scene in scenes.values():
            scene.rules = rules.decode(vars(scene)["rules"])
        unsaved: list[Stroke] | None = [] if in_bulk else None
        results = [_apply(scenes, edit, unsaved) if edit.scene_id in scenes else EditResult("gone") for edit in edits]
        _insert(unsaved)
        rows = [{name: getattr(scene, name) for name in _SAVED} for scene in scenes.values()]
        cursor.execute(_SAVE, [msgspec.json.encode(rows).decode()])
    return results


def _apply(scenes: dict[UUID, Scene], edit: Edit, unsaved: list[Stroke] | None) -> EditResult:
    scene = scenes[edit.scene_id]
    if edit.client not in scene.clients and len(scene.clients) >= limits.CLIENTS_PER_SCENE:
        return EditResult("refused", scene.revision, f"A scene takes at most {limits.CLIENTS_PER_SCENE:,} clients.")
    record = scene.clients.get(edit.client, {"seq": 0})
    if edit.seq > record["seq"] + 1:
        return EditResult("retry", reason=f"Edit {record['seq'] + 1} has not arrived.")
    if edit.seq == record["seq"] + 1:
        record = scene.clients[edit.client] = record | {"seq": edit.seq}
        try:
            scene = scenes[scene.pk] = _changed(scene, edit, unsaved)
            scene.revision += 1
            if not all(isinstance(change, Draw) for change in edit.changes):
                scene.reworked = scene.revision
        except Refusal as refusal:
            # Kept, so that a repeat of an edit whose refusal was lost on the way is not acknowledged.
            refusals = [*record.get("refused", {}).items(), (str(edit.seq), str(refusal))]
            record["refused"] = dict(sorted(refusals, key=lambda pair: int(pair[0]))[-REFUSALS_KEPT:])
    reason = record.get("refused", {}).get(str(edit.seq))
    return EditResult("refused" if reason else "ack", scene.revision, reason)


def _changed(scene: Scene, edit: Edit, unsaved: list[Stroke] | None) -> Scene:
    if edit.fault:
        raise Refusal(edit.fault)
    if unsaved is not None and len(edit.changes) == 1 and isinstance(edit.changes[0], Draw):
        unsaved.append(apply.new_stroke(scene, edit.changes[0]))
        return scene
    _insert(unsaved)
    draft = copy.copy(scene)  # a refusal rolls back its fields along with the rows
    draft.refresh_from_db(fields=draft.get_deferred_fields())
    with transaction.atomic():
        for change in edit.changes:
            apply.apply_change(draft, change)
    return draft


def _insert(strokes: list[Stroke] | None) -> None:
    if not strokes:
        return
    rows = [(s.scene_id, s.key, s.number, s.object_key, s.points, s.pointer, s.dx, s.dy, str(s.state)) for s in strokes]
    with connection.cursor() as cursor:
        cursor.execute(_INSERT + ", ".join(["%s"] * len(rows)), rows)
    strokes.clear()
