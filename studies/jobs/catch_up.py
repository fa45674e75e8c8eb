"""Work on submitted scenes that no request does: what a crash or an upgrade left undone, or waits for rankings."""

import logging
from uuid import UUID

from django.db import InterfaceError, OperationalError

from scenes.editing import clock
from scenes.live import worker
from studies.models import Trial
from studies.participation import flow, timing
from studies.review import quality

log = logging.getLogger(__name__)

SCENES_A_TURN = 100
_unrankable: set[UUID] = set()
"""Scenes that failed in this process. Trying them again at every turn would keep out all the others."""


def submit_overdue() -> None:
    """Submits the scenes whose time ran out with no page there to do it."""
    timing.start_missed_clocks()
    for scene_id in clock.overdue().values_list("pk", flat=True):
        if clock.submit_for_page(scene_id):
            flow.record_submission(scene_id)


def record_submissions() -> None:
    """Finishes the trials whose scene was submitted to a server that stopped before it could."""
    missed = Trial.objects.filter(study__isnull=False, measured_at=None, scene__submitted_at__isnull=False)
    for scene_id in missed.order_by("scene__submitted_at").values_list("scene", flat=True):
        flow.record_submission(scene_id)


def rank_submissions() -> bool:
    """Gives some drawn scenes the rankings that they lack, from their own model. Returns whether more may be waiting.

    A scene that waits for the live worker is left to it.
    """
    lacking = Trial.objects.filter(min_label_probability=None, measured_at__isnull=False, protocol__isnull=False)
    lacking = lacking.filter(scene__waiting_since=None).exclude(scene__in=_unrankable)
    scene_ids = list(lacking.order_by("-pk").values_list("scene", flat=True)[:SCENES_A_TURN])
    unranked = lacking.filter(scene__in=scene_ids, scene__labels__current=True, scene__labels__ranking__isnull=True)
    for scene_id in set(unranked.values_list("scene", flat=True)):
        try:
            worker.rank_labels([scene_id])
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            log.exception("Scene %s: its labels could not be ranked", scene_id)
            _unrankable.add(scene_id)
    quality.update_label_probability(Trial.objects.filter(scene__in=scene_ids))
    return len(scene_ids) == SCENES_A_TURN
