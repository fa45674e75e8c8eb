"""What the researchers decided in review."""

from django.conf import settings
from django.db import models
from django.db.models import F, Q

from ink import limits
from scenes.models import KEY_LENGTH
from studies.models.participant import Participant
from studies.models.trial import Trial


class Decision(models.Model):
    """One step of review. A scene's or participant's state is what its decisions that are not undone add up to."""

    class Action(models.TextChoices):
        ACCEPT = "accept", "Accepted"
        DISCARD = "discard", "Discarded"
        RELABEL = "relabel", "Label fixed"
        EXCLUDE = "exclude", "Participant discarded"

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="decisions")
    trial = models.ForeignKey(Trial, models.CASCADE, null=True, blank=True, related_name="decisions")
    action = models.CharField(max_length=7, choices=Action)
    object_key = models.CharField(max_length=KEY_LENGTH, blank=True)
    text = models.CharField(max_length=limits.NAME_LENGTH, blank=True, help_text="The reason, or the new label.")
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)
    undone_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+")
    undone_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(action="exclude", trial=None) | (~Q(action="exclude") & Q(trial__isnull=False)),
                name="only_exclusion_has_no_scene",
            ),
            models.CheckConstraint(
                condition=Q(undone_by=None, undone_at=None) | Q(undone_by__isnull=False, undone_at__gte=F("made_at")),
                name="undoing_names_who_and_when",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_action_display()}: {self.text}" if self.text else self.get_action_display()
