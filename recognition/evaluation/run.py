"""Score the network, the paper's method and the default method on labelled scenes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from classifier.protocol import Classifier
from ink.errors import InputError
from ink.scene import Scene
from recognition import fitting
from recognition.batch import batches
from recognition.evaluation.experiments import ObjectScore, run_experiments
from recognition.grouping.scoring import GroupingScore, score_grouping
from recognition.recogniser import METHODS, Recogniser
from recognition.scores import Scores
from relations.graph import Graph

Condition = tuple[str, str]
"""A method and one of the settings in `experiments`."""


class ScoredObject(NamedTuple):
    scene: Scene
    number: int

    @property
    def label(self) -> str:
        return self.scene.objects[self.number].label or ""


@dataclass
class Evaluation:
    model: Classifier
    graph: Graph
    categories: Sequence[str]
    """What every object was chosen from."""
    scenes: list[Scene]
    left_out: int
    """How many further scenes were left out, because the model or the graph had learned from them."""
    held_out: str | None
    """What cross-validation held out, a "participant" or a "scene". None if the graph's own weights were used."""
    objects: list[ScoredObject] = field(default_factory=list)
    scores: dict[Condition, list[ObjectScore]] = field(default_factory=lambda: defaultdict(list))
    """One for each of `objects`."""
    out_of_vocabulary: Counter[str] = field(default_factory=Counter)
    """Labels that are not among `categories`. Their objects are context, and are not scored."""
    unlabelled: int = 0
    grouping: GroupingScore | None = None
    not_refitted: str = ""
    """Why the weights could not be refitted to outside scores."""


def unseen(scenes: Iterable[Scene], model: Classifier, graph: Graph) -> tuple[list[Scene], int]:
    """The scenes that neither has learned from, and the number of the others."""
    scenes = list(scenes)
    kept = [s for s in scenes if s.fingerprint not in model.learned_from and s.fingerprint not in graph.learned_from]
    if scenes and not kept:
        raise InputError(f"The model or the graph learned from all {len(scenes):,} of these scenes, so none is left.")
    return kept, len(scenes) - len(kept)


def evaluate(
    scenes: Iterable[Scene],
    model: Classifier,
    graph: Graph,
    *,
    vocabulary: Sequence[str] | None = None,
    cross_validate: bool = False,
    progress: Callable[[int], object] = lambda scenes: None,
) -> Evaluation:
    """With `cross_validate`, each participant is scored with weights and a temperature fitted on the others.

    Outside scores are always cross-validated, if there are enough of them.
    """
    model = model.knowing(vocabulary or ())
    kept, left_out = unseen(scenes, model, graph)
    folds, not_refitted, weighted = None, "", graph
    try:
        folds = fitting.cross_validate(kept, model, graph) if cross_validate or isinstance(model, Scores) else None
    except fitting.TooFewObjects as error:
        if cross_validate or not isinstance(model, Scores):
            raise
        not_refitted, weighted = str(error), model.suited(graph)
    recognisers = {method: Recogniser(model, weighted, method, vocabulary) for method in METHODS}
    default = recognisers["context"]
    known, held_out = set(default.categories), folds.unit if folds else None
    result = Evaluation(model, graph, default.categories, kept, left_out, held_out, not_refitted=not_refitted)
    for batch in batches(kept):
        marked = [scene.without_proposals().objects for scene in batch]
        for scene, arrays in zip(batch, default.to_arrays(marked), strict=True):
            places = [number for number, drawn in enumerate(scene.objects) if not drawn.proposed]
            scored = [number for number, label in enumerate(arrays.labels) if label in known]
            result.out_of_vocabulary.update(
                label for label in arrays.labels if label is not None and label not in known
            )
            result.unlabelled += len(arrays.targets)
            result.objects += [ScoredObject(scene, places[number]) for number in scored]
            for method, given in recognisers.items() if scored else ():
                recogniser = folds.fits[scene].applied_to(given) if folds else given
                for setting, scores in run_experiments(recogniser, arrays, scored, scene.fingerprint).items():
                    result.scores[method, setting] += scores
            progress(1)
    if not result.objects:
        found = (
            f" Its labels include {', '.join(list(result.out_of_vocabulary)[:5])}." if result.out_of_vocabulary else ""
        )
        found += " The full model ranks any label that you list in the vocabulary." * bool(found)
        raise InputError(f"There is nothing to score: no object has a label from the vocabulary.{found}")
    # Scenes of one object are too easy a test of grouping, and outside scores do not cover the groups that it finds.
    several = [scene for scene in kept if len(scene.without_proposals().objects) > 1]
    if several and not isinstance(model, Scores):
        result.grouping = score_grouping(several, default)
    return result
