"""A study, and the settings that apply to everyone at once."""

import secrets
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models

from ink import limits

if TYPE_CHECKING:
    from studies.models.protocol import Protocol


URL_LENGTH = 500


def new_code() -> str:
    """Eight characters that survive being read aloud or copied by hand."""
    return "".join(secrets.choice("bcdfghjkmnpqrstvwxz23456789") for _ in range(8))


def new_completion_code() -> str:
    return "C" + new_code().upper()


class Split(models.TextChoices):
    VALIDATION = "validation"
    TEST = "test"


class Study(models.Model):
    class Recruiter(models.TextChoices):
        NONE = "", "None in particular"
        PROLIFIC = "prolific", "Prolific"
        SONA = "sona", "Sona"
        MTURK = "mturk", "Amazon Mechanical Turk"
        QUALTRICS = "qualtrics", "A Qualtrics survey hands people over"
        OTHER = "other", "Another site"

    name = models.CharField(max_length=limits.NAME_LENGTH)
    slug = models.SlugField(max_length=limits.NAME_LENGTH, unique=True, allow_unicode=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="own_studies")
    members = models.ManyToManyField(settings.AUTH_USER_MODEL, blank=True, related_name="shared_studies")
    code = models.CharField(max_length=20, unique=True, default=new_code, help_text="Part of the shared link.")
    created_at = models.DateTimeField(auto_now_add=True)
    seed = models.PositiveIntegerField(default=0, help_text="Decides the splits of scenes that have none yet.")

    is_open = models.BooleanField("open to new participants", default=True)
    shared_link = models.BooleanField("anyone with the shared link may join", default=True)
    cap = models.PositiveIntegerField("most participants", null=True, blank=True)
    idle_minutes = models.PositiveIntegerField("minutes until a seat is given up", default=30)
    completion_code = models.CharField(max_length=60, default=new_completion_code)
    completed_url = models.URLField("redirect after completing", max_length=URL_LENGTH, blank=True)
    declined_url = models.URLField("redirect after declining consent", max_length=URL_LENGTH, blank=True)
    full_url = models.URLField("redirect when the study is full", max_length=URL_LENGTH, blank=True)
    screened_out_url = models.URLField("redirect after being screened out", max_length=URL_LENGTH, blank=True)
    other_exit_url = models.URLField("way back from any other exit", max_length=URL_LENGTH, blank=True)

    recruiter = models.CharField(max_length=20, choices=Recruiter, default=Recruiter.NONE, blank=True)
    id_parameter = models.CharField(max_length=60, blank=True, help_text="Empty: the recruiter's usual one.")
    kept_parameters = models.CharField(max_length=URL_LENGTH, blank=True, help_text="Besides the recruiter's own.")

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    def protocol(self) -> "Protocol":
        """The version that new participants get."""
        return self.protocols.latest("version")
