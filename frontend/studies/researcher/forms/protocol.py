"""The part of the form that says what participants draw."""

from typing import Any

from django import forms

from frontend.studies.researcher.forms.conditions import SecondsField, ToolsField
from frontend.studies.researcher.forms.fields import CategoriesField, ParagraphsField, row_set
from frontend.studies.researcher.forms.questions import MinInkField
from ink import limits
from studies.design.protocols import SETTINGS
from studies.design.task import TaskType
from studies.languages.codes import SHIPPED
from studies.models import Protocol

METHODS = {
    "context": "Network and context (recommended)",
    "cnn": "Network alone",
    "paper": "Zhang et al.'s method",
    "paper-product": "Zhang et al.'s method, with a product and a fitted temperature",
    "paper-no-spatial": "Zhang et al.'s method without the spatial term",
}
PROMPT_ORDERS = {
    Protocol.Order.BALANCED: "Balanced: the least drawn first",
    Protocol.Order.RANDOM: "Random",
    Protocol.Order.FIXED: "Fixed, as in the table",
}


class ProtocolForm(forms.ModelForm):
    instructions = ParagraphsField(5)
    consent = ParagraphsField(
        9, label="Consent text", required=False, help_text="Add who you are and how to reach you."
    )
    min_objects = forms.IntegerField(label="Fewest objects in a scene", min_value=1, max_value=limits.OBJECTS_PER_SCENE)
    quota = forms.IntegerField(label="Drawings wanted of each category", min_value=1, max_value=10**6)
    view_seconds = SecondsField("Viewing time (seconds)", 0, "The prompt is shown first, with no canvas. Empty: none.")
    draw_seconds = SecondsField(
        "Drawing time (seconds)", 1, "When it runs out, what is there is submitted. Empty: no limit."
    )
    tools = ToolsField(required=True)
    method = forms.ChoiceField(choices=METHODS.items())
    grouping = forms.ChoiceField(
        label="Group strokes into objects automatically",
        help_text="People then draw freely, and confirm each proposed object by labelling it. Otherwise they say "
        "where each object ends.",
        choices=[("", "When live labels are shown"), ("on", "Always"), ("off", "Never")],
        required=False,
    )
    min_ink = MinInkField()
    language = forms.ChoiceField(
        help_text="The texts that you leave as they are here are translated when you save. For another language or "
        "your own words, see Wording once the study exists.",
        required=False,
    )
    keep_unknown = forms.BooleanField(label="Keep the categories that the model does not know", required=False)
    based_on = forms.CharField(widget=forms.HiddenInput, required=False)

    class Meta:
        model = Protocol
        fields = [name for name in SETTINGS if name not in ("kind", "groups", "questions", "conditions", "prompts")]
        labels = {"assignment": "Conditions vary", "labelling": "Labelling objects"}
        help_texts = {"children": "Only pen, undo and done, as big pictures. Only an adult can consent or leave."}

    def offer(self, task_type: type[TaskType]) -> None:
        """Keeps the fields that the task type has, in its words."""
        for name in set(SETTINGS) - set(task_type.settings):
            self.fields.pop(name, None)
        if language := self.fields.get("language"):
            own = self.initial["language"]
            language.choices = (SHIPPED | {own: SHIPPED.get(own, own)}).items()  # type: ignore[attr-defined]
        order: Any = self.fields.get("order")
        if task_type.takes_prompt_list:
            order.label, order.choices = "Prompt order", PROMPT_ORDERS.items()
            quota = self.fields["quota"]
            quota.label, quota.required = "Drawings wanted of each prompt", False
            quota.help_text = "In each condition. Empty: no limit."
        elif order:
            order.choices = [choice for choice in order.choices if choice[0] != Protocol.Order.RANDOM]

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> Any:
        value = super().get_initial_for_field(field, field_name)
        if field_name == "grouping":
            return "" if value == self.initial["live_labels"] else "on" if value else "off"
        return value

    def clean_language(self) -> str:
        return self.cleaned_data["language"] or self.initial["language"]

    def clean(self) -> None:
        if self.cleaned_data.get("classroom"):
            self.cleaned_data["consent"] = ""  # nobody sees it
        elif self.cleaned_data.get("consent") == "":
            self.add_error("consent", "Give a consent text, or say that this is for a class.")
        if "grouping" in self.cleaned_data:
            chosen = {"on": True, "off": False}
            self.cleaned_data["grouping"] = chosen.get(self.cleaned_data["grouping"], self.cleaned_data["live_labels"])


class GroupForm(forms.Form):
    name = forms.CharField(max_length=limits.NAME_LENGTH)
    fewest = forms.IntegerField(label="Fewest scenes", initial=3, min_value=1, max_value=limits.SCENES_PER_GROUP)
    most = forms.IntegerField(label="Most scenes", initial=4, min_value=1, max_value=limits.SCENES_PER_GROUP)
    categories = CategoriesField(2, required=False)

    def clean(self) -> None:
        if self.cleaned_data.get("most", limits.SCENES_PER_GROUP) < self.cleaned_data.get("fewest", 0):
            self.add_error("most", "This cannot be less than the fewest.")


class ObjectsForm(forms.Form):
    """A study of single objects has one group."""

    categories = CategoriesField(6, help_text="With commas or line breaks between them.")
    most = forms.IntegerField(
        label="Drawings by each participant",
        help_text="Nobody gets a category twice, so there are fewer once the categories run out.",
        min_value=1,
        max_value=limits.SCENES_PER_GROUP,
    )

    def clean(self) -> None:
        self.cleaned_data |= {"name": "objects", "fewest": self.cleaned_data.get("most")}


class PromptsForm(forms.Form):
    """A study with a prompt list has one group."""

    most = forms.IntegerField(
        label="Drawings by each participant",
        help_text="Nobody gets a prompt twice, so there are fewer once the prompts run out.",
        min_value=1,
        max_value=limits.SCENES_PER_GROUP,
    )
    categories = CategoriesField(
        2, label="Labels to choose from", help_text="Empty: all that the model knows.", required=False
    )

    def clean(self) -> None:
        self.cleaned_data |= {"name": "prompts", "fewest": self.cleaned_data.get("most")}


GROUP_ROWS = {
    "scenes": row_set(GroupForm, 1, limits.GROUPS_PER_STUDY),
    "objects": row_set(ObjectsForm, 1, 1),
    "prompts": row_set(PromptsForm, 1, 1),
}
"""How each task type's groups are typed in."""
