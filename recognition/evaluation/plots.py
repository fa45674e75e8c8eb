"""The report's plots, as SVG. Each is drawn from one of its tables."""

import io
import warnings
from collections.abc import Callable
from textwrap import fill
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recognition.evaluation.tables import ReportTable

COLOURS = {"network": "#61636e", "paper": "#c2690a", "paper product": "#12806a", "default": "#4650d8"}
NAMED_PARTICIPANTS = 40
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "sketchweb",  # the same numbers give the same bytes
    "text.parse_math": False,  # a participant's name is text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "font.size": 9,
}


def plot(draw: Callable[[Axes, ReportTable], None], table: ReportTable) -> str:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, in its own fonts
        figure = Figure((9, 3.4), layout="constrained")
        axes = figure.subplots()
        axes.grid(axis="y", alpha=0.25)
        axes.set(ylabel="accuracy (%)", axisbelow=True)
        draw(axes, table)
        figure.legend(loc="outside upper center", ncols=4)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()


def bars(axes: Axes, table: ReportTable) -> None:
    series = [column for column in table.columns[2:] if "random" not in column]
    positions = np.arange(len(table.rows))
    for number, column in enumerate(series):
        offset, strength = (number - (len(series) - 1) / 2) * 0.12, 0.55 if _joint(column) else 1
        axes.bar(positions + offset, _values(table, column), 0.11, label=column, color=_colour(column), alpha=strength)
    axes.set_xticks(positions, [fill(str(row[0])[:24], 12) for row in table.rows], rotation=45 * (len(positions) > 9))
    axes.set_ylim(0, 100)


def dots(axes: Axes, table: ReportTable) -> None:
    """Few participants are named. Many are sorted by the network's accuracy."""
    named = len(table.rows) <= NAMED_PARTICIPANTS
    order = np.arange(len(table.rows)) if named else np.argsort(_values(table, "network"))
    for number, column in enumerate(table.columns[2:]):
        positions, marker = np.arange(len(order)) + (number - 3) * 0.08, "^" if _joint(column) else "o"
        axes.plot(
            positions, _values(table, column)[order], marker, ms=5 if named else 2, label=column, c=_colour(column)
        )
    if named:
        names = [str(row[0])[:12] for row in table.rows]
        axes.set_xticks(order, names, rotation=60 * (sum(map(len, names)) > 80))
    axes.set_xlabel("participant" if named else "participants, in order of the network's accuracy")


def curves(axes: Axes, table: ReportTable) -> None:
    for column in table.columns[1:]:
        line = "^--" if _joint(column) else "o-"
        axes.plot(_values(table, "k"), _values(table, column), line, ms=4, label=column, c=_colour(column))
    axes.set(xlabel="k", xticks=_values(table, "k"))


def _values(table: ReportTable, column: str) -> np.ndarray:
    return np.array(table.column(column), float)


def _colour(column: str) -> str:
    return COLOURS[column.split(":")[0]]


def _joint(column: str) -> bool:
    return "co-classification" in column
