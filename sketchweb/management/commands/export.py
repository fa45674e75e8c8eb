import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ink.errors import InputError
from sketchweb.management import base


class Command(base.Command):
    help = "Write a study's scenes as CSV, JSON Lines and Quick Draw files. They can be published as they are."
    needs_services = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", metavar="STUDY", help="its name, or the short name in its address")
        parser.add_argument(
            "--output",
            type=Path,
            required=True,
            metavar="DIR",
            help="the folder to write to, or - for a zip on standard output",
        )
        parser.add_argument("--svg", action="store_true", help="add an SVG picture of each scene")
        parser.add_argument("--png", action="store_true", help="add a PNG picture of each scene")
        parser.add_argument(
            "--recruitment", type=Path, metavar="FILE", help="also write the private recruitment IDs, outside DIR"
        )
        only = parser.add_argument_group("filters, as on the review page")
        statuses = ("kept", "unreviewed", "accepted", "discarded", "all")
        only.add_argument("--status", choices=statuses, default="kept", help="default: kept, all but the discarded")
        for name in ("participant", "group", "category", "condition"):
            only.add_argument(f"--{name}", default="", metavar="NAME")
        only.add_argument("--prompt", default="", metavar="ID", help="a row of the prompt list")
        only.add_argument("--flag", choices=("hurried", "copy", "timed_out"), default="")
        only.add_argument("--split", choices=("validation", "test"), default="")

    def handle(self, *args: Any, output: Path, recruitment: Path | None, **given: Any) -> None:
        from tqdm import tqdm

        from ink.names import did_you_mean, normalise
        from studies import dashboard
        from studies.access import study_named
        from studies.export.contents import PICTURES, Export
        from studies.export.packing import as_zip, write_folder
        from studies.export.recruitment import recruitment_csv
        from studies.review.selection import Selection, in_words

        study = study_named(given["study"])
        if recruitment and recruitment.resolve().is_relative_to(output.resolve()):
            raise InputError(f"{recruitment}: recruitment IDs are private. Write them outside the export's folder.")
        filters = {
            name: given[name] for name in ("status", "participant", "group", "flag", "split", "condition", "prompt")
        }
        selection = Selection(category=normalise(given["category"]), **filters)
        export = Export(study, selection, [kind for kind in PICTURES if given[kind]])
        if recruitment:
            recruitment.touch(0o600)
            recruitment.write_bytes(recruitment_csv(study))
        if str(output) == "-":
            sys.stdout.buffer.writelines(as_zip(export))
            return
        for name, known in dashboard.names(study).items():  # a slip would replace the earlier export with an empty one
            if (value := getattr(selection, name)) and value not in known:
                raise InputError(f"The study has no {name} {did_you_mean(value, known)}.")
        with tqdm(total=export.counts["selected"], unit=" scenes", delay=2, mininterval=1, leave=False) as progress:
            export.progress = progress.update
            write_folder(export, output)
        count = export.scenes_by.total()
        self.stdout.write(f"Exported {count:,} scene{'s' * (count != 1)} to {output}; {in_words(export.counts)}.")
