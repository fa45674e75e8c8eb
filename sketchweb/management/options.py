"""The options that choose a model, a graph and a vocabulary, for the commands that work without the server."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ink.errors import InputError

if TYPE_CHECKING:
    from classifier.model import Model
    from relations.graph import Graph


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"must be a whole number from 1, not {text!r}")
    return int(text)


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", type=Path, metavar="FILE", help="a model file (default: $SKETCHWEB_MODEL, or the shipped one)"
    )


def add_graph(parser: ArgumentParser) -> None:
    parser.add_argument("--graph", type=Path, metavar="FILE", help="a graph file (default: the shipped one)")


def add_recogniser(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--vocabulary",
        default="all",
        metavar="all|paper|FILE",
        help="the categories to choose from: all of the model's (default), the paper's 74, or those listed in a file",
    )
    add_model(parser)
    add_graph(parser)


def model(options: Mapping[str, Any]) -> "Model":
    from classifier.model import Model, chosen_file

    return Model.load(chosen_file(options["model"]))


def graph(options: Mapping[str, Any]) -> "Graph":
    from relations.graph import SHIPPED, Graph

    return Graph.load(options["graph"] or SHIPPED)


def vocabulary(options: Mapping[str, Any], model: "Model") -> list[str] | None:
    """A misspelt name would quietly take its category out of every ranking, so it is refused."""
    from ink.names import did_you_mean
    from ink.vocabulary import read_vocabulary

    source = options["vocabulary"]
    names = read_vocabulary(source)
    unknown = [name for name in names or () if name not in model.categories]
    if unknown and (source != "paper" or unknown == names):
        listed = ", ".join(did_you_mean(name, model.categories) for name in unknown[:10])
        more = f" and {len(unknown) - 10} more" * (len(unknown) > 10)
        raise InputError(f"{source}: the model has no category {listed}{more}")
    return names
