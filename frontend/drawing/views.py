"""A signed-in person's own scenes. Anyone else's are not found."""

from typing import cast
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_POST, require_safe

from frontend.drawing.editor import editor_context
from frontend.files.shown import predicted, with_ink
from ink import limits
from ink.checks import check_text
from ink.errors import InputError
from ink.names import meant_by, normalise
from ink.render import thumbnail_svg
from scenes import store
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
    query = request.GET.get("q", "")[: limits.NAME_LENGTH].strip()
    scenes = with_ink(cast(User, request.user)).order_by("-updated_at", "pk")
    scenes = scenes.only("title", "revision", "updated_at", "rules")
    page = Paginator(_matching(list(scenes), query) if query else scenes, SCENES_A_PAGE).get_page(
        request.GET.get("page")
    )
    names = _names(list(page))
    cards = [(scene, ", ".join(names[scene.pk])) for scene in page]
    return render(request, "drawing/gallery.html", {"page": page, "cards": cards, "query": query})


def _names(scenes: list[Scene]) -> dict[UUID, list[str]]:
    """What is in each scene: the confirmed labels, then the guesses that the model is sure enough of."""
    names: dict[UUID, list[str]] = {scene.pk: [] for scene in scenes}
    ink = Stroke.objects.filter(scene=OuterRef("scene"), object_key=OuterRef("object_key"), state=Stroke.State.DRAWN)
    labels = Label.objects.filter(Exists(ink), scene__in=list(names), current=True).order_by("pk")
    for scene_id, name in labels.values_list("scene", "name"):
        names[scene_id].append(name)
    for scene_id, groups in predicted(scenes).items():
        names[scene_id] += [
            best["label"] for group in groups if not group.get("unsure") for best in group["ranking"][:1]
        ]
    return {scene_id: list(dict.fromkeys(own)) for scene_id, own in names.items()}


def _matching(scenes: list[Scene], query: str) -> list[Scene]:
    """Those with every word of the query somewhere in their title, labels or guesses, or another word for it."""
    names, words = _names(scenes), normalise(query.replace(",", " ")).split()
    known = set().union(*names.values())
    meant = {word: set(meant_by(word, known)) for word in (*words, query)}

    def matches(scene: Scene) -> bool:
        own = set(names[scene.pk])
        text = normalise(" ".join([scene.title, *own]))
        return bool(meant[query] & own) or all(word in text or meant[word] & own for word in words)

    return list(filter(matches, scenes))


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
    return _back_to_gallery(request)


@login_required
@require_POST
def delete_scenes(request: HttpRequest) -> HttpResponse:
    """Those that are gone already, or are someone else's, are passed over."""
    try:
        chosen = [UUID(text) for text in request.POST.getlist("scene")]
    except ValueError:
        raise BadRequest("Not a scene's id.") from None
    count = _mine(request).filter(pk__in=chosen).delete()[1].get(Scene._meta.label, 0)
    messages.success(request, "The scene was deleted." if count == 1 else f"{count:,} scenes were deleted.")
    return _back_to_gallery(request)


@login_required
@require_POST
def rename_scene(request: HttpRequest, scene_id: UUID) -> HttpResponse:
    """The scene keeps its place in the gallery. With an empty title it goes by its labels again."""
    found = get_object_or_404(_mine(request), pk=scene_id)
    try:
        title = check_text(" ".join(request.POST.get("title", "").split()), "The name")
    except InputError as error:
        messages.error(request, f"{error}.")
    else:
        Scene.objects.filter(pk=found.pk).update(title=title)
    return _back_to_gallery(request)


def _back_to_gallery(request: HttpRequest) -> HttpResponse:
    return redirect(
        reverse("gallery", query={key: request.POST[key] for key in ("q", "page") if request.POST.get(key)})
    )
