"""Another classifier's probabilities, from a table or a function, in place of the model's."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from classifier.protocol import Classifier
from ink.errors import InputError
from ink.names import list_unknown, normalise
from ink.scene import Scene, SceneObject, Stroke
from ink.vocabulary import resolve_vocabulary
from recognition.grouping import group_scene
from recognition.score_table import Row, read_table
from relations.graph import SHIPPED, Graph
from relations.scene_arrays import Floats, softmax

ScoreFunction = Callable[[list[Stroke]], Mapping[str, float]]
ScoreSource = str | Path | ScoreFunction
Vocabulary = str | Path | Sequence[str]

ZERO, LEAST = 1e-6, 1e-30  # what a zero counts as, and the least that any probability does
TIMID, SURE = 0.6, 0.8  # mean probabilities of the first label: scores under the one are trusted as if at the other


class Scores:
    """A `Classifier` that knows the objects it was made for. Any other object has equal probabilities."""

    learned_from = frozenset[str]()

    def __init__(
        self, name: str, rows: Mapping[SceneObject, Row], listed: Iterable[str], unlisted: Iterable[str]
    ) -> None:
        self.name, self.categories = name, tuple(sorted({*listed, *unlisted}))
        self.unlisted = sorted(set(self.categories) - set(listed))
        """Categories that only ever get a share of what is left."""
        self.vocabulary: list[str] | None = None
        self._objects = list(rows)  # keeps the strokes alive, so that their identities stay theirs
        self._numbers = {_identity(drawn.strokes): number for number, drawn in enumerate(rows)}
        self._logits = np.zeros((len(rows) + 1, len(self.categories)), np.float32)
        for number, row in enumerate(rows.values()):
            self._logits[number] = _log_probabilities(
                np.array([row.probabilities.get(c, 0.0) for c in self.categories])
            )
        self.digest = hashlib.sha256(repr(self.categories).encode() + self._logits.tobytes()).hexdigest()

    @property
    def fast(self) -> "Scores":
        return self

    def knowing(self, names: Iterable[str]) -> "Scores":
        return self

    def logits(self, drawings: Sequence[Sequence[Stroke]]) -> NDArray[np.float32]:
        return self._logits[[self._numbers.get(_identity(drawing), -1) for drawing in drawings]]

    def suited(self, graph: Graph) -> Graph:
        """The shipped graph with more weight on timid scores, which context would overrule. Any other is left as it is.

        Bold scores are not softened: without labels, nothing tells an over-confident classifier from a good one.
        """

        def confidence(scale: float) -> float:
            return float(softmax(scale * self._logits[:-1]).max(1).mean())

        if not self._objects or confidence(1) >= TIMID or graph.weights != Graph.load(SHIPPED).weights:
            return graph
        scale = next((s for s in (2 ** np.arange(0, 8, 0.25)).tolist() if confidence(s) >= SURE), 256)
        trust = graph.weights["network"] + max(graph.weights["sureness"], 0)
        sharper = {"network": scale * trust, "sureness": 0, "temperature": graph.temperature / scale}
        return replace(graph, weights={**graph.weights, **sharper})

    def remarks(self, graph: Graph) -> list[str]:
        """What someone should know about how their categories were taken."""
        found, known = [], set(graph.categories).union(*graph.places.values())
        if self.unlisted:
            found.append(
                f"The scores list only some guesses, and never name {len(self.unlisted):,} of the categories, such as "
                f'"{self.unlisted[0]}". Those get a share of the probability that is left.'
            )
        if unknown := [name for name in self.vocabulary or self.categories if name not in known]:
            found.append(
                f"The graph lacks these categories, so context says little of them: {list_unknown(unknown, known)}"
            )
        return found


def scores_to_rank(
    source: ScoreSource, scenes: Iterable[Scene], grouper: Classifier, vocabulary: Vocabulary = "all"
) -> tuple[list[Scene], Scores]:
    """The scenes, with loose strokes grouped as they are without outside scores. Unlabelled objects need scores."""
    grouped = [group_scene(scene, grouper.fast) if scene.loose else scene for scene in scenes]
    return grouped, _scores(source, grouped, vocabulary, needed=lambda drawn, categories: drawn.label is None)


def scores_to_evaluate(
    source: ScoreSource, scenes: Sequence[Scene], graph: Graph, vocabulary: Vocabulary = "all"
) -> Scores:
    """Only the objects that will be scored need scores."""
    kept = [scene for scene in scenes if scene.fingerprint not in graph.learned_from]
    if scenes and not kept:
        raise InputError(f"The graph learned from all {len(scenes):,} of these scenes, so none is left.")
    return _scores(source, kept, vocabulary, needed=lambda drawn, categories: drawn.label in categories)


def _scores(
    source: ScoreSource,
    scenes: Sequence[Scene],
    vocabulary: Vocabulary,
    needed: Callable[[SceneObject, set[str]], bool],
) -> Scores:
    wanted = resolve_vocabulary(vocabulary, None, allow_files=True)
    table: dict[tuple[str, int], Row] = {}
    if callable(source):
        name, wide = getattr(source, "__name__", type(source).__name__), False
        rows = {o: _call(source, scene, n) for scene in scenes for n, o in enumerate(scene.objects)}
    elif isinstance(source, str | Path):
        name, (table, wide) = Path(source).name, read_table(Path(source).expanduser())
        rows = _match(table, scenes)
    else:
        raise InputError(f"scores: must be a function or the path of a CSV file, not a {type(source).__name__}")
    given = list((table or rows).values())
    for row in given:
        row.check()
    listed = {category for row in given for category in row.probabilities}
    # A label that is never among the first few guesses is still the classifier's error, and must be scored.
    partial = any(
        len(row.probabilities) < len(listed) or (not wide and sum(row.probabilities.values()) < 0.98) for row in given
    )
    labels = [drawn.label for scene in scenes for drawn in scene.objects if drawn.label]
    scores = Scores(name, rows, listed, (wanted or labels) if partial else ())
    scores.vocabulary = resolve_vocabulary(vocabulary, scores.categories, allow_files=True) if given else wanted
    categories = set(scores.categories).intersection(scores.vocabulary or scores.categories)
    for scene in scenes:
        for number, drawn in enumerate(scene.objects):
            if drawn not in rows and needed(drawn, categories):
                hint = _hint(table, scenes, scene, number)
                raise InputError(f'{source}: no row for object {number} of scene "{scene.scene_id}".{hint}')
    return scores


def _call(function: ScoreFunction, scene: Scene, number: int) -> Row:
    row = Row(f'scores for object {number} of scene "{scene.scene_id}"')
    given = function([stroke.copy() for stroke in scene.objects[number].strokes])
    try:
        pairs = [(normalise(category), float(probability)) for category, probability in dict(given).items()]
    except (TypeError, ValueError):
        cause = "the function must return {category: probability}, such as dict(zip(names, probabilities))"
        raise InputError(f"{row.location}: {cause}") from None
    for category, probability in pairs:
        row.add(category, probability, row.location)
    return row


def _match(table: Mapping[tuple[str, int], Row], scenes: Sequence[Scene]) -> dict[SceneObject, Row]:
    """Rows of other scenes are passed over, so that one table serves every split."""
    by_id: dict[str, tuple[Scene, list[tuple[int, ...]]]] = {}
    for scene in scenes:
        if by_id.setdefault(scene.scene_id, (scene, scene.stroke_numbers()))[0] is not scene:
            raise InputError(f'Two scenes are called "{scene.scene_id}", so a table cannot tell them apart')
    rows = {}
    for (scene_id, number), row in table.items():
        if scene_id not in by_id:
            continue
        scene, strokes = by_id[scene_id]
        where = f'{row.location}: object {number} of scene "{scene_id}"'
        if number < len(scene.objects):
            stated = row.strokes.split()
            if stated and all(map(str.isdecimal, stated)) and tuple(map(int, stated)) != strokes[number]:
                actual = " ".join(map(str, strokes[number]))
                cause = _from_one(table) or " The table was made for other scenes, or with another grouping."
                raise InputError(f"{where} has the strokes {actual}, not {row.strokes}.{cause}")
            rows[scene.objects[number]] = row
        elif not scene.loose:  # or else it is a group of loose strokes, which is not scored
            raise InputError(f"{where} does not exist; the scene has {len(scene.objects)}.{_from_one(table)}")
    return rows


def _from_one(table: Mapping[tuple[str, int], Row]) -> str:
    return " The table seems to count objects from 1. Count them from 0." * all(number for _, number in table)


def _hint(table: Mapping[tuple[str, int], Row], scenes: Sequence[Scene], scene: Scene, number: int) -> str:
    ids = dict.fromkeys(scene_id for scene_id, _ in table)
    known = {other.scene_id for other in scenes}
    if scene.scene_id not in ids and (strange := [scene_id for scene_id in ids if scene_id not in known]):
        return f' The table names other scenes, such as "{strange[0]}". A spreadsheet may have changed their ids.'
    if scene.objects[number].proposed:
        return " That object is a group of loose strokes. `sketchweb classify` without --scores lists each group."
    return " `sketchweb classify --relabel` lists every object." + _from_one(table)


def _log_probabilities(given: Floats) -> Floats:
    """Zeros and unlisted categories share what is left, and always rank below the listed ones."""
    empty = given == 0
    share = max((1 - given.sum()) / max(empty.sum(), 1), ZERO)
    return np.log(np.maximum(np.where(empty, min(share, given[~empty].min() / 2), given), LEAST))


def _identity(strokes: Sequence[Stroke]) -> tuple[int, ...]:
    """Two objects with the same ink may have different rows."""
    return tuple(map(id, strokes))
