"""The two addresses that belong to the installation itself: its health, and its owner's way in."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core import signing
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from frontend.socket import saving
from scenes.live import broker

LINK_LIFE = timedelta(days=1)
_SALT = "owner's link"


def owner() -> User:
    rights = {"is_staff": True, "is_superuser": True, "password": make_password(None)}
    return User.objects.get_or_create(username="owner", defaults=rights)[0]


def owner_link(base_url: str) -> str:
    return f"{base_url}/owner?token={signing.dumps(owner().pk, salt=_SALT)}"


@require_safe
@never_cache
def sign_in_owner(request: HttpRequest) -> HttpResponse:
    try:
        key = signing.loads(request.GET.get("token", ""), salt=_SALT, max_age=LINK_LIFE)
        user = User.objects.get(pk=key, is_active=True)
    except (signing.BadSignature, User.DoesNotExist):
        reason = "This link is incomplete or more than a day old. `sketchweb link` prints a new one."
        return render(request, "403.html", {"exception": reason}, status=403)
    login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    return redirect(settings.LOGIN_REDIRECT_URL)


@require_safe
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    parts = {"database": _database_answers(), "saving": saving.healthy(), "broker": broker.answers()}
    parts["worker"] = parts["broker"] and broker.worker_alive()
    return JsonResponse(parts, status=200 if all(parts.values()) else 503)


def _database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return False
    return True
