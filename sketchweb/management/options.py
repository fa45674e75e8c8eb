"""The options that choose a model, a graph and a vocabulary, for the commands that work without the server."""

import os
import sys
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace, _ActionsContainer
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from classifier.devices import DEVICES

if TYPE_CHECKING:
    from classifier.model import Model
    from relations.graph import Graph


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"must be a whole number from 1, not {text!r}")
    return int(text)


def add_model(parser: _ActionsContainer) -> None:
    text = "fast: the shipped network; full: with a second look by SigLIP (default: $SKETCHWEB_MODEL, or fast)"
    parser.add_argument("--model", metavar="fast|full|FILE", help=text)


class _SetDevice(Action):
    """Through the environment, so that the choice reaches the processes that a command starts."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, value: Any, flag: str | None = None) -> None:
        os.environ["SKETCHWEB_DEVICE"] = value


def add_device(parser: ArgumentParser) -> None:
    text = "where networks run (default: $SKETCHWEB_DEVICE, or auto: a GPU if one works)"
    parser.add_argument("--device", choices=DEVICES, action=_SetDevice, help=text)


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
    add_device(parser)


def model(options: Mapping[str, Any]) -> "Model":
    from classifier.model import Model, chosen_model

    return Model.load(chosen_model(options["model"]))


def graph(options: Mapping[str, Any]) -> "Graph":
    from relations.graph import SHIPPED, Graph

    return Graph.load(options["graph"] or SHIPPED)


def vocabulary(options: Mapping[str, Any], model: "Model") -> list[str] | None:
    """It also fetches what the model needs, so that a refusal comes before any work."""
    from ink.names import list_unknown
    from ink.vocabulary import resolve_vocabulary

    names = resolve_vocabulary(options["vocabulary"], model.accepted_names, allow_files=True)
    if by_name := model.knowing(names or ()).by_name:
        print(f"Known by name alone: {list_unknown(by_name, model.categories)}", file=sys.stderr)
    model.prepare()
    return names
