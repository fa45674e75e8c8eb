"""What all of Sketchweb's commands share."""

import sys
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError, connection

from ink.errors import InputError


class Command(BaseCommand):
    """Reports bad input, unusable files and a missing server in one sentence."""

    needs_services = False
    requires_system_checks = ()
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def run_from_argv(self, argv: list[str]) -> None:
        try:
            super().run_from_argv([*argv[:2], "--traceback", *argv[2:]])  # which makes Django pass the error on
        except CommandError as error:
            sys.exit(str(error))

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.needs_services:
                import sketchweb.celery  # noqa: F401

                connection.ensure_connection()
            return super().execute(*args, **options)
        except BrokenPipeError:  # the reader, such as `head`, has seen enough
            raise SystemExit(141) from None
        except KeyboardInterrupt:
            raise SystemExit(130) from None
        except (InputError, OSError) as error:
            raise CommandError(error) from error
        except OperationalError as error:
            cause = str(error).splitlines()[0]
            raise CommandError(f"The database does not answer. Is `sketchweb up` running? ({cause})") from error
