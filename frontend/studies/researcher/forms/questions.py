"""The part of the form that lists the questions."""

from django import forms

from frontend.studies.researcher.forms.fields import ListField, row_set
from ink import limits


class MinInkField(forms.IntegerField):
    def __init__(self) -> None:
        super().__init__(label="Least ink", required=False, min_value=0, max_value=10**4)

    def clean(self, value: object) -> int:
        return super().clean(value) or 0


class QuestionForm(forms.Form):
    text = forms.CharField(label="Question", max_length=limits.NAME_LENGTH)
    choices = ListField(1, label="Answers, with semicolons between them", required=False)


QUESTION_ROWS = row_set(QuestionForm, 0, limits.QUESTIONS_PER_STUDY)
