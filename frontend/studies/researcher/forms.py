"""The form that sets a study up, in its several parts."""

from typing import Any

from django import forms
from django.core.validators import URLValidator
from django.db.models import Q
from django.http import QueryDict

from ink import limits
from ink.checks import check_label
from ink.errors import InputError
from ink.names import did_you_mean, parse_list
from scenes import assets
from scenes.models import Asset
from studies.design.protocols import SETTINGS
from studies.design.task_types import TASK_TYPES
from studies.models import URL_LENGTH, Job, Protocol, Study

METHODS = {
    "context": "Network and context (recommended)",
    "cnn": "Network alone",
    "paper": "Zhang et al.'s method",
    "paper-no-spatial": "Zhang et al.'s method without the spatial term",
}


class ParagraphsField(forms.CharField):
    def __init__(self, rows: int, **options: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows}), max_length=limits.TEXT_LENGTH, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class ListField(ParagraphsField):
    """Holds a list, shown with `separator` between its items."""

    separator = "; "

    def prepare_value(self, value: Any) -> Any:
        return self.separator.join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        items = (item.strip() for item in super().clean(value).replace("\n", ";").split(";"))
        return list(dict.fromkeys(filter(None, items)))


class CategoriesField(ListField):
    separator = ", "

    def clean(self, value: Any) -> list[str]:
        names = parse_list(ParagraphsField.clean(self, value))
        if len(names) > limits.CATEGORIES_PER_GROUP:
            raise forms.ValidationError(f"A group takes at most {limits.CATEGORIES_PER_GROUP:,} categories.")
        self.validate(names)
        try:
            return [check_label(name, f'"{name[:30]}"') or "" for name in names]
        except InputError as error:
            raise forms.ValidationError(f"{error}. Put commas between the categories.") from None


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


class QuestionForm(forms.Form):
    text = forms.CharField(label="Question", max_length=limits.NAME_LENGTH)
    choices = ListField(1, label="Answers, with semicolons between them", required=False)


class Rows(forms.BaseFormSet):
    """Rows that differ in their first field."""

    def kept(self) -> list[forms.Form]:
        return [form for form in self.forms if getattr(form, "cleaned_data", {}) and form not in self.deleted_forms]

    def values(self) -> list[dict[str, Any]]:
        return [{key: value for key, value in form.cleaned_data.items() if key != "DELETE"} for form in self.kept()]

    def clean(self) -> None:
        seen = set()
        for form in self.forms:
            first, data = next(iter(form.fields)), getattr(form, "cleaned_data", {})
            if first in data and not data.get("DELETE"):
                if (name := str(data[first]).lower()) in seen:
                    form.add_error(first, "Another row is called the same.")
                seen.add(name)


def _rows(form: type[forms.Form], fewest: int, most: int) -> Any:
    bounds = {"min_num": fewest, "max_num": most, "absolute_max": 4 * most, "validate_min": True, "validate_max": True}
    rows = forms.formset_factory(form, Rows, extra=0, can_delete=most > 1, **bounds)  # type: ignore[arg-type]
    rows.default_error_messages = {"too_few_forms": "Keep at least one.", "too_many_forms": f"Keep at most {most}."}
    return rows


GROUP_ROWS = {
    "scenes": _rows(GroupForm, 1, limits.GROUPS_PER_STUDY),
    "objects": _rows(PromptsForm, 1, 1),
}
"""How each task type's groups are typed in."""


class SetUp:
    """All the parts, for a study that is new or exists. `start` holds the protocol's settings to start from."""

    def __init__(self, data: QueryDict | None, study: Study, start: dict[str, Any], version: int = 0) -> None:
        self.start, self.version, self.task_type = start, version, TASK_TYPES[start["kind"]]
        self.template = f"studies/task_types/{start['kind']}/setup.html"
        self.study = StudyForm(data, instance=study)
        pinned = {kind: start.get(kind) or assets.default(kind) for kind in Asset.Kind.values}
        self.protocol = ProtocolForm(data, instance=Protocol(), initial=pinned | start | {"based_on": version})
        for name in set(SETTINGS) - set(self.task_type.settings):
            self.protocol.fields.pop(name, None)
        for kind, asset in pinned.items():
            elsewhere = Job.objects.exclude(study=study.pk).exclude(new_model=None).values(f"new_{kind}")
            field: Any = self.protocol.fields[kind]
            field.queryset = Asset.objects.filter(~Q(pk__in=elsewhere) | Q(pk=asset.pk), kind=kind).order_by("name")
            field.empty_label = None
        self.rows: dict[str, Rows] = {}
        if self.task_type.takes_participants:
            formsets = {
                "groups": GROUP_ROWS[start["kind"]],
                "questions": _rows(QuestionForm, 0, limits.QUESTIONS_PER_STUDY),
            }
            self.rows = {name: rows(data, initial=start[name], prefix=name) for name, rows in formsets.items()}
        else:
            self.study.fields = {"name": self.study.fields["name"]}
        self.unknown = False

    def is_valid(self) -> bool:
        parts: list[forms.BaseForm | Rows] = [self.study, self.protocol, *self.rows.values()]
        if not all([part.is_valid() for part in parts]):  # noqa: C419
            return False
        if self.protocol.cleaned_data["based_on"] not in (None, self.version):
            self.protocol.add_error(None, "The study was changed while this page was open. Reload it, and try again.")
            return False
        return self.protocol.cleaned_data["keep_unknown"] or self._check_spelling()

    def _check_spelling(self) -> bool:
        known = self.protocol.cleaned_data["model"].categories
        allowed = {*known, *(name for group in self.start["groups"] for name in group["categories"])}
        for form in self.rows["groups"].kept() if self.rows else ():
            if unknown := [name for name in form.cleaned_data["categories"] if name not in allowed]:
                listed = ", ".join(did_you_mean(name, known) for name in unknown[:20]) + ", …" * (len(unknown) > 20)
                keep = self.protocol.fields["keep_unknown"].label
                form.add_error(
                    "categories", f"The model does not know {listed}. If you meant that, tick “{keep}” below."
                )
                self.unknown = True
        return not self.unknown

    def settings(self) -> dict[str, Any]:
        chosen = {name: value for name, value in self.protocol.cleaned_data.items() if name in SETTINGS}
        return self.start | chosen | {name: rows.values() for name, rows in self.rows.items()}

    def estimate(self) -> str:
        """Empty while a number or a group is missing. Faults elsewhere in the form do not matter."""
        numbers = (name for name, field in self.protocol.fields.items() if isinstance(field, forms.IntegerField))
        if any(name in self.protocol.errors for name in numbers) or not (self.rows and self.rows["groups"].is_valid()):
            return ""
        return self.task_type(Protocol(**self.settings())).estimate()
