"""All the parts of the form, checked together."""

from copy import copy
from typing import Any

from django import forms
from django.db.models import Q
from django.http import QueryDict

from frontend.studies.researcher.forms import changes
from frontend.studies.researcher.forms.conditions import CONDITION_ROWS
from frontend.studies.researcher.forms.fields import Rows
from frontend.studies.researcher.forms.model import DOWNLOAD, ModelField, check_usable
from frontend.studies.researcher.forms.protocol import GROUP_ROWS, ProtocolForm
from frontend.studies.researcher.forms.questions import QUESTION_ROWS
from frontend.studies.researcher.forms.study import StudyForm
from ink.names import misspelt
from scenes import assets
from scenes.models import Asset
from scenes.rules import TOOLS
from studies.design.prompt_lists import new_conditions
from studies.design.protocols import SETTINGS
from studies.design.task_types import TASK_TYPES
from studies.languages.display_names import suggest
from studies.models import Job, Protocol, Study

USE_FULL = "Use the full model, which ranks any category by its name"


class SetUp:
    """All the parts, for a study that is new or exists. `start` holds the protocol's settings to start from."""

    def __init__(self, data: QueryDict | None, study: Study, start: dict[str, Any]) -> None:
        self.start, self.task_type = start, TASK_TYPES[start["kind"]]
        self.template = f"studies/task_types/{start['kind']}/setup.html"
        self.study = StudyForm(data, instance=study)
        pinned = {kind: start.get(kind) or assets.default(kind) for kind in Asset.Kind.values}
        self.protocol = ProtocolForm(data, instance=Protocol(), initial=pinned | start)
        self.protocol.offer(self.task_type)
        for kind, asset in pinned.items():
            elsewhere = Job.objects.exclude(study=study.pk).exclude(new_model=None).values(f"new_{kind}")
            offered = Asset.objects.filter(~Q(pk__in=elsewhere) | Q(pk=asset.pk), kind=kind).order_by("name")
            graphs = forms.ModelChoiceField(offered, empty_label=None, label="Relation graph")
            self.protocol.fields[kind] = ModelField(offered) if kind == Asset.Kind.MODEL else graphs
        self.protocol.fields["use_full"] = forms.BooleanField(label=USE_FULL, help_text=DOWNLOAD, required=False)
        self.rows: dict[str, Rows] = {}
        if self.task_type.takes_participants:
            formsets = {
                "groups": GROUP_ROWS[start["kind"]],
                "conditions": CONDITION_ROWS["view_seconds" in self.task_type.settings],
                "questions": QUESTION_ROWS,
            }
            self.rows = {name: rows(data, initial=start.get(name), prefix=name) for name, rows in formsets.items()}
        else:
            self.study.fields = {"name": self.study.fields["name"]}
        self.unknown = False
        self.refusal = ""

    @classmethod
    def for_editing(cls, data: QueryDict | None, study: Study, start: dict[str, Any], version: int) -> "SetUp":
        """A form that is older than the study's last change is not valid, and comes back brought up to date."""
        saved = cls(None, copy(study), start)
        saved.protocol.initial["based_on"] = stamp = changes.stamp(saved._parts(), version)
        if data is None:
            return saved
        form = cls(data, copy(study), start)
        if data.get("based_on") != stamp:
            merged, refusal = changes.merge(data, form._parts(), saved._parts())
            merged["based_on"] = stamp
            form = cls(merged, copy(study), start)
            form.refusal = refusal
        return form

    def _parts(self) -> dict[str, changes.Part]:
        fields = [*self.study, *(field for field in self.protocol if field.name in SETTINGS)]
        return changes.parts_of(fields, self.rows)

    def is_valid(self) -> bool:
        parts: list[forms.BaseForm | Rows] = [self.study, self.protocol, *self.rows.values()]
        if not all([part.is_valid() for part in parts]):  # noqa: C419
            return False
        if self.refusal or not self._check_conditions():
            return False
        chosen = self.protocol.cleaned_data
        if chosen["use_full"]:
            chosen["model"] = assets.shipped_model("full")
        return (chosen["keep_unknown"] or chosen["use_full"] or self._check_spelling()) and self._check_model()

    @property
    def offers_full(self) -> bool:
        return bool(self.protocol["use_full"].value()) or (self.unknown and not self._ranks_any_name())

    def _ranks_any_name(self) -> bool:
        return assets.load_model(self.protocol.cleaned_data["model"].digest).accepted_names is None

    def _check_model(self) -> bool:
        try:
            names = {name for group in self.settings()["groups"] for name in group["categories"]}
            check_usable(self.protocol.cleaned_data["model"], names)
        except forms.ValidationError as error:
            self.protocol.add_error(None, error)
        return not self.protocol.errors

    def _check_conditions(self) -> bool:
        prompts = self.start.get("prompts")
        if missing := prompts and new_conditions(prompts, Protocol(**self.settings())):
            self.protocol.add_error(None, f"The prompt list needs these conditions: {', '.join(missing)}.")
        return not missing

    @property
    def shows_conditions(self) -> bool:
        """Whether that part of the form starts unfolded."""
        times = (
            self.protocol[name].value() for name in ("view_seconds", "draw_seconds") if name in self.protocol.fields
        )
        all_tools = self.protocol["tools"].value() == " ".join(TOOLS)
        return bool(self.rows["conditions"].total_form_count() or any(times) or not all_tools)

    def _check_spelling(self) -> bool:
        known = self.protocol.cleaned_data["model"].categories
        allowed = {*known, *(name for group in self.start["groups"] for name in group["categories"])}
        for form in self.rows["groups"].kept() if self.rows else ():
            unknown = [name for name in form.cleaned_data["categories"] if name not in allowed]
            if unknown and self._ranks_any_name():  # so only what looks like a slip is questioned
                unknown = misspelt(unknown, known)
            if unknown:
                listed = ", ".join(suggest(name, known) for name in unknown[:20]) + ", …" * (len(unknown) > 20)
                ways = [USE_FULL] * (not self._ranks_any_name()) + [self.protocol.fields["keep_unknown"].label]
                tick = " or ".join(f"“{way}”" for way in ways)
                form.add_error("categories", f"The model does not know {listed}. If you meant that, tick {tick} below.")
                self.unknown = True
        return not self.unknown

    def settings(self) -> dict[str, Any]:
        chosen = {name: value for name, value in self.protocol.cleaned_data.items() if name in SETTINGS}
        return self.start | chosen | {name: rows.values() for name, rows in self.rows.items()}

    def estimate(self) -> str:
        """Empty while a number or a group is missing. Faults elsewhere in the form do not matter."""
        numbers = (name for name, field in self.protocol.fields.items() if isinstance(field, forms.IntegerField))
        if any(name in self.protocol.errors for name in numbers) or not self.rows:
            return ""
        if not (self.rows["groups"].is_valid() and self.rows["conditions"].is_valid()):
            return ""
        return self.task_type(Protocol(**self.settings())).estimate()
