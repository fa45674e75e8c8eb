"""Which conditions each participant gets."""

from django.db import models

from studies.models.participant import Participant


class Allocation(models.Model):
    participant = models.OneToOneField(Participant, models.CASCADE, primary_key=True, related_name="allocation")
    conditions = models.JSONField(help_text="Their names, in this person's order. Between people there is one.")

    def __str__(self) -> str:
        return ", ".join(self.conditions)
