"""The filter that the contact sheet, the queue and the export share, carried in the query string."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest

from frontend.studies.common import cleaned
from ink.names import normalise
from studies import dashboard
from studies.models import Split, Study
from studies.review.selection import Selection

CHOICES = {
    "status": {
        "": "Not discarded",
        "unreviewed": "Unreviewed",
        "accepted": "Accepted",
        "discarded": "Discarded",
        "all": "All",
    },
    "flag": {"": "Any", "hurried": "Hurried", "copy": "Copies", "timed_out": "Timed out"},
    "split": {"": "Any", **dict(Split.choices)},
    "order": {"": "Random", "doubt": "Model's doubt"},
}


class FilterForm(forms.Form):
    status = forms.ChoiceField(choices=[*CHOICES["status"].items(), ("kept", "")], required=False)
    participant = forms.CharField(required=False)
    group = forms.CharField(required=False)
    condition = forms.CharField(required=False)
    prompt = forms.CharField(required=False)
    category = forms.CharField(required=False)
    flag = forms.ChoiceField(choices=CHOICES["flag"].items(), required=False)
    split = forms.ChoiceField(choices=CHOICES["split"].items(), required=False)
    order = forms.ChoiceField(choices=CHOICES["order"].items(), required=False)

    def clean_category(self) -> str:
        return normalise(self.cleaned_data["category"])


@dataclass(frozen=True)
class Filter:
    study: Study
    values: dict[str, str]

    @classmethod
    def of(cls, request: HttpRequest, study: Study) -> "Filter":
        """A filter that cannot be read is refused: ignoring it would export more than was asked for."""
        return cls(study, {name: value for name, value in cleaned(FilterForm(request.GET)).items() if value})

    @property
    def selection(self) -> Selection:
        return Selection(**{name: value for name, value in self.values.items() if name != "order"})

    @property
    def by_doubt(self) -> bool:
        return "order" in self.values

    @property
    def query(self) -> str:
        return f"?{urlencode(self.values)}" if self.values else ""

    def menus(self) -> list[dict[str, Any]]:
        """Plain options, since Django's widgets take a tenth of a second over a thousand participants."""
        found = dashboard.names(self.study)
        menus = []
        for name in FilterForm.base_fields:
            chosen = self.values.get(name, "")
            if name in ("condition", "prompt") and not (chosen or found.get(name)):
                continue  # a prompt is chosen from the dashboard or the list, since there can be thousands
            values = (*found.get(name, ()), chosen)
            options = CHOICES.get(name) or {"": "Any"} | {value: value for value in values if value}
            menus.append({"name": name, "options": options.items(), "chosen": chosen})
        return menus
