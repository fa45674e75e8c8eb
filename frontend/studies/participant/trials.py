"""A participant's pages. Their one address shows their next step, so a reload or a bookmark always resumes."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect

from frontend.drawing.editor import editor_context
from frontend.security import POLICY
from frontend.studies.addresses import outside_address
from frontend.studies.common import READ, WRITE, cleaned
from frontend.studies.participant.pages import EXITS, address_of, participant_view, show
from frontend.studies.participant.questions import AnswersForm
from studies.models import Media, Participant, Protocol, Trial
from studies.participation import enrolment, flow, links, timing
from studies.participation.progress import Step, is_asked, next_step


class ChoiceForm(forms.Form):
    position = forms.IntegerField()
    another = forms.BooleanField(required=False)


class TrialForm(forms.Form):
    trial = forms.IntegerField()


class MediaForm(forms.Form):
    file = forms.IntegerField()


@participant_view(READ)
def current(request: HttpRequest, person: Participant) -> HttpResponse:
    upcoming, protocol = next_step(person), person.consented_protocol
    trial = upcoming.trial
    context: dict[str, Any] = {"progress": upcoming.progress, "trial": trial, "can_pause": upcoming.step not in EXITS}
    match upcoming.step:
        case Step.QUESTIONS | Step.CLOSING_QUESTIONS:
            form = AnswersForm(protocol, after=upcoming.step == Step.CLOSING_QUESTIONS)
            return show(request, person, "participant/questions", form=form, **context)
        case Step.TRIAL:
            if trial and trial.scene:
                context |= _cues(person, trial)
                context |= editor_context(trial.scene, submit_url=address_of(person, "take-next"))
            page = show(request, person, f"task_types/{protocol.kind}/trial", **context)
            page["Content-Security-Policy"] = f"{POLICY}; media-src blob:"  # a sound is loaded whole before it plays
            return page
        case Step.OFFER:
            return show(request, person, "participant/offer", **context)
        case Step.CONTINUE:
            return show(request, person, "participant/continue", **context)
    context |= {"why": upcoming.step.name.lower(), "stay": "onward" not in request.GET}
    return show(request, person, "participant/exit", **context)


def _media_of(trial: Trial, protocol: Protocol) -> dict[str, int]:
    """The keys of the image and the sound that the trial's page may have now."""
    row = trial.prompt_row
    found = {"image": timing.shows_image(trial, protocol) and row.image_id, "sound": row.sound_id} if row else {}
    return {kind: key for kind, key in found.items() if key}


def _cues(person: Participant, trial: Trial) -> dict[str, Any]:
    protocol, left = person.consented_protocol, timing.viewing_left(trial)
    media = {kind: flow.media_address(person, key) for kind, key in _media_of(trial, protocol).items()}
    phase = "drawing" if left == 0 else "viewing" if left else "ready"
    if phase == "ready" and "image" in media and protocol.image_place == "vanish" and not trial.view_seconds:
        phase = "looking"
    return {"phase": phase, "viewing_left": left or 0, **media}


@participant_view(READ)
def media_file(request: HttpRequest, person: Participant) -> HttpResponse:
    key, upcoming = cleaned(MediaForm(request.GET))["file"], next_step(person)
    trial = upcoming.trial if upcoming.step == Step.TRIAL else None
    if not trial or key not in _media_of(trial, person.consented_protocol).values():
        return HttpResponse(status=404)
    return HttpResponse(*Media.objects.values_list("data", "content_type").get(pk=key))


@participant_view(WRITE)
def start_trial(request: HttpRequest, person: Participant) -> HttpResponse:
    """Answers with the seconds of viewing that are left, or null if the page is out of date."""
    key = cleaned(TrialForm(request.POST))["trial"]
    upcoming = next_step(flow.start_trial(person, key))
    trial = upcoming.trial if upcoming.step == Step.TRIAL else None
    return JsonResponse({"viewing": timing.viewing_left(trial) if trial and trial.pk == key else None})


@participant_view(READ + WRITE)
def answer(request: HttpRequest, person: Participant) -> HttpResponse | None:
    """A form that was answered already, as from Back or another tab, only leads on."""
    if request.method != "POST":  # a form that came back with faults has this address
        return redirect(address_of(person))
    form = AnswersForm(person.consented_protocol, request.POST, after="after" in request.POST)
    if form.is_valid():
        flow.answer(person, form.answers(), after=form.after)
    elif is_asked(person, after=form.after) and not person.discarded:
        return show(request, person, "participant/questions", form=form, can_pause=True)
    return None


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
