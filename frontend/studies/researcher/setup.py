"""The list of studies, and the pages that create, edit, share and delete one."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from frontend.studies.common import READ, WRITE, cleaned, researcher, show, study_view
from frontend.studies.researcher.forms.study import StudyForm
from frontend.studies.researcher.forms.whole import SetUp
from frontend.studies.researcher.forms.wording import WordingForm
from studies.access import studies_for
from studies.design import prompt_lists, protocols
from studies.design.presets import PRESETS
from studies.design.task_types import TASK_TYPES, task_of
from studies.locking import lock_study
from studies.models import Protocol, Study


class MemberForm(forms.Form):
    username = forms.CharField(max_length=150)
    remove = forms.BooleanField(required=False)


@never_cache
@login_required
@require_safe
def index(request: HttpRequest) -> HttpResponse:
    submitted = Count("trials", filter=Q(trials__stroke_count__gt=0))
    studies = studies_for(request.user).select_related("owner").annotate(scenes=submitted).order_by("-created_at")
    return render(request, "studies/index.html", {"studies": studies})


@never_cache
@login_required
@require_http_methods([*READ, *WRITE])
def create(request: HttpRequest) -> HttpResponse:
    preset = request.GET.get("preset", "scenes")
    form = SetUp(request.POST or None, Study(), _preset(preset))
    if form.is_valid():
        with transaction.atomic():
            study = protocols.create_study(researcher(request), form.study.cleaned_data["name"], **form.settings())
            StudyForm(request.POST, instance=study).save()
            prompt_lists.add_samples(study, preset)
        samples = " It has sample prompts: upload your own under Prompts." * form.task_type.takes_prompt_list
        messages.success(request, f"The study is ready. Preview it, then hand out a link.{samples}")
        return redirect("study-links", study.slug)
    return render(request, "studies/create.html", {"form": form, "preset": preset})


def _preset(name: str) -> dict[str, Any]:
    if name not in PRESETS:
        raise Http404
    return PRESETS[name]


@login_required
@require_POST
def estimate(request: HttpRequest, kind: str) -> HttpResponse:
    """How much work the form asks for, as it is filled in so far. Nothing is stored."""
    if kind not in TASK_TYPES:
        raise Http404
    study = studies_for(request.user).filter(slug=request.GET.get("study", "").replace("\0", "")).first()
    form = SetUp(request.POST, Study(), {"kind": kind, "groups": [], "prompts": study and study.protocol().prompts})
    return HttpResponse(form.estimate(), content_type="text/plain; charset=utf-8")


@study_view(READ + WRITE)
@transaction.atomic
def edit(request: HttpRequest, study: Study) -> HttpResponse:
    """A study keeps its task type, but one that has none yet can be given a preset."""
    if request.method == "POST":
        study = lock_study(study)
    current = study.protocol()
    task, start, preset = task_of(current), protocols.settings_of(current), request.GET.get("preset")
    if preset and not task.takes_participants:
        start |= {"practice": True} | _preset(preset)
    form = SetUp.for_editing(request.POST or None, study, start, current.version)
    if form.is_valid():
        form.study.save()
        revised = protocols.revise(study, **form.settings())
        if preset and not task.takes_participants:
            prompt_lists.add_samples(study, preset)
        _say_saved(request, current, revised, cap_changed="cap" in form.study.changed_data)
        return redirect("study", study.slug)
    versions = study.protocols.select_related("model", "graph", "prompts").order_by("-version")
    return show(request, study, "edit", form=form, task=task, preset=preset, versions=versions)


@study_view(READ + WRITE)
@transaction.atomic
def wording(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        study = lock_study(study)
    current = study.protocol()
    form = WordingForm.for_editing(request.POST or None, current)
    if form.is_valid():
        _say_saved(request, current, protocols.revise(study, **form.settings()))
        return redirect("study-wording", study.slug)
    return show(request, study, "wording", form=form)


def _say_saved(request: HttpRequest, before: Protocol, after: Protocol, *, cap_changed: bool = False) -> None:
    """A quota belongs to a version, but the newest holds for everyone."""
    changed = {name for name in protocols.SETTINGS if getattr(before, name) != getattr(after, name)}
    news = ["Saved." if after == before else f"Saved as version {after.version}."]
    if changed - {"quota"}:
        news.append("People who have already started finish under their own version.")
    if at_once := ["cap"] * cap_changed + ["quota"] * ("quota" in changed):
        news.append(f"The new {' and '.join(at_once)} {'apply' if at_once[1:] else 'applies'} at once.")
    messages.success(request, " ".join(news))


@study_view(READ + WRITE)
def team(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method != "POST":
        return show(request, study, "team", members=study.members.order_by("username"))
    _owner_only(request, study)
    asked = cleaned(MemberForm(request.POST))
    user = User.objects.filter(username__iexact=asked["username"]).first()
    if user is None:
        messages.error(request, f"There is no account called “{asked['username']}”.")
    elif asked["remove"]:
        study.members.remove(user)
    elif user != study.owner:
        study.members.add(user)
    return redirect("study-team", study.slug)


@study_view(WRITE)
def delete(request: HttpRequest, study: Study) -> HttpResponse:
    _owner_only(request, study)
    if request.POST.get("name", "").strip() != study.name:
        messages.error(request, "That is not the study's name, so nothing was deleted.")
        return redirect("study-team", study.slug)
    protocols.delete_study(study)
    messages.success(request, f"“{study.name}” was deleted.")
    return redirect("studies")


def _owner_only(request: HttpRequest, study: Study) -> None:
    if request.user != study.owner:
        raise PermissionDenied("Only the study's owner can do that.")
