"""Files into a person's own scenes, and out of them."""

import math
import re
from collections.abc import Callable
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from ninja.throttling import UserRateThrottle

import ink.scene
from frontend.files.shown import as_shown
from frontend.files.uploads import uploaded_scenes
from ink import limits
from ink.errors import InputError, TooLarge
from ink.formats.scene_json import scene_to_line
from ink.formats.svg import scene_to_svg
from ink.render import scene_to_png
from scenes import store
from scenes.models import Scene

FORMATS: dict[str, tuple[str, Callable[[ink.scene.Scene], str | bytes]]] = {
    "svg": ("image/svg+xml", scene_to_svg),
    "png": ("image/png", scene_to_png),
    "json": ("application/json", scene_to_line),
}


@login_required
@require_POST
def open_file(request: HttpRequest) -> HttpResponse:
    throttle = UserRateThrottle(f"{limits.REQUESTS_PER_MINUTE}/m")
    if not throttle.allow_request(request):
        response = _refused(request, f"More than {limits.REQUESTS_PER_MINUTE} files in a minute. Wait a little.", 429)
        response["Retry-After"] = math.ceil(throttle.wait() or 60)
        return response
    try:
        found = uploaded_scenes(request)
    except InputError as error:
        return _refused(request, str(error), 413 if isinstance(error, TooLarge) else 400)
    rows = [Scene(owner_id=request.user.pk, title=_title(scene)) for scene in found]
    store.create(zip(rows, found, strict=True))
    if len(rows) == 1:
        return redirect("scene", rows[0].pk)
    messages.success(request, f"Opened {len(rows):,} scenes.")
    return redirect("gallery")


def _title(scene: ink.scene.Scene) -> str:
    """A downloaded scene's id would make a poor title."""
    return "" if re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){4}[0-9a-f]{8}", scene.scene_id) else scene.scene_id


def _refused(request: HttpRequest, reason: str, status: int) -> HttpResponse:
    return render(request, "files/refused.html", {"reason": reason}, status=status)


@login_required
@require_safe
@never_cache
def download_scene(request: HttpRequest, scene_id: UUID, kind: str) -> HttpResponse:
    scene = get_object_or_404(Scene, pk=scene_id, owner=request.user)
    if kind not in FORMATS:
        raise Http404
    content_type, write = FORMATS[kind]
    name = f"{slugify(scene.title)[:80] or f'scene-{scene.pk.hex[:8]}'}.{kind}"
    drawn = store.load([scene])[scene.pk].to_ink() if kind == "png" else as_shown(scene)  # a picture needs no guesses
    response = HttpResponse(write(drawn), content_type)
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response
