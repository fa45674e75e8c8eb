"""Fields and lists of rows that several parts of the form use."""

from typing import Any

from django import forms

from ink import limits
from ink.checks import check_label
from ink.errors import InputError
from ink.names import parse_list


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


class Rows(forms.BaseFormSet):
    """Rows that differ in their first field."""

    def kept(self) -> list[forms.Form]:
        return [form for form in self.forms if getattr(form, "cleaned_data", {}) and form not in self.deleted_forms]

    def values(self) -> list[dict[str, Any]]:
        return [{key: value for key, value in form.cleaned_data.items() if key != "DELETE"} for form in self.kept()]

    def name_of(self, data: dict[str, Any], first: str) -> str:
        return str(data[first])

    def clean(self) -> None:
        seen = set()
        for form in self.forms:
            first, data = next(iter(form.fields)), getattr(form, "cleaned_data", {})
            if first in data and not data.get("DELETE"):
                if (name := self.name_of(data, first).lower()) in seen:
                    form.add_error(first, "Another row is called the same.")
                seen.add(name)


def row_set(form: type[forms.Form], fewest: int, most: int, base: type[Rows] = Rows) -> Any:
    bounds = {"min_num": fewest, "max_num": most, "absolute_max": 4 * most, "validate_min": True, "validate_max": True}
    rows = forms.formset_factory(form, base, extra=0, can_delete=most > 1, **bounds)  # type: ignore[arg-type]
    rows.default_error_messages = {"too_few_forms": "Keep at least one.", "too_many_forms": f"Keep at most {most}."}
    return rows
