"""The network alone: its accuracy, what changes its labels, and what it costs against G.

python benchmarks/network.py FILE... [--vocabulary paper] [--model FILE] [--only accuracy|invariance|cost]

`benchmarks/context.py` times one object with its context, and co-classification.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.baseline import measure_baseline, median_ms
from classifier.model import SHIPPED, Drawing, Model
from classifier.raster import SPAN, rasterise, simplify, to_segments
from classifier.runtimes import OnnxRuntime
from ink.reading import read_scenes
from ink.scene import Stroke
from ink.vocabulary import resolve_vocabulary


def denser(stroke: Stroke, times: int) -> Stroke:
    positions = np.arange((len(stroke) - 1) * times + 1) / times
    return np.column_stack([np.interp(positions, np.arange(len(stroke)), column) for column in stroke.T])


def as_quick_draw_simplifies(drawing: Drawing) -> Drawing:
    return [np.round(line + SPAN / 2).astype(float) for line in simplify([denser(stroke, 4) for stroke in drawing])]


VARIANTS: dict[str, Callable[[Drawing], Drawing]] = {
    "moved": lambda drawing: [stroke[:, :2] + (123_456.7, -98_765.4) for stroke in drawing],
    "scaled by 1000": lambda drawing: [stroke * 1000 for stroke in drawing],
    "scaled by 1/1000": lambda drawing: [stroke / 1000 for stroke in drawing],
    "sampled 20 times as densely": lambda drawing: [denser(stroke, 20) for stroke in drawing],
    "simplified and rounded": as_quick_draw_simplifies,
}


def accuracy(model: Model, drawings: Sequence[Drawing], labels: Sequence[str], names: Sequence[str]) -> None:
    logits = model.logits_and_features(drawings)[0][:, [model.categories.index(name) for name in names]]
    hits = np.array(names)[np.argsort(-logits)[:, :5]] == np.array(labels)[:, None]
    by_category = {name: hits[np.array(labels) == name, 0].mean() for name in sorted(set(labels))}
    worst = ", ".join(
        f"{name} {by_category[name]:.0%}" for name in sorted(by_category, key=by_category.__getitem__)[:8]
    )
    print(f"  top-1 {hits[:, 0].mean():.2%}, top-5 {hits.any(1).mean():.2%}; worst: {worst}")


def invariance(model: Model, drawings: Sequence[Drawing]) -> None:
    best = model.logits_and_features(drawings)[0].argmax(1)
    for name, change in VARIANTS.items():
        same = model.logits_and_features([change(drawing) for drawing in drawings])[0].argmax(1) == best
        print(f"  {name:<32} same top-1 on {same.mean():.1%} of {len(same)}")


def cost(path: Path, drawings: Sequence[Drawing]) -> None:
    g, single, model = measure_baseline().eager_ms, Model.load(path, threads=1), Model.load(path)
    size, turns = model.weights.card.size, cycle(drawings)

    def to_image(drawing: Drawing) -> None:
        rasterise([to_segments(drawing)], size)

    print(f"  G {g:.1f} ms; the network runs on {model.device}")
    works = {
        "rasterise": lambda: to_image(next(turns)),
        "rasterise and network": lambda: single.logits_and_features([next(turns)]),
    }
    for name, work in works.items():
        ms = median_ms(work, 300)
        print(f"  one object, {name:<24}{ms:7.2f} ms {ms / g:6.3f} G")
    for strokes in (5, 50):
        scribble = list(np.random.default_rng(0).random((strokes, 20_000, 2)))
        print(f"  rasterise {strokes * 20_000:>9,} random points {median_ms(partial(to_image, scribble), 1):7.0f} ms")

    many = list(islice(cycle(drawings), 50_000 if model.device == "cuda" else 2000))
    model.logits_and_features(many[:1024])
    start = time.perf_counter()
    best = model.logits_and_features(many)[0].argmax(1)
    print(f"  in batches, on all cores or the GPU: {len(many) / (time.perf_counter() - start):,.0f} objects a second")
    if model.device == "cuda":
        single.runtime = OnnxRuntime(model.weights)
        some = many[: min(len(drawings), 5000)]
        same = single.logits_and_features(some)[0].argmax(1) == best[: len(some)]
        print(f"  same top-1 as the CPU on {same.mean():.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--vocabulary", default="all")
    parser.add_argument("--model", type=Path, default=SHIPPED)
    parser.add_argument("--only", choices=("accuracy", "invariance", "cost"))
    given = parser.parse_args()
    model = Model.load(given.model)
    names = resolve_vocabulary(given.vocabulary, model.categories, allow_files=True) or model.categories
    for path in given.files:
        scenes = [scene for scene in read_scenes(path) if scene.fingerprint not in model.learned_from]
        objects = [drawn for scene in scenes for drawn in scene.objects]
        scored = [drawn for drawn in objects if drawn.label in names]
        drawings = [drawn.strokes for drawn in scored]
        print(f"{path.name}: {len(scored):,} of {len(objects):,} objects are in the {len(names)} categories")
        if given.only in (None, "accuracy"):
            accuracy(model, drawings, [str(drawn.label) for drawn in scored], names)
        if given.only in (None, "invariance"):
            invariance(model, drawings[:: max(1, len(drawings) // 500)])
        if given.only in (None, "cost"):
            cost(given.model, drawings)


if __name__ == "__main__":
    main()
