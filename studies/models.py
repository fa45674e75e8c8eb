"""Studies, who takes part in them, what they drew and what the researchers decided about it."""

import secrets
from typing import Any

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import F, Q
from django.db.models.signals import post_delete
from django.dispatch import receiver

from ink import limits
from scenes.models import KEY_LENGTH, Asset, Scene

URL_LENGTH = 500


def new_token() -> str:
    return secrets.token_hex(16)


def new_code() -> str:
    """Eight characters that survive being read aloud or copied by hand."""
    return "".join(secrets.choice("bcdfghjkmnpqrstvwxz23456789") for _ in range(8))


def new_completion_code() -> str:
    return "C" + new_code().upper()


def new_pseudonym() -> str:
    """Random, so that the exports of several studies can be merged."""
    return "p-" + new_code()


def new_shuffle() -> int:
    return secrets.randbits(62)


class Split(models.TextChoices):
    VALIDATION = "validation"
    TEST = "test"


class Study(models.Model):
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

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    def protocol(self) -> "Protocol":
        """The version that new participants get."""
        return self.protocols.latest("version")


class Protocol(models.Model):
    """One version of what participants are told and asked to do. It never changes; an edit makes the next version."""

    class Order(models.TextChoices):
        BALANCED = "balanced", "Balanced across participants"
        FIXED = "fixed", "Fixed, as listed"

    study = models.ForeignKey(Study, models.CASCADE, related_name="protocols")
    version = models.PositiveIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)

    kind = models.CharField(max_length=30, default="scenes", help_text="The task type.")
    groups = models.JSONField(help_text="Each has a name, categories (none: all the model knows), fewest and most.")
    order = models.CharField("group order", max_length=8, choices=Order, default=Order.BALANCED)
    min_objects = models.PositiveIntegerField("fewest objects in a scene", default=3)
    quota = models.PositiveIntegerField("drawings wanted of each category", default=30)
    instructions = models.TextField()
    consent = models.TextField("consent text")
    questions = models.JSONField(default=list, blank=True, help_text="Each has a text and choices (none: free text).")
    practice = models.BooleanField("start with a short practice", default=True)
    live_labels = models.BooleanField(default=False)
    grouping = models.BooleanField("group strokes into objects automatically", default=False)
    method = models.CharField(max_length=30, default="context")
    model = models.ForeignKey(Asset, models.PROTECT, related_name="+")
    graph = models.ForeignKey(Asset, models.PROTECT, related_name="+", verbose_name="relation graph")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="one_protocol_a_version")]

    def __str__(self) -> str:
        return f"version {self.version}"

    @property
    def recognition(self) -> dict[str, str]:
        """The fields that make a scene use this version's method, model and graph."""
        return {"method": self.method, "model_id": self.model_id, "graph_id": self.graph_id}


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
        IMPORTED = "imported"

    class Stage(models.TextChoices):
        QUESTIONS = "questions"
        PRACTICE = "practice"
        TRIALS = "trials"

    study = models.ForeignKey(Study, models.CASCADE, null=True, blank=True, related_name="participants")
    pseudonym = models.TextField(default=new_pseudonym, blank=True)
    status = models.CharField(max_length=9, choices=Status, default=Status.INVITED)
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
    recruitment = models.JSONField(default=dict, blank=True, help_text="Prolific's URL parameters.")
    recruitment_key = models.CharField(max_length=limits.NAME_LENGTH, blank=True)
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
    prompt = models.CharField(max_length=limits.LABEL_LENGTH, blank=True)
    condition = models.CharField(max_length=limits.NAME_LENGTH, blank=True)
    practice = models.BooleanField(default=False)
    deadline = models.DateTimeField(null=True, blank=True)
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
            models.Index(fields=["study"], condition=Q(measured_at=None), name="not_yet_measured"),
            models.Index(
                fields=["id"], condition=Q(min_label_probability=None, protocol__isnull=False), name="not_yet_ranked"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def effective_status(self) -> str:
        """The status, given that a discarded participant takes all their scenes along."""
        return self.Status.DISCARDED.value if self.participant.discarded else self.status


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


@receiver(post_delete, sender=Trial)
def delete_scene(instance: Trial, origin: Any, **_: Any) -> None:
    """Scenes do not point at trials, so deleting a trial, participant or study would leave the drawings behind."""
    began_with_scene = Scene in (type(origin), getattr(origin, "model", None))
    if instance.scene_id and not began_with_scene:
        Scene.objects.filter(pk=instance.scene_id).delete()
