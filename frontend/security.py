"""What browsers may load, and which pages may open a socket."""

from collections.abc import Callable
from typing import Any

from channels.middleware import BaseMiddleware
from channels.security.websocket import WebsocketDenier
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port, validate_host

View = Callable[[HttpRequest], HttpResponse]

# No `form-action`: a study may end by sending its participant back to a recruiting site.
SOURCES = "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'"
POLICY = f"{SOURCES}; frame-ancestors 'none'"


def framed_by(response: HttpResponse, *origins: str) -> HttpResponse:
    """Lets those sites show the page in a frame. It must be one on which a click changes nothing here."""
    response["Content-Security-Policy"] = f"{SOURCES}; frame-ancestors {' '.join(origins)}"
    response.xframe_options_exempt = True
    return response


def content_security_policy(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware


class SameOriginOnly(BaseMiddleware):
    """Unlike Channels' own validator this compares ports too, and holds when any host name is allowed."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> Any:
        headers = dict(scope["headers"])
        origin, host = (headers.get(name, b"").decode("latin-1") for name in (b"origin", b"host"))
        known = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
        same = origin in (f"{scheme}://{host}" for scheme in ("http", "https"))
        allowed = (known and same) or (origin and origin == settings.PUBLIC_URL)
        return await (self.inner if allowed else WebsocketDenier.as_asgi())(scope, receive, send)
