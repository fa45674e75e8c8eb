"""A participant's pages. Their one address shows their next step, so a reload or a bookmark always resumes."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from frontend.drawing.editor import editor_context
from frontend.studies.addresses import outside_address
from frontend.studies.common import READ, WRITE, cleaned
from frontend.studies.participant.pages import EXITS, address_of, participant_view, show
from ink.limits import NAME_LENGTH
from studies.models import Participant, Protocol
from studies.participation import enrolment, flow, links
from studies.participation.progress import Step, next_step


class ChoiceForm(forms.Form):
    position = forms.IntegerField()
    another = forms.BooleanField(required=False)


class TrialForm(forms.Form):
    trial = forms.IntegerField()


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


@participant_view(READ)
def current(request: HttpRequest, person: Participant) -> HttpResponse:
    upcoming, protocol = next_step(person), person.consented_protocol
    trial = upcoming.trial
    context: dict[str, Any] = {"progress": upcoming.progress, "trial": trial, "can_pause": upcoming.step not in EXITS}
    match upcoming.step:
        case Step.QUESTIONS:
            return show(request, person, "participant/questions", form=questions_form(protocol), **context)
        case Step.TRIAL:
            if trial and trial.scene:
                context |= editor_context(trial.scene, submit_url=address_of(person, "take-next"))
            return show(request, person, f"task_types/{protocol.kind}/trial", **context)
        case Step.OFFER:
            return show(request, person, "participant/offer", **context)
        case Step.CONTINUE:
            return show(request, person, "participant/continue", **context)
    onward = {Step.COMPLETED: protocol.study.completed_url, Step.FULL: protocol.study.full_url}.get(upcoming.step)
    context |= {"why": upcoming.step.name.lower(), "onward": onward, "stay": "onward" not in request.GET}
    return show(request, person, "participant/exit", **context)


@participant_view(WRITE)
def answer(request: HttpRequest, person: Participant) -> None:
    form = questions_form(person.consented_protocol, request.POST)
    flow.answer(person, {str(form.fields[name].label): value for name, value in cleaned(form).items() if value})


@participant_view(WRITE)
def advance(request: HttpRequest, person: Participant) -> None:
    flow.advance(person)


@participant_view(WRITE)
def finish_trial(request: HttpRequest, person: Participant) -> None:
    flow.finish_trial(person, cleaned(TrialForm(request.POST))["trial"])


@participant_view(WRITE)
def skip_extra(request: HttpRequest, person: Participant) -> None:
    flow.skip_extra(person, cleaned(TrialForm(request.POST))["trial"])


@participant_view(WRITE)
def choose(request: HttpRequest, person: Participant) -> None:
    flow.choose(person, **cleaned(ChoiceForm(request.POST)))


@participant_view(READ + WRITE)
def pause(request: HttpRequest, person: Participant) -> HttpResponse:
    if next_step(person).step in EXITS:
        return redirect(address_of(person))
    if "link" in request.POST:
        if not links.unused(person):
            links.issue(person)
        return redirect(address_of(person, "take-pause"))
    address, link = outside_address(request), links.unused(person)
    context = {"link": link and address.of("personal-link", link.token), "may_issue": links.may_issue(person)}
    return show(request, person, "participant/pause", address=address, **context)


@participant_view(READ + WRITE)
def withdraw(request: HttpRequest, person: Participant) -> HttpResponse | None:
    if "confirm" in request.POST:
        enrolment.withdraw(person)
    elif person.status != Participant.Status.WITHDRAWN:
        return show(request, person, "participant/withdraw")
    return None


@participant_view(WRITE)
def end_preview(request: HttpRequest, person: Participant) -> HttpResponse | None:
    if person.study:
        return None
    person.delete()
    return redirect("study", person.consented_protocol.study.slug)
