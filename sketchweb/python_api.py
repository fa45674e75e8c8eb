"""The Python API: recognition in this process, with no server and no Django."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

import classifier.model
import relations.graph
from classifier.model import Model
from classifier.protocol import Classifier
from ink.errors import InputError
from ink.formats.json_file import scene_from_dict
from ink.formats.scene_json import scene_to_dict
from ink.formats.svg import scene_to_svg
from ink.names import list_unknown, misspelt
from ink.reading import read_scenes
from ink.scene import Scene
from ink.vocabulary import resolve_vocabulary
from recognition.batch import rank_scenes
from recognition.recogniser import Ranking, Recogniser
from recognition.scores import ScoreSource, scores_to_evaluate, scores_to_rank
from relations.graph import Graph

if TYPE_CHECKING:
    from recognition.evaluation.run import Evaluation

MAX_PICTURES = 12

SceneLike = Scene | Mapping[str, Any]
Source = str | Path | SceneLike | Iterable[SceneLike]


@dataclass(frozen=True, repr=False)
class Result:
    """One classified scene. A notebook shows it as a picture with its labels."""

    scene: Scene
    """The scene, with its loose strokes grouped into objects."""
    rankings: list[Ranking | None]
    """One for each object; None where the object came with a label."""

    @property
    def labels(self) -> list[str | None]:
        """Each object's best label, or the one it came with."""
        pairs = zip(self.scene.objects, self.rankings, strict=True)
        return [ranking.guesses[0].label if ranking else drawn.label for drawn, ranking in pairs]

    def _with_guesses(self) -> Scene:
        pairs = zip(self.scene.objects, self.labels, strict=True)
        objects = (drawn if drawn.label else replace(drawn, guess=label) for drawn, label in pairs)
        return replace(self.scene, objects=tuple(objects))

    def to_dict(self) -> dict[str, Any]:
        """The scene format, with `labels` filled in. The model's are marked `guessed`, so they are not read back."""
        record = scene_to_dict(self._with_guesses())
        for drawn in record["objects"]:
            if "guess" in drawn:
                drawn.update(label=drawn.pop("guess"), guessed=True)
        return record

    def to_svg(self) -> str:
        captions = [
            f"{label} {ranking.guesses[0].probability:.0%}" if ranking else label or ""
            for label, ranking in zip(self.labels, self.rankings, strict=True)
        ]
        return scene_to_svg(self._with_guesses(), captions)

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        return f"Result({self.scene.scene_id!r}, {self.labels})"


class Results(list[Result]):
    """A result for each scene. A notebook draws the first few."""

    def rows(self) -> list[dict[str, Any]]:
        """A row for each guess, as `sketchweb classify` writes them; `pandas.DataFrame` takes this list."""
        return [
            {"scene_id": result.scene.scene_id, "object": index, "strokes": strokes, "rank": rank, **guess._asdict()}
            for result in self
            for index, (strokes, ranking) in enumerate(zip(result.scene.stroke_numbers(), result.rankings, strict=True))
            for rank, guess in enumerate(ranking.guesses if ranking else (), 1)
        ]

    def _repr_html_(self) -> str:
        figures = "".join(
            f"<figure>{result.to_svg()}<figcaption>{escape(result.scene.scene_id)}</figcaption></figure>"
            for result in self[:MAX_PICTURES]
        )
        return figures + f"<p>and {len(self) - MAX_PICTURES:,} more</p>" * (len(self) > MAX_PICTURES)


@dataclass(frozen=True, repr=False)
class Report:
    """An evaluation. It prints as `sketchweb evaluate` does."""

    _evaluation: "Evaluation"

    @property
    def accuracy(self) -> dict[str, float | None]:
        """Top-1 in percent, by the names of the tables' columns, such as "network" and "default: incremental"."""
        from recognition.evaluation.tables import correct, name, percent

        return {name(condition): percent(correct(self._evaluation, condition)) for condition in self._evaluation.scores}

    def save(self, folder: str | Path) -> None:
        """Writes `index.html` and the CSV files."""
        from recognition.evaluation.report import write_report

        write_report(self._evaluation, Path(folder).expanduser())

    def __repr__(self) -> str:
        from recognition.evaluation.summary import as_text

        return as_text(self._evaluation)


def read(source: Source) -> list[Scene]:
    """The scenes in a file or folder of any supported format, or in one or more dictionaries in the scene format."""
    return list(_scenes(source))


def classify(
    source: Source,
    *,
    method: str = "context",
    vocabulary: str | Path | Sequence[str] = "all",
    top: int = 5,
    relabel: bool = False,
    model: str | Path | None = None,
    graph: str | Path | None = None,
    scores: ScoreSource | None = None,
) -> Results:
    """Ranks the unlabelled objects of each scene in `source`, which is anything that `read` takes.

    Labelled objects are context for the others, unless `relabel` sets their labels aside. `vocabulary` is "all",
    "paper", a file of categories or a list of them. `model` is "fast", "full" or a file, and `graph` a file.
    `scores` is another classifier: a function from one object's strokes to `{category: probability}`, or a CSV file.
    """
    if top < 1:
        raise InputError(f"top: must be at least 1, not {top}")
    network, counted = _model(model), _graph(graph)
    scenes: Iterable[Scene] = (scene.without_labels() if relabel else scene for scene in _scenes(source))
    if scores is None:
        recogniser = Recogniser(network, counted, method, _names(vocabulary, network))
    else:
        scenes, outside = scores_to_rank(scores, scenes, network, vocabulary)
        recogniser = Recogniser(outside, outside.suited(counted), method, outside.vocabulary)
    return Results(Result(scene, rankings) for scene, rankings in rank_scenes(scenes, recogniser, top))


def evaluate(
    source: Source,
    *,
    vocabulary: str | Path | Sequence[str] = "all",
    cross_validate: bool = False,
    model: str | Path | None = None,
    graph: str | Path | None = None,
    scores: ScoreSource | None = None,
) -> Report:
    """Scores a classifier on labelled scenes, alone and with context. The options are those of `classify`.

    With `cross_validate`, and with `scores` if there are enough objects, the weights are refitted and cross-validated.
    """
    from recognition.evaluation import run

    if scores is not None and model is not None:
        raise InputError("Give scores or a model, not both: the scores take the model's place")
    scenes, counted = read(source), _graph(graph)
    outside = None if scores is None else scores_to_evaluate(scores, scenes, counted, vocabulary)
    network: Classifier
    if outside:
        network, names = outside, outside.vocabulary
    else:
        network = ours = _model(model)
        names = _names(vocabulary, ours)
    return Report(run.evaluate(scenes, network, counted, vocabulary=names, cross_validate=cross_validate))


def _model(choice: str | Path | None) -> Model:
    chosen = classifier.model.chosen_model(choice)
    if isinstance(chosen, str):
        return _load(Model, chosen, 0)
    return _load(Model, chosen.resolve(), chosen.stat().st_mtime_ns)


def _names(vocabulary: str | Path | Sequence[str], model: Model) -> list[str] | None:
    names = resolve_vocabulary(vocabulary, model.accepted_names, allow_files=True)
    by_name = model.knowing(names or ()).by_name
    if slips := misspelt(by_name, model.categories):
        warnings.warn(f"Known by name alone: {list_unknown(slips, model.categories)}", stacklevel=3)
    model.prepare()
    return names


def _graph(path: str | Path | None) -> Graph:
    file = Path(path or relations.graph.SHIPPED).resolve()
    return _load(Graph, file, file.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _load(kind: Any, path: str | Path, changed: int) -> Any:
    """`changed` is in the cache's key, so that a file that was trained again is loaded again."""
    return kind.load(path)


def _scenes(source: Source) -> Iterator[Scene]:
    if isinstance(source, str | Path):
        yield from read_scenes(Path(source).expanduser())
        return
    for number, record in enumerate([source] if isinstance(source, Scene | Mapping) else source, 1):
        plain = scene_to_dict(record) if isinstance(record, Scene) else msgspec.to_builtins(record, enc_hook=_plain)
        try:
            scene = scene_from_dict(plain)
        except InputError as error:
            raise InputError(f"scene {number}, {error}") from None
        yield replace(scene, scene_id=scene.scene_id or str(number))


def _plain(value: Any) -> Any:
    """NumPy's arrays and numbers as Python's. Anything else can only be in a field that is not read."""
    return value.tolist() if hasattr(value, "tolist") else None
