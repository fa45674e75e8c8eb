"""A trial's times, as the server keeps them: waiting for Start, viewing the prompt, and drawing.

The viewing runs from Start. The drawing's clock is the scene's, which its page starts on showing the canvas.
"""

from datetime import datetime, timedelta

from django.utils import timezone

from scenes.editing.clock import GRACE
from scenes.models import Scene
from studies.design.task import TrialPlan
from studies.models import Protocol, Trial


def waits_for_start(plan: TrialPlan, protocol: Protocol) -> bool:
    """Whether anything would run out or vanish, so that the person must first be ready and the media loaded."""
    vanishes = plan.row and plan.row.image_id and protocol.image_place == Protocol.ImagePlace.VANISH
    return bool(vanishes or plan.view_seconds or (plan.rules and plan.rules.seconds))


def viewing_ends(trial: Trial) -> datetime | None:
    return trial.started_at and trial.started_at + timedelta(seconds=trial.view_seconds or 0)


def viewing_left(trial: Trial) -> float | None:
    """In seconds. None before Start."""
    ends = viewing_ends(trial)
    return max(0, (ends - timezone.now()).total_seconds()) if ends else None


def shows_image(trial: Trial, protocol: Protocol) -> bool:
    """Once an image has vanished, no reload brings it back."""
    return protocol.image_place != Protocol.ImagePlace.VANISH or viewing_left(trial) != 0


def start_missed_clocks() -> None:
    """Where no page showed the canvas when the viewing ended, the drawing's time has run from that moment."""
    now = timezone.now()
    begun = Trial.objects.filter(finished_at=None, started_at__lt=now - GRACE)
    for trial in begun.filter(scene__deadline=None, scene__rules__seconds__gt=0).select_related("scene"):
        if (ends := viewing_ends(trial)) and ends < now - GRACE and trial.scene:
            deadline = ends + timedelta(seconds=trial.scene.rules.seconds or 0)
            Scene.objects.filter(pk=trial.scene.pk, deadline=None).update(deadline=deadline)
