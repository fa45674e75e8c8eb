from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ink.errors import InputError
from sketchweb.management import base, options


class Command(base.Command):
    help = "Give a network a second look by SigLIP, as the full model has. It learns from a few drawings a category."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("files", type=Path, nargs="+", metavar="FILE", help="labelled drawings in any format, or folders of them")
        add("--output", type=Path, required=True, metavar="FILE", help="the model to write, as NAME.safetensors")
        add("--name", help="what reports call the model (default: NAME)")
        add("--limit", type=options.positive, default=8, metavar="N", help="drawings of each .ndjson file (default: 8)")
        add("--alone", action="store_true", help="write it without the network, as the shipped one is kept")
        options.add_model(parser)
        options.add_device(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        from msgspec.structs import replace
        from tqdm import tqdm

        from classifier.training.data import read_examples
        from classifier.training.second_look import with_second_look
        from classifier.weights import Weights
        from recognition.adapt import first_of_each
        from recognition.output import write_on_success

        if given["output"].resolve() in {file.resolve() for file in given["files"]}:
            raise InputError(f"{given['output']}: the output would overwrite an input")
        weights = options.model(given).weights
        with write_on_success(given["output"]) as file:
            examples = read_examples(given["files"], given["limit"], weights.card.categories)
            pairs = [(example.lines, example.label) for example in (*examples.lone, *examples.in_scenes)]
            drawings, labels = zip(*first_of_each(pairs), strict=True)
            with tqdm(bar_format="{desc}", delay=2, leave=False) as line:
                weights = with_second_look(weights, drawings, labels, line.set_description_str)
            card = replace(
                weights.card,
                name=given["name"] or given["output"].stem,
                learned_from=tuple(sorted(examples.fingerprints.union(weights.card.learned_from))),
                lineage=(*weights.card.lineage, f"Second look learned from {len(drawings):,} drawings"),
            )
            weights = Weights(card, weights.tensors)
            file.write(weights.look_to_bytes() if given["alone"] else weights.to_bytes())
        self.stdout.write(f"{card.lineage[-1]}\nWrote {given['output']}.")
