"""Reads labelled drawings for training."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from classifier.augment import Lines, split_lines
from classifier.raster import simplify
from ink.errors import InputError
from ink.reading import read_scenes
from ink.scene import Scene, Stroke

MAX_FINGERPRINTS = 20_000  # of lone drawings; Quick Draw's millions would take more space than the weights


class Example(NamedTuple):
    """A simplified drawing as one array, so that millions fit in memory."""

    label: str
    points: NDArray[np.float32]
    lengths: tuple[int, ...]

    @classmethod
    def of(cls, label: str, strokes: Sequence[Stroke]) -> Self:
        lines = simplify(strokes)
        return cls(label, np.concatenate(lines), tuple(map(len, lines)))

    @property
    def lines(self) -> Lines:
        return split_lines(self.points, self.lengths)


@dataclass
class Examples:
    lone: list[Example] = field(default_factory=list)
    """Drawn on their own, as in Quick Draw."""
    in_scenes: list[Example] = field(default_factory=list)
    fingerprints: set[str] = field(default_factory=set)
    left_out: Counter[str] = field(default_factory=Counter)

    @property
    def labels(self) -> set[str]:
        return {example.label for example in (*self.lone, *self.in_scenes)}

    def leave_out_rare(self, fewest: int, known: Collection[str]) -> None:
        """Drop the labels that are not `known` and have under `fewest` examples."""
        counts = Counter(example.label for example in (*self.lone, *self.in_scenes))
        rare = {label: count for label, count in counts.items() if count < fewest and label not in known}
        self.left_out.update(rare)
        self.lone = [example for example in self.lone if example.label not in rare]
        self.in_scenes = [example for example in self.in_scenes if example.label not in rare]
        if not self.lone and not self.in_scenes:
            raise InputError(f"No label has {fewest} examples.")


def read_examples(paths: Iterable[Path], limit: int | None = None, categories: Iterable[str] | None = None) -> Examples:
    """Labelled objects, from the first `limit` records of each Quick Draw file and from all of any other file."""
    examples, allowed = Examples(), None if categories is None else set(categories)
    lone_fingerprints = []
    files = [file for path in paths for file in _files(path)]
    for file in tqdm(files, desc="Reading", unit=" files", delay=2):
        for scene in islice(read_scenes(file), limit if ".ndjson" in file.suffixes else None):
            labelled = [(drawn.label, drawn.strokes) for drawn in scene.objects if drawn.label]
            examples.left_out.update(label for label, _ in labelled if allowed is not None and label not in allowed)
            kept = [Example.of(label, strokes) for label, strokes in labelled if allowed is None or label in allowed]
            if kept and not _is_lone(scene):
                examples.in_scenes += kept
                examples.fingerprints.add(scene.fingerprint)
            elif kept:
                examples.lone += kept
                if len(examples.lone) <= MAX_FINGERPRINTS:
                    lone_fingerprints.append(scene.fingerprint)
    if not examples.lone and not examples.in_scenes:
        raise InputError("These files hold no labelled drawing" + (" of the model's categories." if allowed else "."))
    if len(examples.lone) <= MAX_FINGERPRINTS:
        examples.fingerprints.update(lone_fingerprints)
    return examples


def _is_lone(scene: Scene) -> bool:
    return len(scene.objects) == 1 and not (scene.participant or scene.scene_type)


def _files(path: Path) -> Iterator[Path]:
    """A folder of Quick Draw's is read file by file, so that a limit holds for each category."""
    inside = sorted(path.iterdir()) if path.is_dir() else []
    inside = [file for file in inside if not file.name.startswith(".")]
    yield from inside if inside and all(".ndjson" in file.suffixes for file in inside) else [path]
