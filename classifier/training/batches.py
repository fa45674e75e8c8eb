"""What each step sees. A batch depends only on the seed and its step, so a resumed run repeats an unbroken one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from classifier.augment import Lines, stage, vary
from classifier.raster import Outline, outline
from classifier.training.data import Example, Examples
from classifier.training.recipe import Recipe

Change = Callable[[Lines, Generator], Lines]

# A category's chance is its count in scenes to these powers: under 1, so that rare ones are not buried.
SCENE_POWER, STAGED_POWER = 0.75, 0.7
REMEMBERED = 12  # drawings of each category whose features the model keeps


class Source(NamedTuple):
    groups: list[list[Example]]  # by category
    chances: NDArray[np.float64]  # of each category
    changes: tuple[Change, ...]  # one is chosen for each drawing

    def draw(self, category: int, rng: Generator) -> Outline:
        group = self.groups[category]
        return outline(self.changes[rng.integers(len(self.changes))](group[rng.integers(len(group))].lines, rng))


def _as_drawn(lines: Lines, rng: Generator) -> Lines:
    return lines


class Batches:
    def __init__(self, examples: Examples, categories: Sequence[str], recipe: Recipe, tuning: bool) -> None:
        """When `tuning`, lone drawings are there to keep what the network knows, and are shown as they are."""
        self.recipe = recipe
        lone, in_scenes = _grouped(examples.lone, categories), _grouped(examples.in_scenes, categories)
        has_lone = np.array([bool(group) for group in lone], float)
        counts = np.array([len(group) for group in in_scenes], float)
        self.sources = [
            Source(lone, has_lone, (_as_drawn if tuning else vary,)),
            Source(lone, has_lone * (counts + 1) ** STAGED_POWER, (stage,)),
            Source(in_scenes, counts**SCENE_POWER, (vary, stage)),
        ]
        shares = np.array([1 - recipe.staged_share - recipe.scene_share, recipe.staged_share, recipe.scene_share])
        shares = (shares + 1e-9) * [source.chances.any() for source in self.sources]  # a missing source gives way
        self.sizes = np.diff(np.round(shares.cumsum() / shares.sum() * recipe.batch), prepend=0).astype(int)

    def __len__(self) -> int:
        return self.recipe.steps

    def __getitem__(self, step: int) -> tuple[list[Outline], list[int]]:
        rng = np.random.default_rng([self.recipe.seed, step])
        picks = [
            (source, int(category))
            for source, size in zip(self.sources, self.sizes, strict=True)
            if size
            for category in rng.choice(len(source.chances), size, p=source.chances / source.chances.sum())
        ]
        return [source.draw(category, rng) for source, category in picks], [category for _, category in picks]

    def to_remember(self) -> list[Outline]:
        """A few drawings of every category that has any, from each of its sources in turn."""
        rng = np.random.default_rng(self.recipe.seed)
        outlines = []
        for category in range(len(self.sources[0].groups)):
            sources = [source for source in self.sources if source.groups[category]]
            outlines += [source.draw(category, rng) for source in (sources * REMEMBERED)[:REMEMBERED]]
        return outlines


def _grouped(examples: Sequence[Example], categories: Sequence[str]) -> list[list[Example]]:
    groups: dict[str, list[Example]] = {category: [] for category in categories}
    for example in examples:
        groups[example.label].append(example)
    return list(groups.values())
