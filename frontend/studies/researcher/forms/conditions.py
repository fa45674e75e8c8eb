"""The part of the form that sets times, tools and conditions."""

from typing import Any

from django import forms

from frontend.studies.researcher.forms.fields import row_set
from ink import limits

TOOL_SETS = {
    "undo eraser move": "All",
    "eraser move": "All but undo",
    "undo move": "All but the eraser",
    "undo eraser": "All but moving",
    "undo": "Pen and undo",
    "eraser": "Pen and eraser",
    "move": "Pen and moving",
    "pen": "Pen only",
}
AS_ABOVE = ("", "As above")


class SecondsField(forms.FloatField):
    def __init__(self, label: str, least: float, help_text: str = "") -> None:
        super().__init__(
            label=label, help_text=help_text, required=False, min_value=least, max_value=limits.TRIAL_SECONDS
        )

    def prepare_value(self, value: Any) -> Any:
        return f"{value:g}" if isinstance(value, float) else value


class ToolsField(forms.ChoiceField):
    """Holds the tools that are allowed besides the pen or, if it is not required, None."""

    def __init__(self, *, required: bool) -> None:
        super().__init__(label="Tools", required=required, choices=[*[AS_ABOVE] * (not required), *TOOL_SETS.items()])

    def prepare_value(self, value: Any) -> Any:
        return (" ".join(value) or "pen") if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str] | None:
        chosen = super().clean(value)
        return [tool for tool in chosen.split() if tool != "pen"] if chosen else None

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)


class ConditionForm(forms.Form):
    name = forms.CharField(max_length=limits.NAME_LENGTH)
    view_seconds = SecondsField("Viewing (s)", 0)
    draw_seconds = SecondsField("Drawing (s)", 1)
    live_labels = forms.NullBooleanField(widget=forms.Select(choices=[AS_ABOVE, ("True", "On"), ("False", "Off")]))
    tools = ToolsField(required=False)


class ConditionWithoutViewingForm(ConditionForm):
    """For the task types that have no prompt to look at."""

    view_seconds = None  # type: ignore[assignment]


CONDITION_ROWS = {
    True: row_set(ConditionForm, 0, limits.CONDITIONS_PER_STUDY),
    False: row_set(ConditionWithoutViewingForm, 0, limits.CONDITIONS_PER_STUDY),
}
"""By whether the task type has a viewing time."""
