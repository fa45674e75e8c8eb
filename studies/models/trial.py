"""What each participant was asked to do, and did."""

import secrets
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.db.models.signals import post_delete
from django.dispatch import receiver

from ink import limits
from scenes.models import Scene
from studies.models.participant import Participant
from studies.models.prompt import Prompt
from studies.models.protocol import Protocol
from studies.models.study import Split, Study


def new_shuffle() -> int:
    return secrets.randbits(62)


class Trial(models.Model):
    """One thing that one participant is asked to do. It is open until it is finished, and only one is open at a time.

    Practice and previews have no study, so no query on a study can find them.
    """

    class Status(models.TextChoices):
        UNREVIEWED = "unreviewed"
        ACCEPTED = "accepted"
        DISCARDED = "discarded"

    study = models.ForeignKey(Study, models.CASCADE, null=True, blank=True, related_name="trials", db_index=False)
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="trials")
    scene = models.OneToOneField(Scene, models.CASCADE, null=True, blank=True, related_name="trial")
    protocol = models.ForeignKey(
        Protocol, models.RESTRICT, null=True, blank=True, related_name="+", help_text="Empty: imported."
    )
    name = models.TextField(help_text="The scene_id of exports.")
    group = models.TextField(blank=True)
    position = models.PositiveIntegerField(null=True, blank=True, help_text="Among the participant's trials, from 1.")
    prompt = models.TextField(blank=True, help_text="What was asked for, in words.")
    prompt_row = models.ForeignKey(Prompt, models.RESTRICT, null=True, blank=True, related_name="+")
    prompt_key = models.CharField(max_length=limits.NAME_LENGTH, blank=True, help_text="That row's, for counting.")
    condition = models.CharField(max_length=limits.NAME_LENGTH, blank=True)
    practice = models.BooleanField(default=False)
    view_seconds = models.FloatField(null=True, blank=True)
    started_at = models.DateTimeField(null=True, blank=True, help_text="Empty while it waits for Start.")
    deadline = models.DateTimeField(null=True, blank=True, help_text="Only without a scene, which has its own.")
    finished_at = models.DateTimeField(null=True, blank=True)
    split = models.CharField(max_length=10, choices=Split)
    shuffle = models.BigIntegerField(default=new_shuffle, help_text="Position in the review queue.")

    # These follow from the decisions.
    status = models.CharField(max_length=10, choices=Status, default=Status.UNREVIEWED)
    reason = models.CharField(max_length=limits.NAME_LENGTH, blank=True)
    corrections = models.JSONField(default=dict, blank=True, help_text="The reviewer's label, by object.")

    # Measured once the scene is submitted; see `studies.review.quality`.
    measured_at = models.DateTimeField(null=True, blank=True)
    labels = ArrayField(models.CharField(max_length=limits.LABEL_LENGTH), default=list, blank=True)
    seconds = models.FloatField(null=True, blank=True, help_text="From the first point to the last.")
    hurried = models.BooleanField(default=False)
    stroke_count = models.PositiveIntegerField(default=0)
    path_signature = models.BinaryField(default=b"", help_text="Compared to find copies.")
    copy_of = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="copies")
    min_label_probability = models.FloatField(null=True, blank=True, help_text="For its least likely label.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="one_scene_a_name"),
            models.UniqueConstraint(fields=["participant"], condition=Q(finished_at=None), name="one_open_trial"),
            models.CheckConstraint(condition=Q(practice=False) | Q(study=None), name="practice_is_no_data"),
        ]
        indexes = [
            models.Index(fields=["study", "shuffle"], name="review_queue"),
            models.Index(fields=["study", "stroke_count"], name="possible_copies"),
            models.Index(fields=["started_at"], condition=Q(finished_at=None), name="under_way"),
            models.Index(fields=["study"], condition=Q(measured_at=None), name="not_yet_measured"),
            models.Index(
                fields=["id"], condition=Q(min_label_probability=None, protocol__isnull=False), name="not_yet_ranked"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_blank(self) -> bool:
        """Time ran out before anything was drawn."""
        return self.measured_at is not None and self.stroke_count == 0

    @property
    def effective_status(self) -> str:
        """The status, given that a discarded participant takes all their scenes along."""
        return self.Status.DISCARDED.value if self.participant.discarded else self.status


@receiver(post_delete, sender=Trial)
def delete_scene(instance: Trial, origin: Any, **_: Any) -> None:
    """Scenes do not point at trials, so deleting a trial, participant or study would leave the drawings behind."""
    began_with_scene = Scene in (type(origin), getattr(origin, "model", None))
    if instance.scene_id and not began_with_scene:
        Scene.objects.filter(pk=instance.scene_id).delete()
