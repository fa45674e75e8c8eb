"""All the parts of the form, checked together."""

from typing import Any

from django import forms
from django.db.models import Q
from django.http import QueryDict

from frontend.studies.researcher.forms.fields import Rows
from frontend.studies.researcher.forms.protocol import GROUP_ROWS, ProtocolForm
from frontend.studies.researcher.forms.questions import QUESTION_ROWS
from frontend.studies.researcher.forms.study import StudyForm
from ink.names import did_you_mean
from scenes import assets
from scenes.models import Asset
from studies.design.protocols import SETTINGS
from studies.design.task_types import TASK_TYPES
from studies.models import Job, Protocol, Study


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
                "questions": QUESTION_ROWS,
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
