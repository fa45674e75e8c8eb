from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ink.errors import InputError
from sketchweb.management import base, options


class Command(base.Command):
    help = "Label the objects in a file of scenes, and write CSV. Objects that have a label are context for the others."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", type=Path, metavar="FILE", help="scene JSON, Quick Draw NDJSON, SVG or a CSV export"
        )
        parser.add_argument("--relabel", action="store_true", help="ignore the file's labels and rank every object")
        parser.add_argument(
            "--method",
            default="context",
            metavar="context|cnn|paper|paper-no-spatial|paper-product",
            help="the default method, the network alone, or the paper's method: as printed, without its spatial "
            "term, or with Eq. 5 as a product and a fitted temperature",
        )
        parser.add_argument(
            "--top", type=options.positive, default=5, metavar="N", help="labels an object (default: 5)"
        )
        parser.add_argument("--output", type=Path, metavar="FILE", help="write here instead of to standard output")
        options.add_recogniser(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        from tqdm import tqdm

        from ink.names import list_unknown
        from ink.reading import read_scenes
        from ink.scene import Scene
        from recognition.batch import HEADER, csv_rows, rank_scenes
        from recognition.output import write_on_success
        from recognition.recogniser import Recogniser
        from recognition.scores import scores_to_rank

        inputs = filter(None, (given["file"], given["scores"]))
        if given["output"] and given["output"].resolve() in {path.resolve() for path in inputs}:
            raise InputError(f"{given['output']}: the output would overwrite the input")
        model, graph = options.model(given), options.graph(given)
        scenes: Iterable[Scene] = (s.without_labels() if given["relabel"] else s for s in read_scenes(given["file"]))
        if given["scores"]:
            if given["model"]:
                self.stderr.write("The scores take the model's place. It is used only to group loose strokes.")
            scenes, scores = scores_to_rank(given["scores"], scenes, model, given["vocabulary"])
            recogniser = Recogniser(scores, scores.suited(graph), given["method"], scores.vocabulary)
            for remark in scores.remarks(graph):
                self.stderr.write(remark)
        else:
            recogniser = Recogniser(model, graph, given["method"], options.vocabulary(given, model))
        ranked, labels = 0, set[str]()
        with write_on_success(given["output"]) as output, tqdm(unit=" objects", delay=2, mininterval=1) as progress:
            output.write(HEADER)
            for scene, rankings in rank_scenes(scenes, recogniser, given["top"]):
                output.write(csv_rows(scene, rankings))
                ranked += sum(map(bool, rankings))
                labels.update(drawn.label for drawn in scene.objects if drawn.label)
                progress.update(len(rankings))

        known = {*recogniser.model.categories, *graph.categories}
        if labels and not ranked:
            self.stderr.write("Every object already has a label. Add --relabel to rank them all.")
        elif unknown := sorted(labels - known):
            listed = list_unknown(unknown, known)
            self.stderr.write(f"Labels unknown to the model and the graph gave no context: {listed}")
