"""What learning from a study gains, what it costs the other categories, and how long it takes on one core.

python benchmarks/adapt.py SCENES... --others FILE...

The new categories are the labels in SCENES that the model lacks, and the study is their first 300 scenes. The other
categories are scored on each FILE, which neither the model nor the study should hold.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from classifier.full import embed
from classifier.model import Model
from classifier.second_look import SecondLook
from classifier.weights import Weights
from ink.reading import read_scenes
from ink.scene import Scene, SceneObject
from recognition.adapt import adapt, learn
from relations.graph import Graph

EXAMPLES, LEAST_TESTS = 20, 8


class Check:
    """Labelled objects with their features and embeddings, which hold for any model that is learned from this one."""

    def __init__(self, model: Model, objects: Sequence[SceneObject]) -> None:
        drawings = [drawn.strokes for drawn in objects]
        self.features = model.logits_and_features(drawings)[1]
        self.embeddings = embed(drawings) if model.weights.has_look else None
        self.labels = np.array([drawn.label for drawn in objects])

    def accuracy(self, weights: Weights) -> float:
        head = weights.with_prefix("head.")
        logits = self.features @ head["weight"].T + head["bias"]
        if self.embeddings is not None:
            look = SecondLook.of(weights)
            logits = np.where(
                look.is_worth_it(logits)[:, None], look.logits(logits, self.embeddings, look.names[:0]), logits
            )
        return 100 * float(np.mean(np.array(weights.card.categories)[logits.argmax(1)] == self.labels))


def new_categories(model: Model, scenes: Sequence[Scene]) -> dict[str, tuple[list[SceneObject], list[SceneObject]]]:
    """Each one's first 20 objects, participant by participant, and the objects of the other participants."""
    drawn = [(scene.participant, o) for scene in sorted(scenes, key=lambda s: s.participant) for o in scene.objects]
    found = {}
    for label in sorted({o.label for _, o in drawn if o.label} - set(model.categories)):
        own = [(person, o) for person, o in drawn if o.label == label]
        teachers = {person for person, _ in own[:EXAMPLES]}
        if len(tests := [o for person, o in own if person not in teachers]) >= LEAST_TESTS:
            found[label] = [o for _, o in own[:EXAMPLES]], tests
    found["all at once"] = (
        [o for pair in found.values() for o in pair[0]],
        [o for pair in found.values() for o in pair[1]],
    )
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, nargs="+")
    parser.add_argument("--others", type=Path, nargs="+", default=[])
    parser.add_argument("--model", default="fast")
    given = parser.parse_args()
    model = Model.load(given.model, threads=1)
    scenes = [scene for path in given.scenes for scene in read_scenes(path)]
    checks = {
        path.name: Check(
            model, [o for scene in read_scenes(path) for o in scene.objects if o.label in model.categories]
        )
        for path in given.others
    }

    def others(weights: Weights) -> str:
        changes = {name: check.accuracy(weights) - check.accuracy(model.weights) for name, check in checks.items()}
        return ", ".join(f"{name} {change:+.1f}" for name, change in changes.items())

    print(f"Top-1 without context after {EXAMPLES} examples, and the change on the other categories in points")
    for name, (examples, tests) in new_categories(model, scenes).items():
        weights = learn(model, [(o.strokes, str(o.label)) for o in examples], lambda message: None)
        print(f"  {name:<14}{Check(model, tests).accuracy(weights):5.1f}% of {len(tests):<4} {others(weights)}")

    start, study = time.process_time(), scenes[:300]
    learned, _, figures = adapt(model, Graph.load(), study, name="benchmark")
    print(f"A study of {len(study)} scenes: {time.process_time() - start:.0f} s of processor time")
    for row in figures:
        print("  {name:<36}{objects:>7,} objects {before:6.1f}% -> {after:.1f}%".format(**row))
    weights = Weights.from_bytes(learned)
    print(f"  {len(weights.card.categories) - len(model.categories)} new categories; {others(weights)}")


if __name__ == "__main__":
    main()
