"""A scene's time limit, for the studies that set one."""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from scenes.editing.commit import commit_for_page
from scenes.models import Scene

GRACE = timedelta(seconds=10)
"""How long after the deadline a page that is still there is left to submit by itself."""


def overdue() -> QuerySet[Scene]:
    return Scene.objects.filter(submitted_at=None, deadline__lt=timezone.now() - GRACE)


@transaction.atomic
def submit_for_page(scene_id: UUID) -> bool:
    """Submits what is there if time has run out, and returns whether it did. The page may still send what it holds."""
    row = Scene.objects.filter(pk=scene_id, submitted_at=None, deadline__lte=timezone.now())
    if scene := row.select_for_update(no_key=True).first():
        commit_for_page(scene)
    return scene is not None
