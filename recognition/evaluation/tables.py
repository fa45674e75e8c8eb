"""An evaluation's numbers, as tables. The terminal, the report's page and its CSV files all show these."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from ink.scene import Scene
from recognition.evaluation.experiments import (
    INCREMENTAL,
    JOINT,
    NETWORK,
    RANDOM_ORDER,
    SUGGESTION,
    TOP,
    WRONG_NEIGHBOUR,
)
from recognition.evaluation.run import Condition, Evaluation

NETWORK_ALONE: Condition = ("cnn", NETWORK)
NAMES = {
    "context": "default",
    "paper": "paper",
    "paper-no-spatial": "paper without spatial",
    "paper-product": "paper product",
}
COMPARED = ("paper", "paper-product", "context")
IN_TABLE_1 = [(method, setting) for method in COMPARED for setting in (INCREMENTAL, RANDOM_ORDER, JOINT)]
MAIN = [condition for condition in IN_TABLE_1 if condition[1] != RANDOM_ORDER]
BINS = 10
CONFUSIONS = 15

Cell = str | int | float | None
Values = NDArray[np.float64]


class ReportTable(NamedTuple):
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

    def only(self, columns: Sequence[str]) -> "ReportTable":
        return self._replace(columns=columns, rows=list(zip(*map(self.column, columns), strict=True)))

    def column(self, name: str) -> list[Cell]:
        return [row[self.columns.index(name)] for row in self.rows]


def name(condition: Condition) -> str:
    return NETWORK if condition == NETWORK_ALONE else f"{NAMES[condition[0]]}: {condition[1]}"


def correct(evaluation: Evaluation, condition: Condition) -> Values:
    return np.array([score.correct for score in evaluation.scores[condition]])


def percent(values: Values | NDArray[np.bool_] | Sequence[bool]) -> float | None:
    return 100 * float(np.mean(values)) if len(values) else None


def by_scene_type(evaluation: Evaluation) -> ReportTable:
    note = "The paper's Table 1. Incremental: each object is given the true labels of those before it, in drawing "
    note += "order or in 10 random orders. Co-classification: no label is given. Paper product is the paper's "
    note += "method with Eq. 5 as a product and a fitted temperature."
    return ReportTable("table-1", "Top-1 accuracy (%)", note, *_scene_types(evaluation, [NETWORK_ALONE, *IN_TABLE_1]))


def without_spatial(evaluation: Evaluation) -> ReportTable:
    conditions = [(method, setting) for setting in (INCREMENTAL, JOINT) for method in ("paper", "paper-no-spatial")]
    note = "The paper's Table 2: its method with ρ set to 1 in Eq. 3."
    return ReportTable(
        "table-2", "Top-1 accuracy (%) without the spatial term", note, *_scene_types(evaluation, conditions)
    )


def by_participant(evaluation: Evaluation) -> ReportTable:
    conditions = [NETWORK_ALONE, *MAIN]
    rows = _accuracies(evaluation, conditions, _participants(evaluation))
    columns = ["participant", "objects", *map(name, conditions)]
    return ReportTable("participants", "Top-1 accuracy (%) by participant", "The paper's Figure 5.", columns, rows)


def top_k(evaluation: Evaluation) -> ReportTable:
    conditions = [NETWORK_ALONE, *((method, INCREMENTAL) for method in COMPARED), ("context", JOINT)]
    ranks = [np.array([score.rank for score in evaluation.scores[condition]]) for condition in conditions]
    rows = [[k, *(percent(rank <= k) for rank in ranks)] for k in range(1, TOP + 1)]
    note = "The paper's Figure 6: how often the true label is among the first k."
    return ReportTable("top-k", "Top-1 to top-10 accuracy (%)", note, ["k", *map(name, conditions)], rows)


def corrections(evaluation: Evaluation) -> ReportTable:
    before = correct(evaluation, NETWORK_ALONE) == 1
    rows: list[list[Cell]] = []
    for condition in MAIN:
        after = correct(evaluation, condition) == 1
        gained, lost = after[~before], ~after[before]
        rows.append([name(condition), int(gained.sum()), percent(gained), int(lost.sum()), percent(lost)])
    note = "Mended is a share of the network's errors, and introduced a share of its right answers."
    columns = ["method", "mended", "mended %", "introduced", "introduced %"]
    return ReportTable("mended", "Errors mended and introduced", note, columns, rows)


def intervals(evaluation: Evaluation) -> ReportTable:
    groups = list(_participants(evaluation).values())
    rows: list[list[Cell]] = []
    for condition in [NETWORK_ALONE, *IN_TABLE_1] if len(groups) > 1 else []:
        hits = 100 * correct(evaluation, condition)
        mean, count = hits[np.concatenate(groups)].mean(), sum(map(len, groups))
        spread = np.sqrt(sum((hits[group] - mean).sum() ** 2 for group in groups) * len(groups) / (len(groups) - 1))
        margin = stats.t.ppf(0.975, len(groups) - 1) * spread / count
        rows.append([name(condition), float(mean), max(float(mean - margin), 0.0), min(float(mean + margin), 100.0)])
    note = "95% intervals from standard errors clustered by participant, since one person's drawings are alike."
    return ReportTable("intervals", "Confidence intervals (%)", note, ["method", "top-1", "low", "high"], rows)


def t_tests(evaluation: Evaluation) -> ReportTable:
    groups = list(_participants(evaluation).values())
    rows: list[list[Cell]] = []
    pairs = [(condition, NETWORK_ALONE) for condition in MAIN]
    pairs += [(("paper", setting), ("paper-no-spatial", setting)) for setting in (INCREMENTAL, JOINT)]
    pairs += [(("context", setting), (other, setting)) for other in COMPARED[:2] for setting in (INCREMENTAL, JOINT)]
    for better, worse in pairs if len(groups) > 1 else []:
        change = 100 * (correct(evaluation, better) - correct(evaluation, worse))
        gains = np.array([change[group].mean() for group in groups])
        figures: list[Cell] = [None] * 4  # equal gains have no variance to test against
        if np.ptp(gains) > 1e-9:
            test = stats.ttest_1samp(gains, 0, alternative="greater")
            figures = [*map(float, (*stats.ttest_1samp(gains, 0).confidence_interval(), test.statistic, test.pvalue))]
        rows.append([name(better), name(worse), len(groups), float(gains.mean()), *figures])
    note = "One-tailed paired t-tests on participants' accuracies: is the method better? The mean gain is in points, "
    note += "with its two-sided 95% interval. No correction is made for the number of tests."
    columns = ["method", "against", "participants", "gain", "low", "high", "t", "p"]
    return ReportTable("t-tests", "Paired t-tests", note, columns, rows, {"t": 2})


def confusions(evaluation: Evaluation) -> ReportTable:
    conditions = [("context", INCREMENTAL), ("context", JOINT), ("paper", INCREMENTAL), NETWORK_ALONE]
    labels = [scored.label for scored in evaluation.objects]
    counts = [
        Counter(
            (label, o.guess.label)
            for label, o in zip(labels, evaluation.scores[condition], strict=True)
            if not o.correct
        )
        for condition in conditions
    ]
    commonest = (counts[0] + counts[-1]).most_common(CONFUSIONS)
    rows: list[list[Cell]] = [[*pair, *(count[pair] for count in counts)] for pair, _ in commonest]
    note = "The errors that the network and the default method make most, in objects."
    return ReportTable("confusions", "Commonest confusions", note, ["drawn", "taken for", *map(name, conditions)], rows)


def calibration(evaluation: Evaluation) -> ReportTable:
    rows: list[list[Cell]] = []
    for condition in [NETWORK_ALONE, ("context", INCREMENTAL), ("context", JOINT)]:
        confidence = np.array([score.guess.probability for score in evaluation.scores[condition]])
        hits = correct(evaluation, condition)
        gaps = np.bincount(np.minimum(confidence * BINS, BINS - 1).astype(int), confidence - hits)
        rows.append([name(condition), percent(hits), percent(confidence), float(np.abs(gaps).sum() / len(hits))])
    note = f"ECE is the expected calibration error of the first label's probability, in {BINS} equal bins."
    return ReportTable(
        "calibration", "Calibration", note, ["method", "top-1 %", "mean probability %", "ECE"], rows, {"ECE": 3}
    )


def further_measures(evaluation: Evaluation) -> ReportTable:
    count, grouping = len(evaluation.objects), evaluation.grouping
    suggested = [score.rank <= 5 for score in evaluation.scores["context", SUGGESTION]]
    wrong_neighbour = correct(evaluation, ("context", WRONG_NEIGHBOUR))
    rows: list[list[Cell]] = [
        ["incremental with one neighbour's label replaced at random: top-1", count, percent(wrong_neighbour)],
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
    return ReportTable("further", "Robustness, suggestions and grouping", note, ["measure", "objects", "%"], rows)


def out_of_vocabulary(evaluation: Evaluation) -> ReportTable:
    note = "These objects were context for the others, and were not scored."
    return ReportTable(
        "outside",
        "Labels outside the vocabulary",
        note,
        ["label", "objects"],
        evaluation.out_of_vocabulary.most_common(),
    )


def _groups(evaluation: Evaluation, key: Callable[[Scene], str]) -> dict[str, list[int]]:
    """The objects' numbers by a property of their scenes. Shorter names sort first, so that 2 comes before 10."""
    groups = defaultdict(list)
    for number, scored in enumerate(evaluation.objects):
        groups[key(scored.scene)].append(number)
    return dict(sorted(groups.items(), key=lambda item: item[0].zfill(20) if item[0].isdecimal() else item[0]))


def _participants(evaluation: Evaluation) -> dict[str, list[int]]:
    return {who: rows for who, rows in _groups(evaluation, lambda scene: scene.participant).items() if who}


def _accuracies(
    evaluation: Evaluation, conditions: Sequence[Condition], groups: dict[str, list[int]]
) -> list[list[Cell]]:
    hits = [correct(evaluation, condition) for condition in conditions]
    return [[group, len(rows), *(percent(hit[rows]) for hit in hits)] for group, rows in groups.items()]


def _scene_types(evaluation: Evaluation, conditions: Sequence[Condition]) -> tuple[list[str], list[list[Cell]]]:
    groups = _groups(evaluation, lambda scene: scene.scene_type or "(no type)")
    rows = _accuracies(evaluation, conditions, {} if list(groups) == ["(no type)"] else groups)
    rows += _accuracies(evaluation, conditions, {"All": list(range(len(evaluation.objects)))})
    return ["scene type", "objects", *map(name, conditions)], rows
