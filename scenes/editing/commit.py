"""Applies edits once and in order. Whatever is acknowledged has been committed."""

import copy
import logging
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import Literal

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models.functions import Coalesce, Now

from ink import limits
from scenes.editing import refusals
from scenes.editing.append import append
from scenes.editing.apply import apply_changes
from scenes.editing.changes import Change, Draw, Edit, Submit
from scenes.editing.reasons import Reason, Refusal, because
from scenes.models import Scene

log = logging.getLogger(__name__)

_SAVED = (
    *("revision", "reworked", "clients", "stroke_count", "point_count", "screen"),
    *("submitted_at", "deadline", "timed_out", "awaits_page"),
)


@dataclass(frozen=True)
class EditResult:
    type: Literal["ack", "refused", "retry", "gone"]
    revision: int | None = None
    reason: str | None = None
    code: str | None = None
    count: int | None = None
    submitted: bool = field(default=False, compare=False)
    """Whether the edit was applied to a scene that is now submitted."""


LOCKED, UNANSWERED, BUSY, FULL, FAILED = (
    EditResult("retry", None, *because(code)) for code in ("locked", "no_database", "busy", "disk_full", "failed")
)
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
        return FAILED


@transaction.atomic
def _commit(edit: Edit, wait: bool) -> EditResult:
    row = Scene.objects.filter(pk=edit.scene_id)
    try:
        scene = row.select_for_update(no_key=True, skip_locked=not wait).get()
    except Scene.DoesNotExist:
        return LOCKED if row.exists() else EditResult("gone")
    if edit.client not in scene.clients and len(scene.clients) >= limits.CLIENTS_PER_SCENE:
        text = f"A scene takes at most {limits.CLIENTS_PER_SCENE:,} clients."
        return EditResult("refused", scene.revision, text, "full")
    record = scene.clients.setdefault(edit.client, {"seq": 0})
    if edit.seq > record["seq"] + 1:
        return EditResult("retry", reason=f"Edit {record['seq'] + 1} has not arrived.")
    if edit.seq == record["seq"] + 1:
        record["seq"] = edit.seq
        try:
            if edit.fault or "barred" in record:
                raise Refusal(Reason(edit.fault) if edit.fault else because("barred"))
            scene = _changed(scene, edit.changes)
        except Refusal as refusal:
            refusals.remember(scene.clients, record, refusal.reason)
            row.update(clients=scene.clients)
        else:
            _save(scene)
    if reason := refusals.reason_for(record, edit.seq):
        return EditResult("refused", scene.revision, *reason)
    return EditResult("ack", scene.revision, submitted=scene.submitted_at is not None)


def commit_for_page(scene: Scene) -> None:
    """Submits a scene whose time has run out, and leaves it open to its page. The caller holds its lock."""
    scene = _changed(scene, [Submit()])
    scene.awaits_page = True
    _save(scene)


def _save(scene: Scene) -> None:
    fields = {name: getattr(scene, name) for name in _SAVED}
    Scene.objects.filter(pk=scene.pk).update(**fields, updated_at=Now(), waiting_since=Coalesce("waiting_since", Now()))


def _changed(scene: Scene, changes: Sequence[Change]) -> Scene:
    scene = copy.copy(scene)  # a refusal leaves the original's fields as they were
    apply_changes(scene, changes)
    scene.revision += 1
    if not all(isinstance(change, Draw) for change in changes):
        scene.reworked = scene.revision
    return scene
