"""The part of the form that sets the recruiter, the seats and the exits."""

import re
from urllib.parse import urlsplit

from django import forms
from django.core.validators import URLValidator

from studies.design.recruiters import MTURK, recruiter_of
from studies.design.redirects import placeholders
from studies.export.recruitment import COLUMNS
from studies.models import URL_LENGTH, Study
from studies.participation.exits import REDIRECTS, fillable

PARAMETER = r"[A-Za-z_][A-Za-z0-9_-]{0,59}"
SPELLING = "A name starts with a letter, and has up to 60 letters, digits, hyphens and underscores."
RESERVED = {"completion_code", "exit", "instead_of", *(column.name for column in COLUMNS)}
PARAMETER_FIELDS = ("id_parameter", "kept_parameters")
URL_FIELDS = (*REDIRECTS.values(), "other_exit_url")


def web_address(label: str, help_text: str = "") -> forms.URLField:
    web_only = [URLValidator(["http", "https"])]
    options = {"required": False, "max_length": URL_LENGTH, "assume_scheme": "https", "validators": web_only}
    return forms.URLField(label=label, help_text=help_text, **options)  # type: ignore[arg-type]


class StudyForm(forms.ModelForm):
    cap = forms.IntegerField(
        label="Most participants",
        help_text="Counts those who have completed or are drawing, unless discarded. Empty: no limit. "
        "Prolific and MTurk count their own places, so ask them for the same number.",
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
    id_parameter = forms.RegexField(
        rf"\A{PARAMETER}\Z",
        label="Parameter that identifies people",
        help_text="Each ID joins once. Empty: the recruiter's usual one.",
        required=False,
        strip=True,
        error_messages={"invalid": f"Give one name, such as pid. {SPELLING}"},
    )
    kept_parameters = forms.CharField(
        label="Other parameters to keep",
        help_text="With commas between them. They stay private, like the ID.",
        required=False,
        max_length=URL_LENGTH,
    )
    completed_url = web_address(
        "Redirect after completing",
        "Such as Prolific's or Sona's completion URL, as it is. Any redirect can hold a parameter: {PROLIFIC_PID}.",
    )
    declined_url = web_address("Redirect after declining consent")
    full_url = web_address("Redirect when the study is full")
    screened_out_url = web_address("Redirect after being screened out")
    other_exit_url = web_address(
        "Way back from any other exit", "Such as withdrawn, closed or already joined. Empty: the recruiter's own site."
    )

    class Meta:
        model = Study
        fields = ("name", "recruiter", "cap", "idle_minutes", "completion_code", *PARAMETER_FIELDS, *URL_FIELDS)
        help_texts = {"recruiter": "With one chosen, the shared link lets in only people who bring its ID."}

    def clean_id_parameter(self) -> str:
        return _checked_names([name] if (name := self.cleaned_data["id_parameter"]) else [])

    def clean_kept_parameters(self) -> str:
        return _checked_names(self.cleaned_data["kept_parameters"].replace(",", " ").replace(";", " ").split())

    def clean(self) -> None:
        super().clean()
        if not all(name in self.cleaned_data for name in ("recruiter", *PARAMETER_FIELDS)):
            return
        study = Study(**{name: self.cleaned_data[name] for name in ("recruiter", *PARAMETER_FIELDS)})
        if study.id_parameter and study.recruiter == Study.Recruiter.NONE:
            self.add_error("recruiter", "Choose the site whose links have that parameter, or “Another site”.")
        if study.id_parameter not in ("", MTURK.id_parameter) and study.recruiter == Study.Recruiter.MTURK:
            self.add_error("id_parameter", f"MTurk always sends the ID as {MTURK.id_parameter}. Leave this empty.")
        for field in URL_FIELDS:
            if (url := self.cleaned_data.get(field)) and (fault := _fault_in(url, study, field)):
                self.add_error(field, fault)


def _checked_names(names: list[str]) -> str:
    for name in names:
        if not re.fullmatch(PARAMETER, name):
            raise forms.ValidationError(f"“{name[:60]}” is not a parameter's name. {SPELLING}")
        if name.lower() in RESERVED:
            raise forms.ValidationError(f"Sketchweb uses the name “{name}” itself. Choose another.")
    if len(text := ", ".join(dict.fromkeys(names))) > URL_LENGTH:
        raise forms.ValidationError(f"The names may have {URL_LENGTH} characters in all.")
    return text


def _fault_in(url: str, study: Study, field: str) -> str | None:
    recruiter, names, found = recruiter_of(study), fillable(study, field), placeholders(url)
    known = {name.lower() for name in (*names, *recruiter.id_aliases)}
    if unknown := [written for written, name in found.items() if name not in known]:
        listed = ", ".join(f"{{{name}}}" for name in names)
        return (
            f"Nothing can fill {', '.join(unknown)}. This redirect can hold {listed}. "
            "For another, choose its recruiter or add it to the parameters to keep."
        )
    if placeholders(urlsplit(url).netloc):
        return "A placeholder can only come after the site's name."
    if field == "completed_url" and study.recruiter == Study.Recruiter.SONA and not recruiter.is_named_in(url):
        return f"Sona gives credit only if this holds the ID: end it with survey_code={{{recruiter.id_parameter}}}."
    return None
