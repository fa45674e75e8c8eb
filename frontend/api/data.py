"""Studies, scenes and exports. What is not the token access_key's is not found."""

from typing import Any, Literal
from uuid import UUID

from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from ninja import Field, Query, Router, Schema
from ninja.pagination import LimitOffsetPagination, paginate

from frontend.api.schemas import Filters, InkScene, OwnScene, Problem, StudyScene, StudySummary, Text
from frontend.files.shown import as_shown, with_ink
from ink import limits
from ink.formats.scene_json import scene_to_line
from scenes.models import Scene
from studies import submissions
from studies.access import studies_for
from studies.export.packing import asynchronously, zip_apart
from studies.models import Study, Trial

router = Router()

Request = Any  # an `HttpRequest` whose `auth` is the token's user
ZIP = {"responses": {200: {"description": "A zip", "content": {"application/zip": {}}}}}


class Pages(LimitOffsetPagination):
    class Input(Schema):
        limit: int = Field(100, ge=1, le=limits.SCENES_PER_PAGE)
        offset: int = Field(0, ge=0, lt=2**31)


def _study(request: Request, slug: str) -> Study:
    return get_object_or_404(studies_for(request.auth), slug=slug)


@router.get("/studies", response=list[StudySummary], tags=["Studies"], summary="List your studies")
def list_studies(request: Request) -> QuerySet[Study]:
    """Those you own or were added to."""
    submitted = Count("trials", filter=Q(trials__stroke_count__gt=0))
    return studies_for(request.auth).annotate(scenes=submitted).order_by("pk")


@router.get("/studies/{slug}/scenes", response=list[StudyScene], tags=["Studies"], summary="List a study's scenes")
@paginate(Pages)
def list_study_scenes(request: Request, slug: Text, filters: Query[Filters]) -> QuerySet[Trial]:
    """In order of arrival, without their ink."""
    trials = filters.selection().trials(_study(request, slug))
    return trials.select_related("participant").defer("path_signature").order_by("pk")


@router.get(
    "/studies/{slug}/scenes/{path:scene_id}",
    response={200: InkScene, 404: Problem},
    tags=["Studies"],
    summary="Get one scene of a study",
)
def study_scene(request: Request, slug: Text, scene_id: Text) -> HttpResponse:
    """With its ink, and its labels after review."""
    submitted = submissions.with_details(_study(request, slug).trials.exclude(measured_at=None))
    (submission,) = submissions.load_submissions([get_object_or_404(submitted, name=scene_id)])
    return HttpResponse(scene_to_line(submission.scene), "application/json")


@router.get("/studies/{slug}/export", tags=["Studies"], summary="Export a study", openapi_extra=ZIP)
def export(
    request: Request,
    slug: Text,
    filters: Query[Filters],
    pictures: Query[list[Literal["svg", "png"]]] = [],  # noqa: B006  (Ninja copies it)
) -> StreamingHttpResponse:
    """The zip that the study's page gives: tables, `scenes.jsonl` and a manifest, with no recruitment IDs."""
    study = _study(request, slug)
    chunks = asynchronously(zip_apart(study, filters.selection(), pictures))
    disposition = content_disposition_header(True, f"{study.slug}.zip")
    return StreamingHttpResponse(chunks, "application/zip", headers={"Content-Disposition": disposition})


@router.get("/scenes", response=list[OwnScene], tags=["My scenes"], summary="List your own scenes")
@paginate(Pages)
def list_own_scenes(request: Request) -> QuerySet[Scene]:
    """Those in your gallery, oldest first."""
    return with_ink(request.auth).order_by("created_at", "pk")


@router.get("/scenes/{scene_id}", response={200: InkScene, 404: Problem}, tags=["My scenes"], summary="Get one of them")
def own_scene(request: Request, scene_id: UUID) -> HttpResponse:
    """With its objects as the drawing page shows them. What only the model says is marked `guess` or `proposed`."""
    scene = get_object_or_404(Scene, pk=scene_id, owner=request.auth)
    return HttpResponse(scene_to_line(as_shown(scene)), "application/json")
