"""Stored scenes. An object is the drawn strokes that share an `object_key`; it has no row of its own."""

import uuid
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import connection, models, transaction
from django.db.models import Q
from django.db.models.signals import pre_delete
from django.dispatch import receiver

from ink import limits
from scenes.rules import Rules, RulesField

KEY_LENGTH = 40
PROPOSED = "proposed-"
"""Begins the key of an object that was only proposed when its scene was submitted, or in the file that it came from."""


class AssetManager(models.Manager["Asset"]):
    def get_queryset(self) -> models.QuerySet["Asset"]:
        return super().get_queryset().defer("data")


class Asset(models.Model):
    """One version of a model or a relation graph. Workers load it from here, so they need no shared disk."""

    class Kind(models.TextChoices):
        MODEL = "model"
        GRAPH = "graph"

    digest = models.CharField(primary_key=True, max_length=64)
    kind = models.CharField(max_length=5, choices=Kind)
    name = models.TextField()
    categories = models.JSONField()
    data = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True)
    bundled = models.BooleanField(default=False, help_text="The server was last started with this one.")
    activated_at = models.DateTimeField(null=True, blank=True, help_text="The latest activated is the default.")

    objects = AssetManager()

    class Meta:
        base_manager_name = "objects"

    def __str__(self) -> str:
        return f"{self.name} ({self.digest[:8]})"


class Scene(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True, related_name="scenes")
    access_key = models.CharField(max_length=64, blank=True, help_text="Sessions that hold this key may draw here.")
    title = models.CharField(max_length=200, blank=True)
    width = models.FloatField(null=True, blank=True)
    height = models.FloatField(null=True, blank=True)
    screen = models.JSONField(null=True, blank=True, help_text="Width, height and pixel ratio at the last stroke.")
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    # A study writes its own here, so that editing and labelling never have to ask it.
    rules: "models.Field[Rules, Rules]" = RulesField(default=Rules, editable=False)
    method = models.CharField(max_length=30, default="context")
    model = models.ForeignKey(Asset, models.PROTECT, null=True, blank=True, related_name="+")
    graph = models.ForeignKey(Asset, models.PROTECT, null=True, blank=True, related_name="+")

    labels_shown = models.BooleanField(
        default=False, null=True, blank=True, help_text="Guesses were sent while it was drawn. Empty: not known."
    )
    submitted_at = models.DateTimeField(null=True, blank=True, help_text="A submitted scene takes no more edits.")
    deadline = models.DateTimeField(null=True, blank=True, help_text="No ink is drawn after it.")
    timed_out = models.BooleanField(db_default=False, default=False, help_text="The deadline submitted it.")
    awaits_page = models.BooleanField(
        db_default=False, default=False, help_text="The server submitted it, and the page may yet send what it holds."
    )

    # Kept by `scenes.editing.commit`. The counts include erased and undone strokes.
    revision = models.PositiveIntegerField(default=0)
    reworked = models.PositiveIntegerField(default=0, help_text="The last revision that did more than add a stroke.")
    clients = models.JSONField(default=dict, blank=True, help_text="Each client's last edit and its refusals.")
    stroke_count = models.PositiveIntegerField(default=0)
    point_count = models.PositiveIntegerField(default=0)
    waiting_since = models.DateTimeField(null=True, blank=True, help_text="Set while the labels lag the revision.")

    class Meta:
        indexes = [models.Index(fields=["waiting_since"], condition=Q(waiting_since__isnull=False), name="waiting")]

    def __str__(self) -> str:
        return self.title or str(self.id)

    @property
    def closed(self) -> bool:
        """Whether it takes no more edits."""
        return self.submitted_at is not None and not self.awaits_page

    def clock(self, moment: datetime) -> float:
        """A moment as strokes are timed: in milliseconds since the scene was created."""
        return (moment - self.created_at) / timedelta(milliseconds=1)


class Stroke(models.Model):
    class State(models.TextChoices):
        DRAWN = "drawn"
        ERASED = "erased"
        UNDONE = "undone"

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="strokes", db_index=False)
    key = models.CharField(max_length=KEY_LENGTH)
    number = models.PositiveIntegerField(help_text="Position in the drawing order, from 0.")
    object_key = models.CharField(max_length=KEY_LENGTH, blank=True, help_text="Empty: grouped automatically.")
    points = models.BinaryField(help_text="Rows of x, y, time and pressure as drawn; see `scenes.points`.")
    pointer = models.CharField(max_length=5, blank=True)
    dx = models.FloatField(default=0, help_text="How far it has been moved since.")
    dy = models.FloatField(default=0)
    state = models.CharField(max_length=6, choices=State, default=State.DRAWN)
    late = models.BooleanField(db_default=False, default=False, help_text="It arrived after the scene's deadline.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scene", "key"], name="stroke_stored_once")]
        indexes = [models.Index(fields=["scene", "number"], name="drawing_order")]

    def __str__(self) -> str:
        return f"stroke {self.number}"


class Label(models.Model):
    """A person's choice of label, kept for good. In a submitted scene, each current label has an object."""

    class How(models.TextChoices):
        CLICK = "click"
        KEY = "key"
        SEARCH = "search"
        PROMPT = "prompt"
        UNDO = "undo"
        IMPORT = "import"
        OWN = "own"

    class Look(models.TextChoices):
        FIRST = "first"
        SECOND = "second"

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="labels")
    object_key = models.CharField(max_length=KEY_LENGTH)
    name = models.CharField(max_length=limits.LABEL_LENGTH)
    how = models.CharField(max_length=6, choices=How)
    current = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)
    ranking = models.JSONField(null=True, blank=True, help_text="The model's labels and probabilities.")
    look = models.CharField(max_length=6, choices=Look, blank=True, default="", help_text="Which made the ranking.")
    shown = models.BooleanField(default=False, help_text="The ranking had been sent to the browser.")
    model = models.ForeignKey(Asset, models.PROTECT, null=True, blank=True, related_name="+")
    graph = models.ForeignKey(Asset, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["scene", "object_key"], condition=Q(current=True), name="one_label")
        ]

    def __str__(self) -> str:
        return self.name


class Prediction(models.Model):
    """The newest grouping and rankings of a scene. Each replaces the last."""

    scene = models.OneToOneField(Scene, models.CASCADE, primary_key=True, related_name="prediction")
    revision = models.IntegerField(help_text="-1 while the scene is only partly grouped.")
    model = models.ForeignKey(Asset, models.PROTECT, related_name="+", db_index=False)
    graph = models.ForeignKey(Asset, models.PROTECT, related_name="+", db_index=False)
    groups = models.TextField(help_text="The `objects` of the protocol's `labels` message, as JSON.")
    proposals = models.BinaryField(default=b"", help_text="See `scenes.live.proposals`.")

    def __str__(self) -> str:
        return f"revision {self.revision}"


@receiver(pre_delete, sender=Scene)
def stop_edits(instance: Scene, **_: Any) -> None:
    """Waits for an edit in progress and keeps out later ones, whose new rows would make the deletion fail.

    Django sends this before it deletes the strokes, and in the order of the ids, which is how edits lock scenes too.
    """
    from scenes.live import broker

    with connection.cursor() as cursor:
        cursor.execute("SELECT FROM scenes_scene WHERE id = %s FOR UPDATE", [scene_id := instance.pk])
    if instance.submitted_at is None:
        transaction.on_commit(lambda: broker.push_recheck([scene_id]))
