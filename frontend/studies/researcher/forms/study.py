"""The part of the form that sets seats and exits."""

from django import forms
from django.core.validators import URLValidator

from studies.models import URL_LENGTH, Study


def web_address(label: str, help_text: str = "") -> forms.URLField:
    web_only = [URLValidator(["http", "https"])]
    options = {"required": False, "max_length": URL_LENGTH, "assume_scheme": "https", "validators": web_only}
    return forms.URLField(label=label, help_text=help_text, **options)  # type: ignore[arg-type]


class StudyForm(forms.ModelForm):
    cap = forms.IntegerField(
        label="Most participants",
        help_text="Counts those who have completed or are drawing, unless discarded. Empty: no limit.",
        required=False,
        min_value=1,
        max_value=10**6,
    )
    idle_minutes = forms.IntegerField(
        label="Idle after (minutes)",
        help_text="They then give up their seat and prompt, and can come back while there is room.",
        min_value=1,
        max_value=10**5,
    )
    completed_url = web_address("Redirect after completing", "Such as Prolific's completion URL.")
    declined_url = web_address("Redirect after declining consent")
    full_url = web_address("Redirect when the study is full")

    class Meta:
        model = Study
        fields = ("name", "cap", "idle_minutes", "completion_code", "completed_url", "declined_url", "full_url")
