"""`sketchweb token`: a token for the HTTP API."""

from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from frontend.api.models import issue_token
from ink import limits
from ink.errors import InputError
from sketchweb.management import base


class Command(base.Command):
    help = "Print a new token for the HTTP API. Revoke it on the API page."
    needs_services = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", default="owner", help="the researcher whom it stands for (default: owner)")
        parser.add_argument("--name", default="command line", help="what it is for, as listed on the API page")

    def handle(self, *args: Any, user: str, name: str, **options: Any) -> None:
        from frontend.system import owner
        from ink.checks import check_text

        holder = owner() if user == "owner" else User.objects.filter(username=user).first()
        if holder is None or not holder.is_active:
            raise InputError(f'There is no active researcher called "{user}".')
        self.stdout.write(issue_token(holder, check_text(name, "--name", limits.LABEL_LENGTH)))
