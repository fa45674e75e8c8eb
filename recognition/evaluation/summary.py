"""An evaluation in words: what was scored with what, what was left out, and the main tables as plain text."""

import textwrap
from collections import Counter

from recognition.evaluation import tables
from recognition.evaluation.experiments import INCREMENTAL, JOINT
from recognition.evaluation.run import Evaluation
from recognition.scores import Scores
from relations.context import TERMS
from relations.graph import RELATIONSHIPS
from relations.paper import FLOOR, counted_pairs

VISUAL_GENOME_IMAGES = 108_077
NAMED = 8


def notes(evaluation: Evaluation) -> list[str]:
    model, graph, scenes = evaluation.model, evaluation.graph, evaluation.scenes
    participants = {scene.participant for scene in scenes} - {""}
    by = f" by {_counted(len(participants), 'participant')}" * bool(participants)
    found = [
        f"Scored {_counted(len(evaluation.objects), 'object')} in {_counted(len(scenes), 'scene')}{by}, choosing "
        f"among {len(evaluation.categories):,} categories. The scene type was not given to any method.",
        f"Network: {model.name} ({model.digest[:8]}). Graph: {graph.name} ({graph.digest[:8]}), "
        f"from {graph.summary()}.",
        *(_outside_scores(evaluation, model) if isinstance(model, Scores) else ()),
        _replication(evaluation),
        _variant(evaluation),
        _shown(evaluation),
    ]
    if evaluation.left_out:
        learner = "the graph" if isinstance(model, Scores) else "the model or the graph"
        found.append(f"Left out {_counted(evaluation.left_out, 'scene')} that {learner} learned from.")
    if evaluation.held_out:
        found.append(
            "The default method's weights and the temperature are refitted and cross-validated: no "
            f"{evaluation.held_out} was scored with values fitted on that {evaluation.held_out}."
            + " Too few participants are named to hold them out, which flatters a little."
            * (evaluation.held_out == "scene")
        )
    elif evaluation.not_refitted:
        found.append(f"The weights are not refitted, so context may help less than it could. {evaluation.not_refitted}")
    elif fitted := sum(scene.fingerprint in graph.fitted_on for scene in scenes):
        found.append(
            f"The default method's {len(TERMS)} weights were fitted on {fitted:,} of these scenes, which "
            "flatters it a little. `sketchweb evaluate --cross-validate` removes that."
        )
    if evaluation.out_of_vocabulary:
        found.append(_out_of_vocabulary(evaluation))
    if evaluation.unlabelled:
        found.append(f"Not scored: {_counted(evaluation.unlabelled, 'object')} with no label.")
    if loose := sum(len(scene.without_proposals().loose) for scene in scenes):
        found.append(f"Not scored: {_counted(loose, 'stroke')} outside any object that a person marked.")
    return found


def as_text(evaluation: Evaluation) -> str:
    whole = tables.by_scene_type(evaluation)  # too wide for a terminal
    paper = [column for column in whole.columns if column.startswith("paper")]
    shown = (
        whole.only([column for column in whole.columns if column not in paper]),
        whole.only([whole.columns[0], *paper])._replace(title=f"{whole.title} of the paper's method"),
        tables.calibration(evaluation),
        tables.further_measures(evaluation),
    )
    words = "\n".join(textwrap.fill(note, 110, subsequent_indent="  ") for note in notes(evaluation))
    return "\n\n".join([*map(_table, shown), words])


def _table(table: tables.ReportTable) -> str:
    """Names such as "paper: incremental" take two lines, to keep the table narrow."""
    above, _, below = zip(*(column.rpartition(": ") for column in table.columns), strict=True)
    rows = [*([above] if any(above) else []), below, *table.cells()]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows)
    return "\n".join([table.title, *lines])


def _replication(evaluation: Evaluation) -> str:
    counts = counted_pairs(evaluation.graph)
    edges = ((counts.together >= FLOOR) & (counts.pairs[:, 0] <= counts.pairs[:, 1])).sum()
    source = f"annotated relationships in {counts.pictures:,} Visual Genome images"
    if RELATIONSHIPS not in evaluation.graph.sources:
        source = f"pairs that share one of {counts.pictures:,} pictures, since the graph has no annotated relationships"
    return (
        f"This is no replication of Zhang et al. (2018), who used their own GoogLeNet and all "
        f"{VISUAL_GENOME_IMAGES:,} Visual Genome images. Here their method uses the network above and {source}; "
        f"{edges:,} pairs reach the floor of {FLOOR} images."
    )


def _variant(evaluation: Evaluation) -> str:
    value = "fitted" if evaluation.held_out or "temperature" in evaluation.graph.weights else "default"
    return (
        '"Paper" is their equations as printed. It suffers where the network\'s low probabilities are near λ, and Eq. '
        '5\'s sum relabels sure objects to suit their neighbours. "Paper product" is not theirs: it makes that sum a '
        f"product, and divides the network's logits by a {value} temperature."
    )


def _outside_scores(evaluation: Evaluation, scores: Scores) -> list[str]:
    alone, incremental, joint = (
        100 * tables.correct(evaluation, condition).mean()
        for condition in (tables.NETWORK_ALONE, ("context", INCREMENTAL), ("context", JOINT))
    )
    return [
        f'"Network" stands for these scores. Alone they name {alone:.1f}% rightly. With context they name '
        f"{incremental:.1f}% ({incremental - alone:+.1f}) given the earlier objects' labels, and {joint:.1f}% "
        f"({joint - alone:+.1f}) given none. Nothing checks whether their classifier learned from these scenes.",
        *scores.remarks(evaluation.graph),
    ]


def _shown(evaluation: Evaluation) -> str:
    counts, total = Counter(scene.labels_shown for scene in evaluation.scenes), len(evaluation.scenes)
    if counts[None] == total:
        return "The scenes do not record whether live labels were shown while they were drawn."
    unknown = f" For {_counted(counts[None], 'scene')} it is not recorded." * bool(counts[None])
    if not counts[True]:
        return f"Live labels were not shown while these scenes were drawn.{unknown}"
    return (
        f"Live labels were shown in {counts[True]:,} of the {_counted(total, 'scene')}. They sway what people draw "
        f"and pick, which raises accuracy.{unknown}"
    )


def _out_of_vocabulary(evaluation: Evaluation) -> str:
    labels = evaluation.out_of_vocabulary
    listed = ", ".join(f"{label} ({count:,})" for label, count in labels.most_common(NAMED))
    more = f" and {len(labels) - NAMED:,} more" * (len(labels) > NAMED)
    hits = tables.correct(evaluation, ("context", INCREMENTAL))
    return (
        f"Not scored: {_counted(labels.total(), 'object')} with a label outside the vocabulary or unknown to the "
        f"model: {listed}{more}. Counted as errors, they would leave the default incremental method at "
        f"{100 * hits.sum() / (len(hits) + labels.total()):.1f}%."
    )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
