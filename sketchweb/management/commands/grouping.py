from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from sketchweb.management import base


class Command(base.Command):
    help = "Train the network that groups strokes into objects. Set SKETCHWEB_GROUPING to the result to use it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("scenes", nargs="+", type=Path, help="files of scenes whose objects are marked")
        add("--out", type=Path, required=True, metavar="FILE", help="the ONNX file to write")
        add("--drawings", type=Path, metavar="FOLDER", help="Quick Draw files, one a category, to compose more scenes")
        add("--per-category", type=int, default=1500, metavar="N", help="drawings read from each (default: 1500)")
        add(
            "--steps",
            type=int,
            default=16_000,
            metavar="N",
            help="default: 16000. With 0, the network in use is kept and only fitted to the classifier",
        )
        add("--start", metavar="FILE", help="a network to train further, or `shipped` (default: a new one)")
        add("--model", type=Path, metavar="FILE", help="the classifier to fit it to (default: the shipped one)")
        add("--questions", type=int, default=24_000, metavar="N", help="runs shown to the classifier (default: 24000)")
        add("--seed", type=int, default=0, metavar="N", help="default: 0")

    def handle(self, *args: Any, **options: Any) -> None:
        from classifier.model import SHIPPED, Model
        from ink.errors import InputError
        from recognition.grouping import runtime
        from recognition.grouping.synthetic import SceneGenerator
        from recognition.grouping.training import train

        out, steps, questions = options["out"], options["steps"], options["questions"]
        if min(steps, questions, options["per_category"]) < 0:
            raise InputError("--steps, --questions and --per-category cannot be negative.")
        if out.is_dir() or not out.parent.is_dir():
            raise InputError(f"{out}: --out must name a file in a folder that exists.")
        model = Model.load(options["model"] or SHIPPED)
        file = runtime.SHIPPED if options["start"] == "shipped" else options["start"]
        start = runtime.GroupingModel(Path(file).read_bytes(), str(file)) if file else None
        generator = SceneGenerator.read(
            options["scenes"], options["drawings"], options["per_category"], options["seed"]
        )
        out.write_bytes(train(generator, model, steps, questions, start))
        self.stdout.write(f"Wrote {out}. To use it, set SKETCHWEB_GROUPING={out.resolve()}")
