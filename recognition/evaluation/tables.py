"""An evaluation's numbers, as tables. The terminal, the report's page and its CSV files all show these."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from ink.scene import Scene
from recognition.evaluation.experiments import (
    EMPTY_PLACE,
    INCREMENTAL,
    JOINT,
    NETWORK,
    RANDOM_ORDER,
    TOP,
    WRONG_NEIGHBOUR,
)
from recognition.evaluation.run import Evaluation, Run

ALONE: Run = ("cnn", NETWORK)
NAMES = {"context": "default", "paper": "paper", "paper-no-spatial": "paper without spatial"}
IN_TABLE_1 = [(method, way) for method in ("paper", "context") for way in (INCREMENTAL, RANDOM_ORDER, JOINT)]
MAIN = [run for run in IN_TABLE_1 if run[1] != RANDOM_ORDER]
BINS = 10
CONFUSIONS = 15

Cell = str | int | float | None
Values = NDArray[np.float64]


class Table(NamedTuple):
    file: str
    title: str
    note: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    decimals: dict[str, int] = {}
    """For the columns that need more than one."""

    def cells(self) -> list[list[str]]:
        def text(column: str, cell: Cell) -> str:
            if isinstance(cell, float):
                return f"{cell:.2g}" if column == "p" else f"{cell:.{self.decimals.get(column, 1)}f}"
            return "" if cell is None else str(cell)

        return [[text(*pair) for pair in zip(self.columns, row, strict=True)] for row in self.rows]

    def column(self, name: str) -> list[Cell]:
        return [row[self.columns.index(name)] for row in self.rows]


def name(run: Run) -> str:
    return NETWORK if run == ALONE else f"{NAMES[run[0]]}: {run[1]}"


def right(evaluation: Evaluation, run: Run) -> Values:
    return np.array([outcome.right for outcome in evaluation.outcomes[run]])


def percent(values: Values | NDArray[np.bool_] | Sequence[bool]) -> float | None:
    return 100 * float(np.mean(values)) if len(values) else None


def by_scene_type(evaluation: Evaluation) -> Table:
    note = "The paper's Table 1. Incremental: each object is given the true labels of those before it, in drawing "
    note += "order or in 10 random orders. Co-classification: no label is given."
    return Table("table-1", "Top-1 accuracy (%)", note, *_scene_types(evaluation, [ALONE, *IN_TABLE_1]))


def without_spatial(evaluation: Evaluation) -> Table:
    runs = [(method, way) for way in (INCREMENTAL, JOINT) for method in ("paper", "paper-no-spatial")]
    note = "The paper's Table 2: its method with ρ set to 1 in Eq. 3."
    return Table("table-2", "Top-1 accuracy (%) without the spatial term", note, *_scene_types(evaluation, runs))


def by_participant(evaluation: Evaluation) -> Table:
    runs = [ALONE, *MAIN]
    rows = _accuracies(evaluation, runs, _participants(evaluation))
    columns = ["participant", "objects", *map(name, runs)]
    return Table("participants", "Top-1 accuracy (%) by participant", "The paper's Figure 5.", columns, rows)


def top_k(evaluation: Evaluation) -> Table:
    runs = [ALONE, ("paper", INCREMENTAL), ("context", INCREMENTAL), ("context", JOINT)]
    places = [np.array([outcome.place for outcome in evaluation.outcomes[run]]) for run in runs]
    rows = [[k, *(percent(place <= k) for place in places)] for k in range(1, TOP + 1)]
    note = "The paper's Figure 6: how often the true label is among the first k."
    return Table("top-k", "Top-1 to top-10 accuracy (%)", note, ["k", *map(name, runs)], rows)


def mended(evaluation: Evaluation) -> Table:
    before = right(evaluation, ALONE) == 1
    rows: list[list[Cell]] = []
    for run in MAIN:
        after = right(evaluation, run) == 1
        gained, lost = after[~before], ~after[before]
        rows.append([name(run), int(gained.sum()), percent(gained), int(lost.sum()), percent(lost)])
    note = "Mended is a share of the network's errors, and introduced a share of its right answers."
    columns = ["method", "mended", "mended %", "introduced", "introduced %"]
    return Table("mended", "Errors mended and introduced", note, columns, rows)


def intervals(evaluation: Evaluation) -> Table:
    groups = list(_participants(evaluation).values())
    rows: list[list[Cell]] = []
    for run in [ALONE, *IN_TABLE_1] if len(groups) > 1 else []:
        hits = 100 * right(evaluation, run)
        mean, count = hits[np.concatenate(groups)].mean(), sum(map(len, groups))
        spread = np.sqrt(sum((hits[group] - mean).sum() ** 2 for group in groups) * len(groups) / (len(groups) - 1))
        margin = stats.t.ppf(0.975, len(groups) - 1) * spread / count
        rows.append([name(run), float(mean), max(float(mean - margin), 0.0), min(float(mean + margin), 100.0)])
    note = "95% intervals from standard errors clustered by participant, since one person's drawings are alike."
    return Table("intervals", "Confidence intervals (%)", note, ["method", "top-1", "low", "high"], rows)


def t_tests(evaluation: Evaluation) -> Table:
    groups = list(_participants(evaluation).values())
    rows: list[list[Cell]] = []
    pairs = [(run, ALONE) for run in MAIN]
    pairs += [(("paper", way), ("paper-no-spatial", way)) for way in (INCREMENTAL, JOINT)]
    pairs += [(("context", way), ("paper", way)) for way in (INCREMENTAL, JOINT)]
    for better, worse in pairs if len(groups) > 1 else []:
        change = 100 * (right(evaluation, better) - right(evaluation, worse))
        gains = np.array([change[group].mean() for group in groups])
        figures: list[Cell] = [None] * 4  # equal gains have no variance to test against
        if np.ptp(gains) > 1e-9:
            test = stats.ttest_1samp(gains, 0, alternative="greater")
            figures = [*map(float, (*stats.ttest_1samp(gains, 0).confidence_interval(), test.statistic, test.pvalue))]
        rows.append([name(better), name(worse), len(groups), float(gains.mean()), *figures])
    note = "One-tailed paired t-tests on participants' accuracies: is the method better? The mean gain is in points, "
    note += "with its two-sided 95% interval. No correction is made for the number of tests."
    columns = ["method", "against", "participants", "gain", "low", "high", "t", "p"]
    return Table("t-tests", "Paired t-tests", note, columns, rows, {"t": 2})


def confusions(evaluation: Evaluation) -> Table:
    runs = [("context", INCREMENTAL), ("context", JOINT), ("paper", INCREMENTAL), ALONE]
    labels = [scored.label for scored in evaluation.objects]
    counts = [
        Counter(
            (label, o.guess.label) for label, o in zip(labels, evaluation.outcomes[run], strict=True) if not o.right
        )
        for run in runs
    ]
    commonest = (counts[0] + counts[-1]).most_common(CONFUSIONS)
    rows: list[list[Cell]] = [[*pair, *(count[pair] for count in counts)] for pair, _ in commonest]
    note = "The errors that the network and the default method make most, in objects."
    return Table("confusions", "Commonest confusions", note, ["drawn", "taken for", *map(name, runs)], rows)


def calibration(evaluation: Evaluation) -> Table:
    rows: list[list[Cell]] = []
    for run in [ALONE, ("context", INCREMENTAL), ("context", JOINT)]:
        sure = np.array([outcome.guess.probability for outcome in evaluation.outcomes[run]])
        hits = right(evaluation, run)
        gaps = np.bincount(np.minimum(sure * BINS, BINS - 1).astype(int), sure - hits)
        rows.append([name(run), percent(hits), percent(sure), float(np.abs(gaps).sum() / len(hits))])
    note = f"ECE is the expected calibration error of the first label's probability, in {BINS} equal bins."
    return Table(
        "calibration", "Calibration", note, ["method", "top-1 %", "mean probability %", "ECE"], rows, {"ECE": 3}
    )


def beyond(evaluation: Evaluation) -> Table:
    count, grouping = len(evaluation.objects), evaluation.grouping
    suggested = [outcome.place <= 5 for outcome in evaluation.outcomes["context", EMPTY_PLACE]]
    misled = right(evaluation, ("context", WRONG_NEIGHBOUR))
    rows: list[list[Cell]] = [
        ["incremental with one neighbour's label replaced at random: top-1", count, percent(misled)],
        ["what belongs here, with each object hidden in turn: top-5", count, percent(suggested)],
    ]
    if grouping:
        rows += [
            ["grouping: exactly the right strokes, averaged per scene", grouping.objects, 100 * grouping.exact],
            ["grouping: stroke IoU, averaged per scene", grouping.objects, 100 * grouping.stroke_iou],
            ["grouping: the right strokes and the right label", grouping.objects, 100 * grouping.exact_and_labelled],
        ]
    note = "The default method. Grouping is scored on the scenes of two objects or more."
    if grouping and grouping.left_out:
        note += f" It leaves out {grouping.left_out:,} that the grouping network learned from."
    return Table("further", "Robustness, suggestions and grouping", note, ["measure", "objects", "%"], rows)


def outside(evaluation: Evaluation) -> Table:
    note = "These objects were context for the others, and were not scored."
    return Table(
        "outside", "Labels outside the vocabulary", note, ["label", "objects"], evaluation.outside.most_common()
    )


def _groups(evaluation: Evaluation, key: Callable[[Scene], str]) -> dict[str, list[int]]:
    """The objects' numbers by a property of their scenes. Shorter names sort first, so that 2 comes before 10."""
    groups = defaultdict(list)
    for number, scored in enumerate(evaluation.objects):
        groups[key(scored.scene)].append(number)
    return dict(sorted(groups.items(), key=lambda item: item[0].zfill(20) if item[0].isdecimal() else item[0]))


def _participants(evaluation: Evaluation) -> dict[str, list[int]]:
    return {who: rows for who, rows in _groups(evaluation, lambda scene: scene.participant).items() if who}


def _accuracies(evaluation: Evaluation, runs: Sequence[Run], groups: dict[str, list[int]]) -> list[list[Cell]]:
    hits = [right(evaluation, run) for run in runs]
    return [[group, len(rows), *(percent(hit[rows]) for hit in hits)] for group, rows in groups.items()]


def _scene_types(evaluation: Evaluation, runs: Sequence[Run]) -> tuple[list[str], list[list[Cell]]]:
    groups = _groups(evaluation, lambda scene: scene.scene_type or "(no type)")
    rows = _accuracies(evaluation, runs, {} if list(groups) == ["(no type)"] else groups)
    rows += _accuracies(evaluation, runs, {"All": list(range(len(evaluation.objects)))})
    return ["scene type", "objects", *map(name, runs)], rows
