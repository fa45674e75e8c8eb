"""In the children's layout, a sum that a small child cannot do stands before consent, leaving and withdrawing.

It keeps out a child's taps, and is no password.
"""

import random
import time

from django import forms, template
from django.contrib import messages
from django.http import HttpRequest
from django.utils.translation import gettext as _

from studies.models import Participant

SECONDS_OPEN = 120
register = template.Library()


class SumForm(forms.Form):
    first = forms.IntegerField(min_value=13, max_value=19)
    second = forms.IntegerField(min_value=3, max_value=9)
    product = forms.IntegerField()


@register.inclusion_tag("studies/participant/adult_question.html")
def adult_question() -> dict[str, int | str]:
    first, second = random.randint(13, 19), random.randint(3, 9)
    return {"first": first, "second": second, "sum": f"{first} × {second}"}


def is_answered(request: HttpRequest) -> bool:
    """If not, the next page says so."""
    form = SumForm(request.POST)
    if form.is_valid() and form.cleaned_data["first"] * form.cleaned_data["second"] == form.cleaned_data["product"]:
        return True
    messages.error(request, _("That answer is not right. Please ask an adult."))
    return False


def open_for(request: HttpRequest, person: Participant) -> None:
    request.session["adult"] = [person.pk, time.time() + SECONDS_OPEN]


def is_open(request: HttpRequest, person: Participant) -> bool:
    key, until = request.session.get("adult", (None, 0))
    return key == person.pk and time.time() < until


def close(request: HttpRequest) -> None:
    request.session.pop("adult", None)
