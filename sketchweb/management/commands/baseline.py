from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ink.errors import InputError
from sketchweb.management import base, options


class Command(base.Command):
    help = "Score Eitz and Hays's SVM classifier by 5-fold cross-validation, and the network on the same drawings."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path, metavar="FILE", help="labelled drawings that the network has not learned from")
        add("--categories", type=options.positive, default=187, metavar="N", help="chosen at random (default: 187)")
        add("--each", type=options.positive, default=30, metavar="N", help="drawings of a category (default: 30)")
        add("--seed", type=int, default=0, metavar="N", help="decides the categories, words and folds (default: 0)")
        options.add_model(parser)

    def handle(self, *args: Any, **given: Any) -> None:
        from classifier import baseline
        from ink.reading import read_scenes

        categories, each, seed = given["categories"], given["each"], given["seed"] % 2**32
        if categories < 2 or each < baseline.FOLDS:
            raise InputError(f"It takes at least 2 categories, and {baseline.FOLDS} drawings of each for the folds.")
        model = options.model(given)
        unseen = (scene for scene in read_scenes(given["file"]) if scene.fingerprint not in model.learned_from)
        drawings, labels = baseline.sample(unseen, frozenset(model.categories), categories, each, seed)
        best = baseline.grid_search(baseline.bag_of_words(drawings, seed), labels, seed)
        self.stdout.write(f"Top-1 on {categories} categories of {each} drawings")
        for name, accuracy in (
            ("Chance", 1 / categories),
            (f"SVM on visual words, cross-validated (gamma {best.gamma:g}, C {best.cost:g})", best.accuracy),
            (f"Network {model.name}", baseline.network_accuracy(model, drawings, labels)),
        ):
            self.stdout.write(f"{name:<60}{accuracy:>7.1%}")
        self.stdout.write("Eitz and Hays report about 37% for the SVM on their own 187 categories of 30 sketches.")
