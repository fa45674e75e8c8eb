"""What Daphne serves. Django must be set up before this is imported."""

from channels.routing import ProtocolTypeRouter, URLRouter
from channels.sessions import CookieMiddleware
from django.core.asgi import get_asgi_application
from django.urls import path

import sketchweb.celery  # noqa: F401
from frontend.security import SameOriginOnly
from frontend.socket.consumer import SceneConsumer

_sockets = URLRouter([path("ws/scenes/<uuid:scene_id>", SceneConsumer.as_asgi())])
application = ProtocolTypeRouter(
    {"http": get_asgi_application(), "websocket": SameOriginOnly(CookieMiddleware(_sockets))}
)
