"""What context costs, against G, and what it does to an object that has nothing to do with its scene.

python benchmarks/context.py SCENES [--strangers QUICKDRAW]
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.baseline import measure_baseline, median_ms
from classifier.model import Model
from ink.reading import read_scenes
from ink.scene import Box, Scene, SceneObject
from ink.vocabulary import PAPER
from recognition.recogniser import Recogniser
from relations.context import ContextScorer
from relations.graph import Graph


def mural(scenes: Sequence[Scene], size: int) -> list[SceneObject]:
    """So many unlabelled objects, from scenes laid side by side."""
    placed = (
        SceneObject(tuple(stroke[:, :2] + (2000 * number, 0) for stroke in drawn.strokes))
        for number, scene in enumerate(cycle(scenes))
        for drawn in scene.objects
    )
    return list(islice(placed, size))


def costs(scenes: Sequence[Scene], model: Model, graph: Graph) -> None:
    g = measure_baseline().eager_ms
    default, paper = Recogniser(model, graph), Recogniser(model, graph, "paper")

    def row(name: str, work: Callable[[], object], runs: int = 200) -> None:
        ms = median_ms(work, runs)
        print(f"{name:<58}{ms:9.2f} ms {ms / g:8.3f} G")

    print(f"{'G':<58}{g:9.2f} ms")
    usual = [scene.objects for scene in scenes if len(scene.objects) >= 4]
    turns, shifts = cycle(usual), count(1)

    def one_new_object() -> None:
        *context, last = next(turns)
        shift = next(shifts)  # so that the model has not seen this ink
        default.rank([[*context, SceneObject(tuple(stroke + shift for stroke in last.strokes))]])

    batch = cycle(default.to_arrays([[*objects[:-1], SceneObject(objects[-1].strokes)] for objects in usual]))
    row("One object: rasterise, network, context", one_new_object)
    row("  its context alone", lambda: default.rank_arrays(next(batch), 5))
    for recogniser, runs in ((default, 20), (paper, 1)):
        for size in (10, 100, 1000):
            work = partial(recogniser.rank, [mural(scenes, size)])
            row(f"Co-classification after the network: {recogniser.method}, {size} objects", work, runs)
    row("A recogniser for another vocabulary", lambda: Recogniser(model, graph, vocabulary=PAPER))
    row("The tables for another model or graph", lambda: ContextScorer(graph, model.categories), 5)


def moved_into(drawn: SceneObject, box: Box) -> SceneObject:
    own, target = np.reshape(drawn.box, (2, 2)), np.reshape(box, (2, 2))
    scale = np.ptp(target, axis=0).max() / max(np.ptp(own, axis=0).max(), 1)
    return SceneObject(tuple((stroke[:, :2] - own.mean(0)) * scale + target.mean(0) for stroke in drawn.strokes))


def strangers(scenes: Sequence[Scene], path: Path, model: Model, graph: Graph) -> None:
    """Each lone drawing is ranked alone, and in the place of the last object of a labelled scene."""
    recogniser, results = Recogniser(model, graph), []
    for lone, scene in zip(read_scenes(path), cycle(scenes)):
        label, moved = lone.objects[0].label, moved_into(lone.objects[0], scene.objects[-1].box)
        (alone,), (*_, among) = recogniser.rank([[moved]]) + recogniser.rank([[*scene.objects[:-1], moved]])
        assert alone and among
        found = [guess.label == label for guess in (alone.network, alone.guesses[0], among.guesses[0])]
        results.append([*found, label in [guess.label for guess in among.guesses]])
    names = ("network, top-1", "alone on the canvas, top-1", "in a stranger's scene, top-1", "the same, top-5")
    for name, hits in zip(names, zip(*results, strict=True), strict=True):
        print(f"{len(hits):,} lone drawings, {name}: {100 * fmean(hits):.1f}%")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, help="labelled scenes")
    parser.add_argument("--strangers", type=Path, help="score these lone drawings instead of timing")
    given = parser.parse_args()
    scenes, model, graph = list(read_scenes(given.scenes)), Model.load(threads=1), Graph.load()
    if given.strangers:
        strangers(scenes, given.strangers, model, graph)
    else:
        costs(scenes, model, graph)


if __name__ == "__main__":
    main()
