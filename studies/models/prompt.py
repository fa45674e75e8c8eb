"""Prompt lists, with their images and sounds."""

from django.db import models

from ink import limits
from studies.models.study import Study


class MediaManager(models.Manager["Media"]):
    def get_queryset(self) -> models.QuerySet["Media"]:
        return super().get_queryset().defer("data")


class Media(models.Model):
    """An image or a sound. It never changes: another file of the same name is another row."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="media", db_index=False)
    name = models.TextField(help_text="With its folders, if it came in a zip.")
    digest = models.CharField(max_length=64)
    content_type = models.CharField(max_length=30)
    size = models.PositiveIntegerField()
    data = models.BinaryField()
    uploaded_at = models.DateTimeField(help_text="A table means the newest file of a name.")

    objects = MediaManager()

    class Meta:
        base_manager_name = "objects"
        verbose_name_plural = "media"
        constraints = [models.UniqueConstraint(fields=["study", "name", "digest"], name="media_stored_once")]

    def __str__(self) -> str:
        return self.name


class PromptListManager(models.Manager["PromptList"]):
    def get_queryset(self) -> models.QuerySet["PromptList"]:
        return super().get_queryset().defer("file")


class PromptList(models.Model):
    """One upload of a table. It never changes, so versions of a protocol share it. Until one uses it, it is a draft."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="prompt_lists")
    name = models.TextField()
    file = models.BinaryField(help_text="The table as it was uploaded.")
    size = models.PositiveIntegerField(help_text="How many prompts it has.")
    extra_columns = models.JSONField(default=list, blank=True)
    conditions = models.JSONField(default=list, blank=True, help_text="Those that its rows name.")
    faults = models.JSONField(default=list, blank=True, help_text="A list with any cannot be used.")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = PromptListManager()

    class Meta:
        base_manager_name = "objects"

    def __str__(self) -> str:
        return self.name


class Prompt(models.Model):
    """One row of a list."""

    prompt_list = models.ForeignKey(PromptList, models.CASCADE, related_name="prompts")
    row = models.PositiveIntegerField(help_text="As the spreadsheet numbers it.")
    key = models.CharField(max_length=limits.NAME_LENGTH, help_text="The `id`. Quotas follow it from list to list.")
    text = models.TextField(blank=True)
    image = models.ForeignKey(Media, models.RESTRICT, null=True, blank=True, related_name="image_of")
    sound = models.ForeignKey(Media, models.RESTRICT, null=True, blank=True, related_name="sound_of")
    label = models.CharField(max_length=limits.LABEL_LENGTH, blank=True)
    condition = models.CharField(max_length=limits.NAME_LENGTH, blank=True)
    view_seconds = models.FloatField(null=True, blank=True)
    draw_seconds = models.FloatField(null=True, blank=True)
    extra = models.JSONField(default=dict, blank=True, help_text="The table's other columns.")

    def __str__(self) -> str:
        """What researchers know it by."""
        return self.text or self.label or str(self.image or self.sound or self.key)
