"""A signed-in person's own scenes. Anyone else's are not found."""

from typing import cast
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_POST, require_safe

from frontend.drawing.editor import editor_context
from ink.render import thumbnail_svg
from scenes import store
from scenes.live import predictions
from scenes.models import Label, Scene, Stroke

SCENES_A_PAGE = 24


def _mine(request: HttpRequest) -> QuerySet[Scene]:
    return Scene.objects.filter(owner=cast(User, request.user))


@login_required
@require_safe
@never_cache
def home(request: HttpRequest) -> HttpResponse:
    empty = _mine(request).filter(stroke_count=0, submitted_at=None).order_by("created_at").last()
    return redirect("scene", (empty or Scene.objects.create(owner_id=request.user.pk)).pk)


@login_required
@require_POST
def new_scene(request: HttpRequest) -> HttpResponse:
    return redirect("scene", Scene.objects.create(owner_id=request.user.pk).pk)


@login_required
@require_safe
@never_cache
@gzip_page
def scene(request: HttpRequest, scene_id: UUID) -> HttpResponse:
    found = get_object_or_404(_mine(request), pk=scene_id)
    return render(request, "drawing/scene.html", {"scene": found, **editor_context(found)})


@login_required
@require_safe
@never_cache
def gallery(request: HttpRequest) -> HttpResponse:
    scenes = _mine(request).filter(stroke_count__gt=0).order_by("-updated_at", "pk")
    page = Paginator(scenes.only("title", "revision", "updated_at"), SCENES_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "drawing/gallery.html", {"page": page, "cards": _cards(list(page))})


def _cards(scenes: list[Scene]) -> list[tuple[Scene, str]]:
    """Each scene with the names of what is in it: the confirmed labels, then the model's guesses."""
    names: dict[UUID, list[str]] = {scene.pk: [] for scene in scenes}
    ink = Stroke.objects.filter(scene=OuterRef("scene"), object_key=OuterRef("object_key"), state=Stroke.State.DRAWN)
    for label in Label.objects.filter(Exists(ink), scene__in=scenes, current=True).defer("ranking").order_by("pk"):
        names[label.scene_id].append(label.name)
    for scene_id, prediction in predictions.load(names).items():
        names[scene_id] += [best["label"] for group in prediction.groups for best in group["ranking"][:1]]
    return [(scene, ", ".join(dict.fromkeys(names[scene.pk]))) for scene in scenes]


@login_required
@require_safe
@cache_control(private=True, max_age=30 * 24 * 3600)  # the gallery puts the revision in the address
@gzip_page
def thumbnail(request: HttpRequest, scene_id: UUID) -> HttpResponse:
    found = get_object_or_404(_mine(request), pk=scene_id)
    return HttpResponse(thumbnail_svg(store.load([found])[found.pk].to_ink().strokes), content_type="image/svg+xml")


@login_required
@require_POST
def delete_scene(request: HttpRequest, scene_id: UUID) -> HttpResponse:
    get_object_or_404(_mine(request), pk=scene_id).delete()
    messages.success(request, "The scene was deleted.")
    return redirect(reverse("gallery", query={"page": request.POST.get("page", "1")}))
