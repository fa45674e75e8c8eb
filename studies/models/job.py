"""Work that the background worker does for a study."""

from django.db import models

from scenes.models import Asset
from studies.models.study import Study


class JobManager(models.Manager["Job"]):
    def get_queryset(self) -> models.QuerySet["Job"]:
        return super().get_queryset().defer("files")


class Job(models.Model):
    """An evaluation report, or a model and graph learned from the study. Results live here: workers share no disk."""

    class Kind(models.TextChoices):
        EVALUATE = "evaluate"
        ADAPT = "adapt"

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    study = models.ForeignKey(Study, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=8, choices=Kind)
    options = models.JSONField(default=dict, blank=True)
    state = models.CharField(max_length=7, choices=State, default=State.WAITING)
    message = models.TextField(blank=True, help_text="The progress so far, or why it failed.")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    model = models.ForeignKey(Asset, models.PROTECT, related_name="+", help_text="What is scored, or learned on.")
    graph = models.ForeignKey(Asset, models.PROTECT, related_name="+")

    figures = models.JSONField(default=list, blank=True, help_text="Accuracy before and after learning.")
    files = models.BinaryField(default=b"", help_text="The report, zipped.")
    new_model = models.ForeignKey(Asset, models.PROTECT, null=True, blank=True, related_name="+")
    new_graph = models.ForeignKey(Asset, models.PROTECT, null=True, blank=True, related_name="+")

    objects = JobManager()

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"
