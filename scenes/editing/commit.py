"""Applies edits once and in order. Whatever is acknowledged has been committed."""

import copy
import logging
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Literal

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models.functions import Coalesce, Now

from ink import limits
from scenes.editing import refusals
from scenes.editing.append import append
from scenes.editing.apply import Refusal, apply_changes
from scenes.editing.changes import Draw, Edit
from scenes.models import Scene

log = logging.getLogger(__name__)

_SAVED = ("revision", "reworked", "clients", "stroke_count", "point_count", "screen", "submitted_at")


@dataclass(frozen=True)
class EditResult:
    type: Literal["ack", "refused", "retry", "gone"]
    revision: int | None = None
    reason: str | None = None


LOCKED = EditResult("retry", reason="The scene is busy with another edit.")
UNANSWERED = EditResult("retry", reason="The database does not answer.")
BUSY = EditResult("retry", reason="The database is busy.")
FULL = EditResult("retry", reason="The server's disk is full.")
DATABASE_FAILURES = (UNANSWERED, BUSY, FULL)


def commit(edits: Sequence[Edit]) -> list[EditResult]:
    """Both ways in turn, for a caller that has nobody waiting behind it."""
    return [result or commit_alone(edit, wait=True) for edit, result in zip(edits, commit_strokes(edits), strict=True)]


def commit_strokes(edits: Sequence[Edit]) -> list[EditResult | None]:
    """Commits the plain new strokes together. None: that edit is left to `commit_alone`."""
    try:
        revisions = append(edits)
    except Exception as error:  # each edit's own try tells whose failure it was
        if not isinstance(error, (OperationalError, InterfaceError)):
            log.exception("Strokes could not be stored together")
        connection.close()
        revisions = {}
    return [EditResult("ack", revisions[place]) if place in revisions else None for place in range(len(edits))]


def commit_alone(edit: Edit, *, wait: bool = False) -> EditResult:
    """Any edit, in a transaction of its own. Unless it may `wait` for the scene's lock, it answers `LOCKED`."""
    try:
        with suppress(InterfaceError, OperationalError) if connection.connection else nullcontext():
            return _commit(edit, wait)
        connection.close()  # it may have outlived its server
        return _commit(edit, wait)
    except (OperationalError, InterfaceError) as error:
        connection.close()
        log.warning("Scene %s: an edit could not be stored: %s", edit.scene_id, str(error).partition("\n")[0])
        return {"53100": FULL, "55P03": BUSY}.get(getattr(error.__cause__, "pgcode", ""), UNANSWERED)
    except Exception:
        log.exception("Scene %s: an edit failed", edit.scene_id)
        connection.close()
        return EditResult("retry", reason="The server could not store this.")


@transaction.atomic
def _commit(edit: Edit, wait: bool) -> EditResult:
    row = Scene.objects.filter(pk=edit.scene_id)
    try:
        scene = row.select_for_update(no_key=True, skip_locked=not wait).get()
    except Scene.DoesNotExist:
        return LOCKED if row.exists() else EditResult("gone")
    if edit.client not in scene.clients and len(scene.clients) >= limits.CLIENTS_PER_SCENE:
        return EditResult("refused", scene.revision, f"A scene takes at most {limits.CLIENTS_PER_SCENE:,} clients.")
    record = scene.clients.setdefault(edit.client, {"seq": 0})
    if edit.seq > record["seq"] + 1:
        return EditResult("retry", reason=f"Edit {record['seq'] + 1} has not arrived.")
    if edit.seq == record["seq"] + 1:
        record["seq"] = edit.seq
        try:
            if edit.fault or "barred" in record:
                raise Refusal(edit.fault or refusals.BARRED)
            scene = _changed(scene, edit)
        except Refusal as refusal:
            refusals.remember(scene.clients, record, str(refusal))
            row.update(clients=scene.clients)
        else:
            fields = {name: getattr(scene, name) for name in _SAVED}
            row.update(**fields, updated_at=Now(), waiting_since=Coalesce("waiting_since", Now()))
    reason = refusals.reason_for(record, edit.seq)
    return EditResult("refused" if reason else "ack", scene.revision, reason)


def _changed(scene: Scene, edit: Edit) -> Scene:
    scene = copy.copy(scene)  # a refusal leaves the original's fields as they were
    apply_changes(scene, edit.changes)
    scene.revision += 1
    if not all(isinstance(change, Draw) for change in edit.changes):
        scene.reworked = scene.revision
    return scene
