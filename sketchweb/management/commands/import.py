from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from ink.errors import InputError
from sketchweb.management import base

NOTES = {
    "repeated": "Scenes that the study already had",
    "relabelled": "Of those, with other labels in the file (the study's are kept; fix them in review)",
    "renamed": "Scenes whose id was taken by another scene, and was lengthened",
    "withdrawn": "Scenes left out because their participant has withdrawn",
    "grouped": "Scenes whose loose strokes were grouped automatically",
    "unlabelled": "Objects with no label (give them one in review)",
}


class Command(base.Command):
    help = "Load a file of scenes into a study, as submitted scenes. All or nothing, and a second run adds no copies."
    needs_services = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", type=Path, metavar="FILE", help="scene JSON, Quick Draw NDJSON, SVG or a CSV export"
        )
        parser.add_argument("--study", required=True, metavar="NAME", help="created if there is none of this name")
        parser.add_argument("--owner", metavar="USERNAME", help="who owns the study if it is new (default: owner)")
        parser.add_argument("--accept", action="store_true", help="mark the file's unreviewed scenes as accepted")
        parser.add_argument("--no-rank", action="store_true", help="do not ask the model about the labels (faster)")

    def handle(self, *args: Any, **given: Any) -> None:
        from django.contrib.auth.models import User
        from tqdm import tqdm

        from frontend.system import owner
        from ink.reading import read_scenes
        from studies.importing import import_scenes, rank_imported

        user = User.objects.filter(username=given["owner"]).first() if given["owner"] else owner()
        if user is None:
            raise InputError(f'There is no account called "{given["owner"]}".')
        progress = partial(tqdm, unit=" scenes", delay=2, mininterval=1, leave=False)
        with progress(read_scenes(given["file"]), desc="Reading") as scenes:
            result = import_scenes(scenes, given["study"], user, accept=given["accept"])
        added, study = result.counts["added"], result.study
        new = "the new study " * result.created
        self.stdout.write(f'Imported {added:,} scene{"s" * (added != 1)} into {new}"{study}" (/studies/{study.slug}/).')
        for name, note in NOTES.items():
            if result.counts[name]:
                self.stdout.write(f"{note}: {result.counts[name]:,}")
        if not given["no_rank"]:
            rank_imported(study, partial(progress, desc="Asking the model"))
