"""Exports, evaluation reports, and learning from the study."""

import shlex
import zipfile
from io import BytesIO

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header

from frontend.studies.common import READ, WRITE, cleaned, show, study_view
from frontend.studies.researcher.filters import Filter
from ink.errors import InputError
from studies import tasks
from studies.export.contents import PICTURES
from studies.export.packing import asynchronously, zip_apart
from studies.jobs import adapt, evaluate, runner
from studies.models import Job, Study
from studies.review.selection import BLANK, Selection, in_words

# A report is one file with its styles and pictures inside. It may run no script and load nothing.
REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; frame-ancestors 'none'"


class EvaluateForm(forms.Form):
    scenes = forms.ChoiceField(choices=[(key, words) for key, (words, _) in evaluate.SCOPES.items()], required=False)
    vocabulary = forms.ChoiceField(
        label="Choose among",
        choices=[("study", "The study's categories"), ("all", "All that the model knows")],
        required=False,
    )


def _download(name: str) -> dict[str, str]:
    return {"Content-Disposition": content_disposition_header(True, name) or ""}


@study_view()
def export(request: HttpRequest, study: Study) -> HttpResponse:
    wanted = Filter.of(request, study)
    counts = wanted.selection.counts(study)
    options = shlex.join(f"--{name}={value}" for name, value in wanted.values.items() if name != "order")
    return show(request, study, "export", filter=wanted, counts=counts, left_out=in_words(counts), options=options)


@study_view()
def export_file(request: HttpRequest, study: Study) -> StreamingHttpResponse:
    pictures = [kind for kind in PICTURES if kind in request.GET.getlist("pictures")]
    chunks = zip_apart(study, Filter.of(request, study).selection, pictures)
    headers = _download(f"{study.slug}.zip")
    return StreamingHttpResponse(asynchronously(chunks), content_type="application/zip", headers=headers)


def _start(request: HttpRequest, study: Study, kind: str, options: dict[str, object]) -> None:
    try:
        tasks.send(runner.create(study, kind, options))
    except InputError as error:
        messages.error(request, str(error))


@study_view(READ + WRITE)
def reports(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        _start(request, study, Job.Kind.EVALUATE, cleaned(EvaluateForm(request.POST)))
        return redirect("study-evaluate", study.slug)
    listed = runner.listed(study, Job.Kind.EVALUATE)
    return show(request, study, "evaluate", form=EvaluateForm(), jobs=listed, busy=runner.any_under_way(listed))


@study_view()
def report(request: HttpRequest, study: Study, key: int, whole: bool = False) -> HttpResponse:
    files = bytes(get_object_or_404(study.jobs, pk=key, kind=Job.Kind.EVALUATE, state=Job.State.DONE).files)
    if whole:
        return HttpResponse(files, content_type="application/zip", headers=_download(f"{study.slug}-report-{key}.zip"))
    page = zipfile.ZipFile(BytesIO(files)).read("index.html")
    return HttpResponse(page, headers={"Content-Security-Policy": REPORT_POLICY})


@study_view(READ + WRITE)
def learn(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        _start(request, study, Job.Kind.ADAPT, {"include_test": "include_test" in request.POST})
        return redirect("study-learn", study.slug)
    listed = runner.listed(study, Job.Kind.ADAPT)
    return show(
        request,
        study,
        "learn",
        jobs=listed,
        busy=runner.any_under_way(listed),
        protocol=study.protocol(),
        in_use=adapt.in_use(study),
        accepted=Selection("accepted").trials(study).exclude(BLANK).count(),
        usable=Selection("accepted", split="validation").trials(study).exclude(BLANK).count(),
    )


@study_view(WRITE)
def activate(request: HttpRequest, study: Study, key: int) -> HttpResponse:
    job = get_object_or_404(study.jobs, pk=key, kind=Job.Kind.ADAPT, state=Job.State.DONE)
    protocol = adapt.activate(job)
    news = f"New participants now get {protocol.model.name}, as version {protocol.version}. {adapt.offered(job)}"
    messages.success(request, news)
    return redirect("study-learn", study.slug)


@study_view(WRITE)
def go_back(request: HttpRequest, study: Study) -> HttpResponse:
    protocol = adapt.go_back(study)
    messages.success(request, f"New participants get {protocol.model.name} again.")
    return redirect("study-learn", study.slug)


@study_view(WRITE)
def remove_job(request: HttpRequest, study: Study, key: int) -> HttpResponse:
    """Stops a job, or deletes a report. A learned model stays, since scenes may name it."""
    job = get_object_or_404(study.jobs, pk=key)
    if job.new_model_id:
        raise Http404
    job.delete()
    return redirect("study-learn" if job.kind == Job.Kind.ADAPT else "study-evaluate", study.slug)
