"""All the parts of the form, checked together."""

from copy import copy
from typing import Any

from django import forms
from django.db.models import Q
from django.http import QueryDict

from frontend.studies.researcher.forms import changes
from frontend.studies.researcher.forms.conditions import CONDITION_ROWS
from frontend.studies.researcher.forms.fields import Rows
from frontend.studies.researcher.forms.protocol import GROUP_ROWS, ProtocolForm
from frontend.studies.researcher.forms.questions import QUESTION_ROWS
from frontend.studies.researcher.forms.study import StudyForm
from ink.names import did_you_mean
from scenes import assets
from scenes.models import Asset
from scenes.rules import TOOLS
from studies.design.prompt_lists import new_conditions
from studies.design.protocols import SETTINGS
from studies.design.task_types import TASK_TYPES
from studies.models import Job, Protocol, Study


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
            field: Any = self.protocol.fields[kind]
            field.queryset = Asset.objects.filter(~Q(pk__in=elsewhere) | Q(pk=asset.pk), kind=kind).order_by("name")
            field.empty_label = None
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
        return self.protocol.cleaned_data["keep_unknown"] or self._check_spelling()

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
        if any(name in self.protocol.errors for name in numbers) or not self.rows:
            return ""
        if not (self.rows["groups"].is_valid() and self.rows["conditions"].is_valid()):
            return ""
        return self.task_type(Protocol(**self.settings())).estimate()
