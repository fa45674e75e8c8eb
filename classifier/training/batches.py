"""The batch for each step. A batch depends only on the seed and its step, so a resumed run repeats an unbroken one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from classifier.augment import Lines, jitter, jitter_as_in_scene, roughen
from classifier.raster import Segments, to_segments
from classifier.training.data import Example, Examples
from classifier.training.recipe import Recipe

Augmentation = Callable[[Lines, Generator], Lines]

# A category's sampling weight is its count in scenes to these powers. They are under 1 to favour rare categories.
SCENE_POWER, STAGED_POWER = 0.75, 0.7
MEMORY_PER_CATEGORY = 12  # drawings of each category whose features the model keeps


class Pool(NamedTuple):
    groups: list[list[Example]]  # by category
    weights: NDArray[np.float64]  # of each category
    augmentations: tuple[Augmentation, ...]  # one is chosen for each drawing

    def sample(self, category: int, rng: Generator) -> Segments:
        group, augment = self.groups[category], self.augmentations[rng.integers(len(self.augmentations))]
        return to_segments(augment(group[rng.integers(len(group))].lines, rng))


def _as_drawn(lines: Lines, rng: Generator) -> Lines:
    return lines


class Batches:
    def __init__(self, examples: Examples, categories: Sequence[str], recipe: Recipe, tuning: bool) -> None:
        """When `tuning`, lone drawings only guard against forgetting, so most are not augmented. The rough ones keep
        plain shapes that only scenes hold, such as stones and roads, from taking every poor doodle."""
        self.recipe = recipe
        lone, in_scenes = _grouped(examples.lone, categories), _grouped(examples.in_scenes, categories)
        has_lone = np.array([bool(group) for group in lone], float)
        counts = np.array([len(group) for group in in_scenes], float)
        self.pools = [
            Pool(lone, has_lone, (_as_drawn if tuning else jitter,) * 3 + (roughen,)),
            Pool(lone, has_lone * (counts + 1) ** STAGED_POWER, (jitter_as_in_scene,)),
            Pool(in_scenes, counts**SCENE_POWER, (jitter, jitter_as_in_scene)),
        ]
        shares = np.array([1 - recipe.staged_share - recipe.scene_share, recipe.staged_share, recipe.scene_share])
        shares = (shares + 1e-9) * [pool.weights.any() for pool in self.pools]  # an empty pool gets no share
        self.sizes = np.diff(np.round(shares.cumsum() / shares.sum() * recipe.batch), prepend=0).astype(int)

    def __len__(self) -> int:
        return self.recipe.steps

    def __getitem__(self, step: int) -> tuple[list[Segments], list[int]]:
        rng = np.random.default_rng([self.recipe.seed, step])
        picks = [
            (pool, int(category))
            for pool, size in zip(self.pools, self.sizes, strict=True)
            if size
            for category in rng.choice(len(pool.weights), size, p=pool.weights / pool.weights.sum())
        ]
        return [pool.sample(category, rng) for pool, category in picks], [category for _, category in picks]

    def memory_drawings(self) -> list[Segments]:
        """A few drawings of every category that has any, from each of its pools in turn."""
        rng = np.random.default_rng(self.recipe.seed)
        drawings = []
        for category in range(len(self.pools[0].groups)):
            pools = [pool for pool in self.pools if pool.groups[category]]
            drawings += [pool.sample(category, rng) for pool in (pools * MEMORY_PER_CATEGORY)[:MEMORY_PER_CATEGORY]]
        return drawings


def _grouped(examples: Sequence[Example], categories: Sequence[str]) -> list[list[Example]]:
    groups: dict[str, list[Example]] = {category: [] for category in categories}
    for example in examples:
        groups[example.label].append(example)
    return list(groups.values())
