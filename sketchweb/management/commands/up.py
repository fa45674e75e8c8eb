"""`sketchweb up`: the whole product on one machine."""

from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import connection

from ink.errors import InputError
from sketchweb.launcher import servers, services
from sketchweb.launcher.supervisor import interrupt_on_signals
from sketchweb.management import base
from sketchweb.management.options import add_device


def check_model() -> None:
    """A model or a device that was asked for and cannot be had stops the start, instead of every worker in turn."""
    from classifier.devices import check_device
    from classifier.model import Model, chosen_model

    check_device()
    if (chosen := chosen_model()) != "fast":
        Model.load(chosen).prepare()


class Command(base.Command):
    help = "Start the database, the broker, the web server and the workers. Ctrl-C stops them all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        services.add_address_arguments(parser)
        add_device(parser)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        from frontend.system import owner_link
        from scenes.live import broker
        from sketchweb.launcher import database

        paths = settings.PATHS
        interrupt_on_signals()
        with suppress(KeyboardInterrupt), servers.claim(paths) as supervisor:
            settings.SECRET_KEY = paths.secret()
            port = services.free_port(host, port)
            check_model()
            if paths.redis_url == settings.REDIS_URL:
                servers.start_valkey(supervisor, paths)
            elif not broker.answers():
                raise InputError("The server that REDIS_URL names does not answer.")
            if paths.database_url == settings.DATABASE_URL:
                servers.start_postgres(supervisor, paths)
            database.prepare()
            address = services.local_address(host, port)
            link = owner_link(settings.PUBLIC_URL or f"http://{address}")
            connection.close()

            supervisor.start(services.web(host, port))
            supervisor.start(services.worker("live"))
            supervisor.wait_until(lambda: services.healthy(address), "the web server and the worker")
            supervisor.start(services.worker("background"))
            self.stdout.write(f"Sketchweb is running, with its data in {paths.data}. Ctrl-C stops it.")
            self.stdout.write(f"Open this link to sign in:\n\n    {link}\n\n")
            self.stdout.flush()
            supervisor.keep_running()
