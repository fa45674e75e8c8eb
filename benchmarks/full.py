"""What the full model costs on one core, and how well it ranks categories by their names alone.

python benchmarks/full.py FILE [--only cost|names]

For the names, the file's categories are dealt into five parts. Each part in turn is taken out of the model, with its
examples, and every object is ranked among the file's categories by both looks, without context.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import time
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.baseline import measure_baseline
from classifier.full import FullModel, embed
from classifier.model import Model
from classifier.siglip.encoder import shared_encoder
from classifier.weights import Weights
from ink.reading import read_scenes
from ink.scene import SceneObject

PARTS = 5
BY_CATEGORY = ("head.weight", "head.bias", "look.names", "look.sums", "look.counts")


def without(model: Model, hidden: Collection[str]) -> FullModel:
    kept = [number for number, name in enumerate(model.categories) if name not in hidden]
    card = replace(model.weights.card, categories=tuple(model.categories[number] for number in kept))
    return FullModel(
        Weights(card, model.weights.tensors | {n: model.weights.tensors[n][kept] for n in BY_CATEGORY}), ""
    )


def names(model: Model, objects: Sequence[SceneObject]) -> None:
    drawings, labels = [o.strokes for o in objects], np.array([o.label for o in objects])
    network, embeddings, vocabulary = model.fast.logits(drawings), embed(drawings), np.unique(labels)

    def hits(hidden: list[str]) -> np.ndarray:
        smaller = without(model, hidden)
        columns = [model.categories.index(name) for name in smaller.categories]
        logits = smaller.look.logits(network[:, columns], embeddings, shared_encoder().names(hidden))
        ranked = np.array([*smaller.categories, *hidden])
        return ranked[np.where(np.isin(ranked, vocabulary), logits, -np.inf).argmax(1)] == labels

    parts = np.array_split(np.random.default_rng(0).permutation(vocabulary), PARTS)
    after, before = np.array([hits(part.tolist()) for part in parts]), np.tile(hits([]), (PARTS, 1))
    named = np.array([np.isin(labels, part) for part in parts])
    print(f"{len(parts[0])} of {len(vocabulary)} by name: {after[named].mean():.1%} of their objects")
    print(f"The other objects: {after[~named].mean():.1%}, and {before[~named].mean():.1%} with nothing taken out")


def cost(model: Model, objects: Sequence[SceneObject]) -> None:
    drawings, g = [o.strokes for o in objects], measure_baseline().eager_ms
    start = time.process_time()
    embed(drawings[:1], 1)
    print(f"G {g:.0f} ms; loading SigLIP {time.process_time() - start:.1f} s")
    for name, run, some in (("One second look", partial(embed, threads=1), 20), ("One object", model.logits, 10**9)):
        start = time.process_time()
        count = len(run(drawings[:some]))
        each = 1000 * (time.process_time() - start) / count
        print(f"{name}: {each:.0f} ms, {each / g:.2f} G")
    assert isinstance(model, FullModel)
    print(f"Objects that get a second look: {model.look.is_worth_it(model.fast.logits(drawings)).mean():.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--only", choices=("cost", "names"))
    given = parser.parse_args()
    model = Model.load("full", threads=1)
    objects = [o for scene in read_scenes(given.file) for o in scene.objects if o.label in model.categories]
    for measure in (cost, names):
        if given.only in (None, measure.__name__):
            measure(model, objects)


if __name__ == "__main__":
    main()
