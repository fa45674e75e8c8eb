"""A participant's pages. One address shows wherever they are, so a reload or a bookmark always resumes."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from frontend.drawing.editor import editor_context
from frontend.studies.addresses import outside_address
from frontend.studies.common import READ, WRITE, cleaned
from frontend.studies.participant import session
from frontend.studies.participant.join import leave
from ink.limits import NAME_LENGTH
from scenes.access import hold
from studies.models import Participant, Protocol, Study
from studies.participation import enrolment, flow

Stage, Status = Participant.Stage, Participant.Status
Step = Callable[[HttpRequest, Participant], HttpResponse | None]


class ChoiceForm(forms.Form):
    position = forms.IntegerField()
    another = forms.BooleanField(required=False)


def questions_form(protocol: Protocol, data: Any = None) -> forms.Form:
    """Every question may be left unanswered."""
    form = forms.Form(data, label_suffix="")
    for number, question in enumerate(protocol.questions):
        choices = [*((choice, choice) for choice in question["choices"]), ("", "Prefer not to say")]
        form.fields[f"q{number}"] = (
            forms.ChoiceField(label=question["text"], choices=choices, widget=forms.RadioSelect, required=False)
            if question["choices"]
            else forms.CharField(label=question["text"], max_length=NAME_LENGTH, required=False)
        )
    return form


def participant_view(methods: tuple[str, ...]) -> Callable[[Step], Callable[..., HttpResponse]]:
    """Calls the view with this browser's participant. A view that returns nothing leads on to their next page."""

    def decorate(view: Step) -> Callable[..., HttpResponse]:
        @never_cache
        @require_http_methods(list(methods))
        @wraps(view)
        def checked(request: HttpRequest, slot: str) -> HttpResponse:
            if (person := session.recall(request, slot)) is None:
                return redirect("join", get_object_or_404(Study, code=slot.removesuffix("-preview")).code)
            try:
                if response := view(request, person):
                    return response
            except flow.Full:
                return leave(request, person.rules.study, "full", person=person, slot=slot)
            finished = person.completed_at is None and Participant.objects.filter(pk=person.pk, status="completed")
            return redirect(reverse("take", args=[slot]) + ("?finished" if finished else ""))

        return checked

    return decorate


def _slot(person: Participant) -> str:
    return session.slot_of(person.rules.study, preview=person.study is None)


def _page(request: HttpRequest, person: Participant, name: str, **context: Any) -> HttpResponse:
    common = {"study": person.rules.study, "protocol": person.rules, "preview": person.study is None}
    return render(
        request, f"studies/participant/{name}.html", {"person": person, "slot": _slot(person), **common, **context}
    )


@participant_view(READ)
def current(request: HttpRequest, person: Participant) -> HttpResponse:
    if person.status == Status.WITHDRAWN:
        return _page(request, person, "exit", why="withdrawn")
    if person.status == Status.COMPLETED:
        onward = person.rules.study.completed_url
        return _page(request, person, "exit", why="completed", onward=onward, stay="finished" not in request.GET)
    if person.stage == Stage.QUESTIONS:
        return _page(request, person, "questions", form=questions_form(person.rules))
    where = flow.whereabouts(person)
    if person.scene is None and where.done >= where.group["fewest"]:
        return _page(request, person, "between", where=where)
    if person.scene is None or person.scene.submitted_at or person.status == Status.IDLE:
        return _page(request, person, "carry_on")
    hold(request.session, person.holder)
    editor = editor_context(person.scene, submit_url=reverse("take-next", args=[_slot(person)]))
    return _page(request, person, "task", where=where, practice=person.stage == Stage.PRACTICE, **editor)


@participant_view(WRITE)
def answer(request: HttpRequest, person: Participant) -> None:
    form = questions_form(person.rules, request.POST)
    flow.answer(person, {str(form.fields[name].label): value for name, value in cleaned(form).items() if value})


@participant_view(WRITE)
def carry_on(request: HttpRequest, person: Participant) -> None:
    flow.carry_on(person)


@participant_view(WRITE)
def skip_practice(request: HttpRequest, person: Participant) -> None:
    flow.end_practice(person)


@participant_view(WRITE)
def choose(request: HttpRequest, person: Participant) -> None:
    choice = cleaned(ChoiceForm(request.POST))
    if "drop" in request.POST:
        flow.drop_extra(person, choice["position"])
    flow.choose(person, **choice)


@participant_view(READ + WRITE)
def pause(request: HttpRequest, person: Participant) -> HttpResponse:
    if "link" in request.POST and person.study and person.status != Status.WITHDRAWN:
        enrolment.issue_link(person)
    address = outside_address(request)
    link = person.link and address.of("personal-link", person.link)
    return _page(request, person, "pause", address=address, link=link)


@participant_view(READ + WRITE)
def withdraw(request: HttpRequest, person: Participant) -> HttpResponse | None:
    if "confirm" not in request.POST:
        return _page(request, person, "withdraw")
    enrolment.withdraw(person)
    return None


@participant_view(WRITE)
def end_preview(request: HttpRequest, person: Participant) -> HttpResponse | None:
    if person.study:
        return None
    person.delete()
    return redirect("study", person.rules.study.slug)


@never_cache
@require_POST
def next_participant(request: HttpRequest, slot: str) -> HttpResponse:
    study = get_object_or_404(Study, code=slot)
    session.forget_everyone(request)
    return redirect("join", study.code)
