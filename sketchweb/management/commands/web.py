"""`sketchweb web`: Daphne alone."""

import gc
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from ink import limits
from sketchweb.launcher import parts
from sketchweb.management import base


class Command(base.Command):
    help = "Migrate, and run one web server on the database and broker that are already running."
    needs_services = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parts.add_address_arguments(parser)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        from daphne.endpoints import build_endpoint_description_strings
        from daphne.server import Server

        from sketchweb.launcher import database

        settings.PLACES.prepare()
        settings.SECRET_KEY = settings.PLACES.secret()
        settings.LISTEN_HOST = host
        if not settings.PUBLIC_URL and host not in ("localhost", "127.0.0.1", "::1"):
            settings.ALLOWED_HOSTS = ["*"]  # a lab's machine goes by many names
        port = parts.free_port(host, port)
        database.prepare()

        from sketchweb.asgi import application

        gc.freeze()  # full collections would otherwise walk every imported module, and stall all sockets
        Server(
            application,
            endpoints=build_endpoint_description_strings(host=host, port=port),
            websocket_max_message_size=limits.MESSAGE_BYTES,
            websocket_max_frame_size=limits.MESSAGE_BYTES,
            websocket_handshake_timeout=30,
            proxy_forwarded_address_header="X-Forwarded-For" if settings.PUBLIC_URL else None,
            verbosity=0,
        ).run()
