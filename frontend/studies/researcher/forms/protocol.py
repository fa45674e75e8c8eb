"""The part of the form that says what participants draw."""

from typing import Any

from django import forms

from frontend.studies.researcher.forms.fields import CategoriesField, ParagraphsField, row_set
from ink import limits
from studies.design.protocols import SETTINGS
from studies.models import Protocol

METHODS = {
    "context": "Network and context (recommended)",
    "cnn": "Network alone",
    "paper": "Zhang et al.'s method",
    "paper-no-spatial": "Zhang et al.'s method without the spatial term",
}


class ProtocolForm(forms.ModelForm):
    instructions = ParagraphsField(5)
    consent = ParagraphsField(9, label="Consent text", help_text="Add who you are and how to reach you.")
    min_objects = forms.IntegerField(label="Fewest objects in a scene", min_value=1, max_value=limits.OBJECTS_PER_SCENE)
    quota = forms.IntegerField(label="Drawings wanted of each category", min_value=1, max_value=10**6)
    method = forms.ChoiceField(choices=METHODS.items())
    grouping = forms.ChoiceField(
        label="Group strokes into objects automatically",
        help_text="People then draw freely, and confirm each proposed object by labelling it. Otherwise they say "
        "where each object ends.",
        choices=[("", "When live labels are shown"), ("on", "Always"), ("off", "Never")],
        required=False,
    )
    keep_unknown = forms.BooleanField(label="Keep the categories that the model does not know", required=False)
    based_on = forms.IntegerField(widget=forms.HiddenInput, required=False)

    class Meta:
        model = Protocol
        fields = [name for name in SETTINGS if name not in ("kind", "groups", "questions")]

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> Any:
        value = super().get_initial_for_field(field, field_name)
        if field_name == "grouping":
            return "" if value == self.initial["live_labels"] else "on" if value else "off"
        return value

    def clean(self) -> None:
        if "grouping" in self.cleaned_data:
            chosen = {"on": True, "off": False}
            self.cleaned_data["grouping"] = chosen.get(self.cleaned_data["grouping"], self.cleaned_data["live_labels"])


class GroupForm(forms.Form):
    name = forms.CharField(max_length=60)
    fewest = forms.IntegerField(label="Fewest scenes", initial=3, min_value=1, max_value=limits.SCENES_PER_GROUP)
    most = forms.IntegerField(label="Most scenes", initial=4, min_value=1, max_value=limits.SCENES_PER_GROUP)
    categories = CategoriesField(2, required=False)

    def clean(self) -> None:
        if self.cleaned_data.get("most", limits.SCENES_PER_GROUP) < self.cleaned_data.get("fewest", 0):
            self.add_error("most", "This cannot be less than the fewest.")


class PromptsForm(forms.Form):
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


GROUP_ROWS = {
    "scenes": row_set(GroupForm, 1, limits.GROUPS_PER_STUDY),
    "objects": row_set(PromptsForm, 1, 1),
}
"""How each task type's groups are typed in."""
