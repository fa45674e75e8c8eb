"""The contact sheet, the queue, the log of decisions and the average drawings."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import Count, Max, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from frontend.studies.common import WRITE, cleaned, page_of, researcher, show, study_view
from frontend.studies.researcher import pictures
from frontend.studies.researcher.filters import Filter
from ink.checks import check_label
from ink.errors import InputError
from ink.limits import NAME_LENGTH
from ink.names import did_you_mean
from ink.render import Viewport
from ink.scene import Box
from studies.design.task_types import task_of
from studies.models import Decision, Study, Trial
from studies.participation import quotas
from studies.review import averages, decisions, quality
from studies.review.selection import STATUSES
from studies.submissions import Submission, load_submissions, with_details

SCENES_A_PAGE = 24


class DecisionForm(forms.Form):
    action = forms.ChoiceField(choices=Decision.Action.choices)
    text = forms.CharField(max_length=NAME_LENGTH, required=False)
    object = forms.CharField(required=False)


class UpToForm(forms.Form):
    newest = forms.DateTimeField()


def _submitted(study: Study, key: int) -> Trial:
    return get_object_or_404(with_details(study.trials.exclude(measured_at=None)), pk=key)


def _waiting(wanted: Filter) -> QuerySet[Trial]:
    return wanted.selection.trials(wanted.study).filter(STATUSES["unreviewed"])


def _surplus(study: Study) -> set[int]:
    return task_of(study.protocol()).surplus(study)


def _picture(submission: Submission, tolerance: float) -> dict[str, Any]:
    """The objects, and the path of any ink that is in none."""
    scene = submission.scene
    if not scene.strokes:
        return {"objects": [], "loose": ""}
    viewport = Viewport(Box.around(scene.strokes), pictures.FRAME - 2 * pictures.MARGIN, pictures.FRAME / 2)
    loose = viewport.svg_path(scene.loose, tolerance) if scene.loose else ""
    return {"objects": pictures.objects(submission, tolerance), "loose": loose}


def _go_to(trial: Trial | None, wanted: Filter) -> HttpResponse:
    name, key = ("study-scene", [trial.pk]) if trial else ("study-review", [])
    return redirect(reverse(name, args=[wanted.study.slug, *key]) + wanted.query)


@study_view()
def contact_sheet(request: HttpRequest, study: Study) -> HttpResponse:
    wanted = Filter.of(request, study)
    ordered = decisions.in_order(wanted.selection.trials(study), by_doubt=wanted.by_doubt)
    page = page_of(request, ordered.values_list("pk", flat=True), SCENES_A_PAGE)
    keys = list(page)
    found = with_details(study.trials.all()).in_bulk(keys)
    tiles = [
        (r.trial, _picture(r, tolerance=3)) for r in load_submissions([found[key] for key in keys if key in found])
    ]
    waiting = _waiting(wanted).aggregate(count=Count("pk"), newest=Max("measured_at"))
    return show(
        request, study, "contact_sheet", surplus=_surplus(study), filter=wanted, page=page, tiles=tiles, waiting=waiting
    )


@study_view()
def queue(request: HttpRequest, study: Study) -> HttpResponse:
    wanted = Filter.of(request, study)
    return _go_to(decisions.in_order(_waiting(wanted), by_doubt=wanted.by_doubt).first(), wanted)


@study_view()
def scene(request: HttpRequest, study: Study, key: int) -> HttpResponse:
    wanted, trial = Filter.of(request, study), _submitted(study, key)
    [submission] = load_submissions([trial])
    picture = _picture(submission, tolerance=0.5)
    for drawn in picture["objects"]:
        if label := submission.stored.labels.get(drawn["key"]):
            drawn["own"] = label.name
            if wanted.by_doubt and label.ranking:  # otherwise the model's opinion never reaches the page
                drawn |= {
                    "guess": label.ranking[0],
                    "probability": quality.probability(label, drawn["label"]),
                }
    among = wanted.selection.trials(study)
    mine = Decision.objects.filter(participant__study=study, made_by=researcher(request), undone_at=None)
    return show(
        request,
        study,
        "scene",
        filter=wanted,
        trial=trial,
        **picture,
        late=sum(stroke.late for stroke in submission.stored.strokes),
        replay=[] if trial.is_blank else pictures.replay(submission),
        previous=decisions.neighbour(among, trial, by_doubt=wanted.by_doubt, backwards=True),
        next=decisions.neighbour(among, trial, by_doubt=wanted.by_doubt),
        left=_waiting(wanted).count(),
        last=mine.select_related("trial", "participant").order_by("pk").last(),
        decisions=trial.decisions.select_related("made_by", "undone_by").order_by("-pk"),
        reasons=decisions.REASONS,
        surplus=_surplus(study),
        known=_known_labels(study),
    )


def _known_labels(study: Study) -> list[str]:
    protocol = study.protocol()
    return sorted({*protocol.model.categories, *(name for group in protocol.groups for name in group["categories"])})


@study_view(WRITE)
def decide(request: HttpRequest, study: Study, key: int) -> HttpResponse:
    wanted, trial, user = Filter.of(request, study), _submitted(study, key), researcher(request)
    asked = cleaned(DecisionForm(request.POST))
    if asked["action"] != Decision.Action.ACCEPT and not asked["text"]:
        messages.error(request, "Give a label." if asked["action"] == Decision.Action.RELABEL else "Give a reason.")
        return _go_to(trial, wanted)
    match asked["action"]:
        case Decision.Action.RELABEL:
            _relabel(request, study, trial, asked["object"], asked["text"])
            return _go_to(trial, wanted)
        case Decision.Action.ACCEPT:
            decisions.accept(trial, user)
        case Decision.Action.DISCARD:
            decisions.discard(trial, user, asked["text"])
        case Decision.Action.EXCLUDE:
            decisions.exclude(trial.participant, user, asked["text"])
            messages.success(request, f"Participant {trial.participant} is discarded, with all their scenes.")
    following = decisions.neighbour(_waiting(wanted), trial, by_doubt=wanted.by_doubt)
    if following is None:
        messages.success(request, "Nothing here is left to review.")
    return _go_to(following, wanted)


def _relabel(request: HttpRequest, study: Study, trial: Trial, object_key: str, text: str) -> None:
    try:
        if not (label := check_label(text, "The label")):
            raise InputError("Give a label.")
        decisions.relabel(trial, researcher(request), object_key, label)
    except InputError as error:
        messages.error(request, str(error))
        return
    if label not in (known := _known_labels(study)):
        messages.warning(request, f"Saved, but neither the study nor its model lists {did_you_mean(label, known)}.")


@study_view(WRITE)
def accept_all(request: HttpRequest, study: Study) -> HttpResponse:
    """Leaves out what was submitted after the sheet was shown."""
    wanted, newest = Filter.of(request, study), cleaned(UpToForm(request.POST))["newest"]
    count = decisions.accept_all(_waiting(wanted).filter(measured_at__lte=newest), researcher(request))
    messages.success(request, f"Accepted {count:,}.")
    return _go_to(None, wanted)


@study_view()
def decision_log(request: HttpRequest, study: Study) -> HttpResponse:
    made = Decision.objects.filter(participant__study=study).order_by("-pk")
    page = page_of(request, made.prefetch_related("made_by", "undone_by", "trial", "participant"), 50)
    return show(request, study, "decisions", page=page)


@study_view(WRITE)
def undo(request: HttpRequest, study: Study, key: int) -> HttpResponse:
    decision = get_object_or_404(Decision, participant__study=study, pk=key)
    wanted, back = Filter.of(request, study), request.POST.get("back", "")
    if back and not (back.startswith("/") and url_has_allowed_host_and_scheme(back, None)):
        raise BadRequest("`back` is not a page of this site.")
    decisions.undo(decision, researcher(request))
    messages.success(request, f"Undone: {decision}.")
    return redirect(back) if back else _go_to(decision.trial, wanted)


@study_view()
def average_drawings(request: HttpRequest, study: Study) -> HttpResponse:
    counts = sorted(quotas.kept(study).items())
    return show(request, study, "averages", counts=counts, sample=averages.SAMPLE)


@study_view()
def average_drawing(request: HttpRequest, study: Study) -> HttpResponse:
    category = Filter.of(request, study).selection.category
    if not (category and (picture := averages.average_png(study, category))):
        raise Http404
    return HttpResponse(picture, content_type="image/png")
