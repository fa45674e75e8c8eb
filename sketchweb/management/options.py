"""The options that choose a model, a graph and a vocabulary, for the commands that work without the server."""

from argparse import ArgumentParser, ArgumentTypeError, _ActionsContainer
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from classifier.model import Model
    from classifier.protocol import Classifier
    from relations.graph import Graph


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"must be a whole number from 1, not {text!r}")
    return int(text)


def add_model(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--model", type=Path, metavar="FILE", help="a model file (default: $SKETCHWEB_MODEL, or the shipped one)"
    )


def add_graph(parser: ArgumentParser) -> None:
    parser.add_argument("--graph", type=Path, metavar="FILE", help="a graph file (default: the shipped one)")


def add_scores(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--scores",
        type=Path,
        metavar="FILE",
        help="a CSV table of another classifier's probabilities for each object, to use in place of the model's",
    )


def add_recogniser(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--vocabulary",
        default="all",
        metavar="all|paper|FILE",
        help="the categories to choose from: all of the model's (default), the paper's 74, or those listed in a file",
    )
    add_model(parser)
    add_scores(parser)
    add_graph(parser)


def model(options: Mapping[str, Any]) -> "Model":
    from classifier.model import Model, chosen_file

    return Model.load(chosen_file(options["model"]))


def graph(options: Mapping[str, Any]) -> "Graph":
    from relations.graph import SHIPPED, Graph

    return Graph.load(options["graph"] or SHIPPED)


def vocabulary(options: Mapping[str, Any], model: "Classifier") -> list[str] | None:
    from ink.vocabulary import resolve_vocabulary

    return resolve_vocabulary(options["vocabulary"], model.categories, allow_files=True)
