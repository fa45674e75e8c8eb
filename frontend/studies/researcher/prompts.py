"""A study's prompt list: uploading one, looking it over, and using it."""

import io
from typing import Any

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from frontend.studies.common import READ, WRITE, cleaned, page_of, show, study_view
from ink import limits
from ink.errors import InputError
from studies import dashboard
from studies.design import media, prompt_lists
from studies.design.task_types import task_of
from studies.models import Study

ROWS_A_PAGE = 50
LIMITS = {
    "files": limits.FILES_PER_UPLOAD,
    "bytes": limits.UPLOAD_BYTES,
    "media_bytes": limits.MEDIA_BYTES,
    "study_bytes": limits.MEDIA_BYTES_PER_STUDY,
    "rows": limits.PROMPTS_PER_LIST,
}


class ActionForm(forms.Form):
    use = forms.IntegerField(required=False)
    discard = forms.IntegerField(required=False)


@study_view(READ + WRITE)
def prompt_list(request: HttpRequest, study: Study) -> HttpResponse:
    """Shows the draft if there is one, and otherwise the list in use."""
    task = task_of(study.protocol())
    if not task.takes_prompt_list:
        return show(request, study, "prompts")
    if request.method == "POST":
        try:
            _act(request, study)
        except InputError as error:
            messages.error(request, f"{error}. Nothing was changed.")
        return redirect("study-prompts", study.slug)
    draft = prompt_lists.draft_of(study)
    context: dict[str, Any] = {"task": task, "draft": draft, "limits": LIMITS, "stored": media.stored_bytes(study)}
    if draft:
        context["remarks"] = prompt_lists.remarks(draft, task.protocol)
    if shown := draft or task.protocol.prompts:
        page = page_of(request, shown.prompts.select_related("image", "sound").order_by("row"), ROWS_A_PAGE)
        counts = dashboard.drawings_of_prompts(study)
        rows = [(row, [row.extra.get(name, "") for name in shown.extra_columns], counts[row.key]) for row in page]
        context |= {"list": shown, "page": page, "rows": rows}
    return show(request, study, "prompts", **context)


def _act(request: HttpRequest, study: Study) -> None:
    asked, files = cleaned(ActionForm(request.POST)), request.FILES.getlist("files")
    if asked["use"]:
        version = prompt_lists.use(study, asked["use"]).version
        messages.success(request, f"New participants get this list, as version {version} of the study.")
    elif asked["discard"]:
        prompt_lists.discard(study, asked["discard"])
    elif not files:
        raise InputError("Choose the files first")
    else:
        left_out = prompt_lists.upload(study, [(file.name or "", file.read()) for file in files])
        for reason in left_out[:10]:
            messages.warning(request, f"Left out {reason}.")
        if left_out[10:]:
            messages.warning(request, f"Left out {len(left_out[10:]):,} more.")


@study_view()
def table_file(request: HttpRequest, study: Study, key: int) -> FileResponse:
    table = get_object_or_404(study.prompt_lists, pk=key)
    return FileResponse(io.BytesIO(table.file), as_attachment=True, filename=table.name.replace("\n", " "))


@study_view()
def media_file(request: HttpRequest, study: Study, key: int) -> HttpResponse:
    file = get_object_or_404(study.media, pk=key)
    return HttpResponse(bytes(file.data), content_type=file.content_type)
