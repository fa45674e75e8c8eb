from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import fields
from pathlib import Path
from typing import Any

from classifier.training.recipe import Recipe
from ink.errors import InputError
from sketchweb.management import base, options

NAMED = 10


def share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ArgumentTypeError(f"must be from 0 to 1, not {text!r}")
    return float(text)


def whole(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise ArgumentTypeError(f"must be a whole number from 0, not {text!r}")
    return int(text)


class Command(base.Command):
    help = "Train a model from Quick Draw NDJSON and labelled scenes, on a GPU if there is one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("files", type=Path, nargs="+", metavar="FILE", help="labelled drawings in any format, or folders of them")
        add("--output", type=Path, required=True, metavar="FILE", help="the model to write, as NAME.safetensors")
        add("--name", help="what reports call the model (default: NAME)")
        add("--limit", type=options.positive, metavar="N", help="read only the first N drawings of each .ndjson file")
        add("--start", metavar="shipped|FILE", help="fine-tune this model or these torchvision weights")
        add("--keep-categories", action="store_true", help="leave out labels that the starting model lacks")
        add("--only-new", action="store_true", help="add the labels that the starting model lacks, and change no more")
        add("--min-examples", type=options.positive, default=1, metavar="N", help="that a new category needs")
        add("--architecture", choices=("efficientnet_b0", "googlenet"), help="default: the start's, or the first")
        add("--resume", action="store_true", help="go on from the checkpoint beside the output")
        options.add_device(parser)
        for name, kind, text in (
            ("steps", options.positive, "batches to learn from"),
            ("batch", options.positive, "drawings in a batch"),
            ("rate", share, "the highest learning rate"),
            ("freeze", whole, "leading stages of the starting model that do not learn"),
            ("scene_share", share, "the share of a batch that is objects from scenes"),
            ("staged_share", share, "the share that is lone drawings made to look like objects in scenes"),
            ("blend", share, "how much of the change from the starting weights to keep"),
            ("seed", whole, "decides the starting weights and every batch"),
        ):
            flag, default = "--" + name.replace("_", "-"), getattr(Recipe, name)
            add(flag, type=kind, default=default, metavar="N", help=f"{text} (default: {default})")

    def handle(self, *args: Any, **given: Any) -> None:
        from tqdm import tqdm

        from classifier.devices import chosen_device
        from classifier.model import SHIPPED, Model
        from classifier.training.data import read_examples
        from classifier.training.extend import extend
        from classifier.training.loop import Trainer
        from classifier.training.start import read_start
        from recognition.output import write_on_success

        output, asked = given["output"], given["architecture"]
        checkpoint = output.parent / f"{output.name}.checkpoint"
        self.check_options(given, checkpoint)
        device = chosen_device()
        start, given["architecture"] = None, asked or Recipe.architecture
        if given["start"]:
            shipped = given["start"] in ("shipped", "fast")
            start = read_start(SHIPPED if shipped else Path(given["start"]), given["architecture"])
            if asked not in (None, start.card.architecture):
                raise InputError(f"--architecture {asked}: the starting model is {start.card.architecture}.")
            given["architecture"] = start.card.architecture
        recipe = Recipe(**{field.name: given[field.name] for field in fields(Recipe)})

        with write_on_success(output) as file:
            kept = start.card.categories if start and given["keep_categories"] else None
            examples = read_examples(given["files"], given["limit"], kept)
            examples.leave_out_rare(given["min_examples"], start.card.categories if start else ())
            if left_out := examples.left_out:
                listed = ", ".join(f"{label} ({count})" for label, count in left_out.most_common(NAMED))
                self.stderr.write(f"Left out {left_out.total():,} objects with {len(left_out)} other labels: {listed}")
            name = given["name"] or output.stem
            if start and given["only_new"]:
                if "onnx" not in start.tensors or start.has_look:
                    raise InputError("--only-new needs a Sketchweb model with no second look. Add that afterwards.")
                with tqdm(bar_format="{desc}", delay=2, leave=False) as line:
                    weights = extend(Model(start, ""), examples, name, recipe.seed, line.set_description_str)
            else:
                trainer = Trainer(examples, recipe, start, name, device)
                if given["resume"]:
                    trainer.resume(checkpoint)
                trainer.run(checkpoint)
                weights = trainer.weights()
            file.write(weights.to_bytes())
        checkpoint.unlink(missing_ok=True)
        card = weights.card
        self.stdout.write(f"{card.lineage[-1]}\nWrote {output}, with {len(card.categories)} categories.")

    def check_options(self, given: dict[str, Any], checkpoint: Path) -> None:
        if given["scene_share"] + given["staged_share"] > 1:
            raise InputError("--scene-share and --staged-share add up to more than 1.")
        if not given["start"] and (
            given["freeze"] or given["keep_categories"] or given["only_new"] or given["blend"] < 1
        ):
            raise InputError(
                "--freeze, --blend, --keep-categories and --only-new need a model to start from: add --start."
            )
        if given["output"].resolve() in {file.resolve() for file in given["files"]}:
            raise InputError(f"{given['output']}: the output would overwrite an input")
        if given["resume"] and not checkpoint.exists():
            raise InputError(f"There is no {checkpoint} to resume from.")
        if checkpoint.exists() and not given["resume"]:
            raise InputError(f"{checkpoint} holds an unfinished run. Add --resume to go on, or delete it.")
