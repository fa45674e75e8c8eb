"""`sketchweb link`: a new way in for the owner."""

from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from sketchweb.management import base


class Command(base.Command):
    help = "Print a link that signs the owner in. It is good for a day."
    needs_services = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--url", default=settings.PUBLIC_URL or "http://127.0.0.1:8000", help="the server's address"
        )

    def handle(self, *args: Any, url: str, **options: Any) -> None:
        from frontend.system import owner_link

        self.stdout.write(owner_link(url.rstrip("/")))
