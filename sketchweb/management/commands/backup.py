"""`sketchweb backup`."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from sketchweb.management import base


class Command(base.Command):
    help = "Save the whole installation to one file. Sketchweb may be running. The file holds secrets: keep it private."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        from sketchweb.launcher.backups import back_up

        back_up(file)
        self.stdout.write(f"Saved {file} ({file.stat().st_size / 1e6:,.1f} MB).")
