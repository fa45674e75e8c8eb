"""What participants are told and asked to do."""

from django.db import models

from scenes.models import Asset
from scenes.rules import TOOLS
from studies.models.prompt import PromptList
from studies.models.study import Study


def all_tools() -> list[str]:
    return list(TOOLS)


class Protocol(models.Model):
    """One version of what participants are told and asked to do. It never changes; an edit makes the next version."""

    class Order(models.TextChoices):
        BALANCED = "balanced", "Balanced across participants"
        FIXED = "fixed", "Fixed, as listed"
        RANDOM = "random", "Random"

    class Assignment(models.TextChoices):
        BETWEEN = "between", "Between people: each gets one condition"
        WITHIN = "within", "Within people: each gets all, in turn"

    class Labelling(models.TextChoices):
        REQUIRED = "required"
        OPTIONAL = "optional"
        OFF = "off"

    class ImagePlace(models.TextChoices):
        BESIDE = "beside", "Stays beside the canvas"
        UNDER = "under", "Lies under the canvas"
        VANISH = "vanish", "Vanishes before drawing"

    study = models.ForeignKey(Study, models.CASCADE, related_name="protocols")
    version = models.PositiveIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)

    kind = models.CharField(max_length=30, default="scenes", help_text="The task type.")
    groups = models.JSONField(help_text="Each has a name, categories (none: all the model knows), fewest and most.")
    order = models.CharField("group order", max_length=8, choices=Order, default=Order.BALANCED)
    min_objects = models.PositiveIntegerField("fewest objects in a scene", default=3)
    quota = models.PositiveIntegerField("drawings wanted of each category", default=30, null=True, blank=True)
    instructions = models.TextField()
    consent = models.TextField("consent text")
    questions = models.JSONField(default=list, blank=True, help_text="See `studies.design.questions.Question`.")
    practice = models.BooleanField("start with a short practice", default=True)
    live_labels = models.BooleanField(default=False)
    grouping = models.BooleanField("group strokes into objects automatically", default=False)
    labelling = models.CharField(max_length=8, choices=Labelling, default=Labelling.REQUIRED)
    own_labels = models.BooleanField("people may type labels of their own", default=False)
    prompts = models.ForeignKey(PromptList, models.RESTRICT, null=True, blank=True, related_name="protocols")
    image_place = models.CharField("a prompt's image", max_length=6, choices=ImagePlace, default=ImagePlace.BESIDE)
    view_seconds = models.FloatField(null=True, blank=True, help_text="The prompt is shown alone for this long.")
    draw_seconds = models.FloatField(null=True, blank=True)
    tools = models.JSONField(default=all_tools, blank=True, help_text="Those allowed besides the pen.")
    conditions = models.JSONField(default=list, blank=True, help_text="See `studies.design.conditions.Condition`.")
    assignment = models.CharField(max_length=7, choices=Assignment, default=Assignment.BETWEEN)
    min_ink = models.PositiveIntegerField("least ink", default=0, blank=True)
    language = models.CharField(max_length=20, default="en")
    wording = models.JSONField(default=dict, blank=True, help_text="The study's own words for Sketchweb's texts.")
    display_names = models.JSONField(default=dict, blank=True, help_text="What participants read for each category.")
    children = models.BooleanField("children's layout", default=False)
    classroom = models.BooleanField(default=False, help_text="No consent is asked, and drawings go on a wall.")
    method = models.CharField(max_length=30, default="context")
    model = models.ForeignKey(Asset, models.PROTECT, related_name="+")
    graph = models.ForeignKey(Asset, models.PROTECT, related_name="+", verbose_name="relation graph")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="one_protocol_a_version")]

    def __str__(self) -> str:
        return f"version {self.version}"

    @property
    def live_labels_in_words(self) -> str:
        own = [condition.get("live_labels") for condition in self.conditions] or [None]
        shown = {self.live_labels if value is None else value for value in own}
        return "by condition" if len(shown) > 1 else "on" if shown.pop() else "off"

    @property
    def asks_before(self) -> bool:
        """Whether it has questions before the drawing."""
        return any(not question.get("after") for question in self.questions)

    @property
    def asks_after(self) -> bool:
        return any(question.get("after") for question in self.questions)

    @property
    def recognition(self) -> dict[str, str]:
        """The fields that make a scene use this version's method, model and graph."""
        return {"method": self.method, "model_id": self.model_id, "graph_id": self.graph_id}
