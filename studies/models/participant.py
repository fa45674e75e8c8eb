"""Who takes part, and the links that let them in."""

import secrets

from django.db import models
from django.db.models import Q

from ink import limits
from studies.models.protocol import Protocol
from studies.models.study import Split, Study, new_code


def new_token() -> str:
    return secrets.token_hex(16)


def new_pseudonym() -> str:
    """Random, so that the exports of several studies can be merged."""
    return "p-" + new_code()


def recruitment_key(recruitment_id: str) -> str:
    """The same for every spelling of one ID."""
    return recruitment_id.lower()[: limits.NAME_LENGTH]  # some letters grow in lower case


class Participant(models.Model):
    """One person in one study. `participation.progress` says what they do next.

    A researcher's preview is a participant with no study, so no query on a study can find what it draws.
    """

    class Status(models.TextChoices):
        INVITED = "invited"
        ACTIVE = "active"
        IDLE = "idle"
        COMPLETED = "completed"
        WITHDRAWN = "withdrawn"
        SCREENED_OUT = "screened_out", "Screened out"
        IMPORTED = "imported"

    class Stage(models.TextChoices):
        QUESTIONS = "questions"
        PRACTICE = "practice"
        TRIALS = "trials"
        ANSWERED = "answered", "Answered the questions after the drawing"

    study = models.ForeignKey(Study, models.CASCADE, null=True, blank=True, related_name="participants")
    pseudonym = models.TextField(default=new_pseudonym, blank=True)
    status = models.CharField(max_length=12, choices=Status, default=Status.INVITED)
    split = models.CharField(max_length=10, choices=Split, blank=True)
    answers = models.JSONField(default=dict, blank=True)
    discarded = models.BooleanField(default=False, help_text="Follows from the decisions.")
    reason = models.CharField(max_length=limits.NAME_LENGTH, blank=True)

    protocol = models.ForeignKey(
        Protocol, models.RESTRICT, null=True, blank=True, related_name="+", help_text="Holds the text consented to."
    )
    consented_at = models.DateTimeField(null=True, blank=True)
    seen_at = models.DateTimeField(null=True, blank=True)
    completed_at = models.DateTimeField(null=True, blank=True)
    withdrawn_at = models.DateTimeField(null=True, blank=True)

    stage = models.CharField(max_length=9, choices=Stage, default=Stage.QUESTIONS)
    order = models.JSONField(default=list, blank=True, help_text="The protocol's groups, as this person gets them.")
    position = models.PositiveIntegerField(default=0, help_text="They are past at least this many of them.")

    # Private: none of this is in an export.
    access_key = models.CharField(max_length=64, unique=True, default=new_token, editable=False)
    note = models.CharField(max_length=limits.NAME_LENGTH, blank=True, help_text="Whom the personal link is for.")
    recruitment = models.JSONField(default=dict, blank=True, help_text="The parameters kept from their link.")
    recruitment_key = models.CharField(max_length=limits.NAME_LENGTH, blank=True)
    browser = models.CharField(
        max_length=64, blank=True, editable=False, help_text="Stands for the one they joined in."
    )
    approved_at = models.DateTimeField(null=True, blank=True)
    withdrawn_scenes = models.PositiveIntegerField(default=0, help_text="How many were submitted before withdrawing.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "pseudonym"], name="one_participant_a_pseudonym"),
            models.UniqueConstraint(
                fields=["study", "recruitment_key"], condition=~Q(recruitment_key=""), name="recruited_once"
            ),
        ]

    def __str__(self) -> str:
        return self.pseudonym or "(unnamed)"

    @property
    def recruited_as(self) -> tuple[str, str] | None:
        """The parameter that identified them when they joined, and their ID as it was written."""
        found = (pair for pair in self.recruitment.items() if recruitment_key(pair[1]) == self.recruitment_key)
        return next(found, None)

    @property
    def consented_protocol(self) -> Protocol:
        """The version consented to, under which this person finishes."""
        if self.protocol is None:
            raise ValueError(f"{self} has not consented")
        return self.protocol


class Link(models.Model):
    """A secret address that makes one browser a participant's. It can be used once."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="links")
    token = models.CharField(max_length=64, default=new_token, db_index=True, editable=False)
    resumes = models.BooleanField(default=False, help_text="It was issued after they joined, for another browser.")
    used_at = models.DateTimeField(null=True, blank=True)
    receipt = models.CharField(
        max_length=64, blank=True, db_index=True, editable=False, help_text="Stands for the browser that used it."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participant"], condition=Q(used_at=None), name="one_unused_link")
        ]

    def __str__(self) -> str:
        return f"{'resume' if self.resumes else 'personal'} link of {self.participant}"
