from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ink.errors import InputError
from sketchweb.management import base, options


class Command(base.Command):
    help = (
        "Score the network, the paper's method and the default method on labelled scenes. Prints the paper's Table 1."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="labelled scenes, or a study's CSV export")
        parser.add_argument("--report", type=Path, metavar="DIR", help="also write index.html and CSV files here")
        parser.add_argument("--split", choices=("validation", "test"), help="score only this part of an export")
        parser.add_argument(
            "--split-by",
            choices=("scene", "participant"),
            default="scene",
            help="which of the export's splits --split means (default: scene, the paper's)",
        )
        parser.add_argument(
            "--cross-validate",
            action="store_true",
            help="score each participant with the default method's weights refitted on the others",
        )
        options.add_recogniser(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        from tqdm import tqdm

        from ink.reading import read_scenes
        from recognition.evaluation.run import evaluate
        from recognition.evaluation.summary import as_text

        folder, split = given["report"], given["split"]
        if folder and folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file; --report takes a folder")
        if folder and (folder / "scenes.csv").exists():
            raise InputError(f"{folder} holds an export, whose files the report would overwrite")
        model, graph = options.model(given), options.graph(given)
        vocabulary, scenes = options.vocabulary(given, model), list(read_scenes(given["file"]))
        if split:
            field = "split" if given["split_by"] == "scene" else "participant_split"
            scenes = [scene for scene in scenes if getattr(scene, field) == split]
            if not scenes:
                raise InputError(f"{given['file']}: no scene has the {field} {split}. A study's export records it")
        with tqdm(total=len(scenes), unit=" scenes", delay=5, mininterval=1, leave=False) as bar:
            how = {"vocabulary": vocabulary, "cross_validate": given["cross_validate"], "progress": bar.update}
            evaluation = evaluate(scenes, model, graph, **how)
        self.stdout.write(as_text(evaluation))
        if split:
            self.stdout.write(f"Only the {split} split by {given['split_by']} was read.")
        if folder:
            from recognition.evaluation.report import write_report

            write_report(evaluation, folder)
            self.stdout.write(f"Report: {folder / 'index.html'}")
