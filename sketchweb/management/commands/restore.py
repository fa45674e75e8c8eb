"""`sketchweb restore`."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from sketchweb.management import base


class Command(base.Command):
    help = "Bring back an installation from a backup. Stop Sketchweb first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="delete what the installation holds now")

    def handle(self, *args: Any, file: Path, replace: bool, **options: Any) -> None:
        from sketchweb.launcher.backups import restore

        restore(file, replace=replace)
        self.stdout.write(f"Restored {file}.")
