"""The form in which a participant answers. Nothing in it depends on which answers are right."""

from decimal import Decimal
from typing import Any

from django import forms
from django.utils.formats import get_format, number_format
from django.utils.translation import gettext

from studies.design.numbers import read_number
from studies.design.questions import ANSWER_LENGTH, Question, questions_of
from studies.models import Protocol


class AnswerField(forms.CharField):
    """Holds the answer as it is stored: a choice, a text, or a number with a decimal point."""

    def __init__(self, question: Question) -> None:
        self.question = question
        widget: forms.Widget = forms.TextInput()
        if question.kind == "number" and question.bounds[0] >= 0:  # a phone's number pad has no minus
            widget = forms.TextInput({"inputmode": "decimal"})
        elif question.after and not question.kind:
            widget = forms.Textarea({"rows": 2})
        super().__init__(
            label=question.text,
            widget=widget,
            required=question.needs_answer,
            help_text=_range_in_words(question) if question.kind == "number" else "",
            error_messages={"required": gettext("Please answer this question.")},
        )

    @property
    def options(self) -> dict[str, str]:
        """What can be ticked, each with its label. Empty if the answer is typed."""
        if self.question.kind == "scale":
            return {str(number): label for number, label in self.question.points}
        return {choice: choice for choice in self.question.choices}

    def to_python(self, value: Any) -> str:
        answer = (super().to_python(value) or "").replace("\r\n", "\n")
        if self.options:
            if answer and answer not in self.options:
                raise forms.ValidationError(gettext("Please choose one of these answers."))
        elif len(answer) > ANSWER_LENGTH:
            message = gettext("Please shorten this answer. The most characters that it can have is %(most)s.")
            raise forms.ValidationError(message % {"most": ANSWER_LENGTH})
        elif answer and self.question.kind == "number":
            return self._number(answer)
        return answer

    def _number(self, answer: str) -> str:
        try:
            number = read_number(answer, get_format("DECIMAL_SEPARATOR"))
        except ValueError:
            raise forms.ValidationError(gettext("Please type one number in digits, with no words or units.")) from None
        low, high = self.question.bounds
        if not low <= number <= high:
            raise forms.ValidationError(gettext("This number is outside the range."))
        return f"{Decimal(str(number)):f}"


def _range_in_words(question: Question) -> str:
    ends = {name: number_format(end) for name in ("low", "high") if (end := getattr(question, name)) is not None}
    if len(ends) == 2:
        return gettext("Type a number from %(low)s to %(high)s.") % ends
    if "low" in ends:
        return gettext("Type a number that is at least %(low)s.") % ends
    return gettext("Type a number that is at most %(high)s.") % ends if ends else gettext("Type a number.")


class AnswersForm(forms.Form):
    """The questions before the drawing, or those `after` it."""

    def __init__(self, protocol: Protocol, data: Any = None, *, after: bool) -> None:
        super().__init__(data, label_suffix="")
        self.after = after
        self.asked = {f"q{n}": question for n, question in enumerate(questions_of(protocol)) if question.after == after}
        self.fields = {name: AnswerField(question) for name, question in self.asked.items()}
        self.all_optional = not any(question.needs_answer for question in self.asked.values())

    def answers(self) -> dict[str, str]:
        return {self.asked[name].key: answer for name, answer in self.cleaned_data.items() if answer}
