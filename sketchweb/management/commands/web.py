"""`sketchweb web`: Daphne alone."""

from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from sketchweb.launcher import services
from sketchweb.management import base


class Command(base.Command):
    help = "Migrate, and run one web server on the database and broker that are already running."
    needs_services = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        services.add_address_arguments(parser)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        from sketchweb.launcher import database
        from sketchweb.server import serve

        settings.PATHS.prepare()
        settings.SECRET_KEY = settings.PATHS.secret()
        settings.LISTEN_HOST = host
        if not settings.PUBLIC_URL and host not in ("localhost", "127.0.0.1", "::1"):
            settings.ALLOWED_HOSTS = ["*"]  # a lab's machine goes by many names
        port = services.free_port(host, port)
        database.prepare()
        serve(host, port)
