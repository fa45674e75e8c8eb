"""The part of the form that lists the questions, and sets the least ink."""

from typing import Any

from django import forms

from frontend.studies.researcher.forms.fields import ListField, Rows, row_set
from ink import limits
from studies.design.numbers import read_number, read_range
from studies.design.questions import QUESTION_LENGTH, SCALE_POINTS, Question, folded

INK_MINIMUMS = {
    0: "Anything, even a dot",
    100: "More than a dot or a flick",
    400: "A small sketch: lines a third as long as the canvas is wide",
    1200: "A full sketch: lines as long as the canvas is wide",
}
PLAIN = ("text", "choices")


def ink_in_words(length: int) -> str:
    return INK_MINIMUMS.get(length, f"Lines {length} long, on a canvas 1200 wide")


class MinInkField(forms.TypedChoiceField):
    def __init__(self) -> None:
        super().__init__(
            label="Least that counts as a drawing",
            help_text="With less ink in a drawing or in one of its labelled objects, people are asked to draw more.",
            choices=INK_MINIMUMS.items(),
            coerce=int,
            empty_value=0,  # type: ignore[arg-type]
            required=False,
        )

    def get_bound_field(self, form: forms.BaseForm, field_name: str) -> forms.BoundField:
        """A length that was set elsewhere stays on offer."""
        lengths = sorted({*INK_MINIMUMS, form.initial.get(field_name) or 0})
        self.choices = [(length, ink_in_words(length)) for length in lengths]
        return super().get_bound_field(form, field_name)


class QuestionForm(forms.Form):
    """What does not apply to the chosen type is hidden, and is dropped here."""

    text = forms.CharField(label="Question", max_length=QUESTION_LENGTH)
    kind = forms.ChoiceField(
        label="Type", choices=[("", "Choice or text"), ("number", "Number"), ("scale", "Scale")], required=False
    )
    choices = ListField(1, label="Answers, with semicolons between them. With none, people type", required=False)
    low = forms.CharField(label="Lowest", required=False)
    high = forms.CharField(label="Highest", required=False)
    labels = ListField(1, label="Labels of its ends, such as Not at all; Very", required=False)
    required = forms.BooleanField(label="Must be answered", required=False)
    after = forms.BooleanField(label="Ask after the drawing", required=False)
    right = ListField(
        1,
        label="Right answers",
        help_text="With semicolons between them; for numbers also 18 to 65, or 18+. Participants never see them.",
        required=False,
    )
    screens_out = forms.BooleanField(
        label="Any other answer",
        widget=forms.Select(choices=[("", "Flags the person"), (True, "Screens them out")]),
        required=False,
    )

    @property
    def unfolded(self) -> bool:
        return any(self[name].value() for name in ("required", "after", "right"))

    def clean(self) -> None:
        data = self.cleaned_data
        if self.errors:
            return
        if data["kind"]:
            data |= {"choices": [], "low": self._number("low"), "high": self._number("high")}
        else:
            data |= {"low": None, "high": None}
        if data["kind"] != "scale":
            data["labels"] = []
        elif not self.errors:
            self._check_scale()
        if self.errors:
            return
        question = Question(**{name: value for name, value in data.items() if name != "DELETE"})
        if question.bounds[0] >= question.bounds[1]:
            self.add_error("high", "This must be more than the lowest.")
        elif question.screens_out and not question.right:
            self.add_error("right", "Say which answers let people in.")
        else:
            try:
                data["right"] = [_checked(answer, question) for answer in question.right]
            except forms.ValidationError as error:
                self.add_error("right", error)

    def _number(self, name: str) -> float | None:
        try:
            return read_number(self.cleaned_data[name]) if self.cleaned_data[name] else None
        except ValueError:
            self.add_error(name, "Type a number.")
            return None

    def _check_scale(self) -> None:
        data = self.cleaned_data
        low = data["low"] = 1 if data["low"] is None else data["low"]
        usual = low + len(data["labels"]) - 1 if data["labels"][2:] else 5
        high = data["high"] = usual if data["high"] is None else data["high"]
        if low % 1 or high % 1 or not 0 < high - low < SCALE_POINTS:
            self.add_error("high", f"A scale has 2 to {SCALE_POINTS} whole numbers, such as 1 to 7.")
        elif len(data["labels"]) not in (0, 2, high - low + 1):
            self.add_error("labels", f"Label both ends, or all {high - low + 1} points.")


def _checked(answer: str, question: Question) -> str:
    """A right answer that someone can give, in the spelling of the choice that it means."""
    if question.kind:
        try:
            low, high = read_range(answer)
        except ValueError:
            raise forms.ValidationError(f"“{answer[:60]}” is not a number, or a range such as 18 to 65.") from None
        spans = [(point, point) for point, _ in question.points] if question.kind == "scale" else [question.bounds]
        if not any(low <= end and start <= high for start, end in spans):
            raise forms.ValidationError(f"Nobody can answer “{answer[:60]}”. Check the lowest and the highest.")
    elif question.choices and answer not in question.choices:
        meant = [choice for choice in question.choices if folded(choice) == folded(answer)]
        if len(meant) != 1:
            raise forms.ValidationError(f"“{answer[:60]}” is not one of the answers listed.")
        return meant[0]
    return answer


class QuestionRows(Rows):
    def name_of(self, data: dict[str, Any], first: str) -> str:
        return Question(data["text"], after=data.get("after", False)).key

    def values(self) -> list[dict[str, Any]]:
        """Without the defaults, so that saving a plain question as it is makes no new version."""
        defaults = vars(Question(""))
        return [
            {name: value for name, value in row.items() if name in PLAIN or value != defaults[name]}
            for row in super().values()
        ]


QUESTION_ROWS = row_set(QuestionForm, 0, limits.QUESTIONS_PER_STUDY, QuestionRows)
