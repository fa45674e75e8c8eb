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
            help="score each participant with weights refitted on the others, as --scores does by itself",
        )
        options.add_recogniser(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        from tqdm import tqdm

        from classifier.protocol import Classifier
        from ink.reading import read_scenes
        from recognition.evaluation.report import check_folder, write_report
        from recognition.evaluation.run import evaluate
        from recognition.evaluation.summary import as_text
        from recognition.scores import scores_to_evaluate

        folder, split = given["report"], given["split"]
        if folder:
            check_folder(folder)
        if given["scores"] and given["model"]:
            raise InputError("Give --scores or --model, not both: the scores take the model's place")
        graph, scenes = options.graph(given), list(read_scenes(given["file"]))
        if split:
            field = "split" if given["split_by"] == "scene" else "participant_split"
            scenes = [scene for scene in scenes if getattr(scene, field) == split]
            if not scenes:
                raise InputError(f"{given['file']}: no scene has the {field} {split}. A study's export records it")
        scores = given["scores"] and scores_to_evaluate(given["scores"], scenes, graph, given["vocabulary"])
        model: Classifier
        if scores:
            model, vocabulary = scores, scores.vocabulary
        else:
            model = ours = options.model(given)
            vocabulary = options.vocabulary(given, ours)
        with tqdm(total=len(scenes), unit=" scenes", delay=5, mininterval=1, leave=False) as bar:
            how = {"vocabulary": vocabulary, "cross_validate": given["cross_validate"], "progress": bar.update}
            evaluation = evaluate(scenes, model, graph, **how)
        self.stdout.write(as_text(evaluation))
        if split:
            self.stdout.write(f"Only the {split} split by {given['split_by']} was read.")
        if folder:
            write_report(evaluation, folder)
            self.stdout.write(f"Report: {folder / 'index.html'}")
