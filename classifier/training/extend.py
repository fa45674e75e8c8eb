"""Add categories to a model, and leave the scores of those that it has exactly as they are.

Gradient steps on a whole network teach a category with a few dozen examples too little for it ever to come first.
"""

import numpy as np
from msgspec.structs import replace

from classifier.augment import roughen
from classifier.model import Model
from classifier.refit import Progress, features_of, fit_new_rows, head_of, with_head
from classifier.training.batches import MEMORY_PER_CATEGORY
from classifier.training.data import Examples
from classifier.weights import Weights
from ink.errors import InputError

L2 = 4.0
MAX_CATEGORY_WEIGHT = 100  # for all of a category's examples
DOODLE_WEIGHT = 0.15  # of a known category's lone drawing, or of one that the model remembers
SHIFT = -1.0  # in logits. Without it, plain shapes such as stones take one doodle in fifty


def extend(model: Model, examples: Examples, name: str, seed: int, progress: Progress) -> Weights:
    """Half of the known categories' lone drawings are roughened, so that poor doodles stay theirs too."""
    added, known, rng = (
        sorted(examples.labels - set(model.categories)),
        set(model.categories),
        np.random.default_rng(seed),
    )
    if not added:
        raise InputError("These files hold no label that the model lacks, so there is no category to add.")
    doodles = [example.lines for example in examples.lone if example.label in known]
    doodles[1::2] = [roughen(lines, rng) for lines in doodles[1::2]]
    taught = [*(example for example in examples.lone if example.label not in known), *examples.in_scenes]
    memory, labels = model.weights.memory(), np.array([example.label for example in taught])
    features = np.vstack([features_of(model, [*(example.lines for example in taught), *doodles], progress), memory])

    _, inverse, counts = np.unique(labels, return_inverse=True, return_counts=True)
    weights, classes = np.full(len(features), DOODLE_WEIGHT), np.full(len(features), len(added))
    weights[: len(taught)] = np.minimum(MAX_CATEGORY_WEIGHT / counts[inverse], 1)
    classes[: len(taught)] = [len(added) if label in known else added.index(label) for label in labels]
    head = head_of(model.weights)
    rows = fit_new_rows(head, features, classes, len(added), weights, L2, progress)
    rows[:, -1] += SHIFT

    before = model.weights.card
    data = f"{len(examples.lone):,} lone drawings and {len(examples.in_scenes):,} objects in scenes"
    card = replace(
        before,
        name=name,
        categories=(*before.categories, *added),
        learned_from=tuple(sorted(examples.fingerprints.union(before.learned_from))),
        lineage=(*before.lineage, f"Added {len(added)} categories from {data}: seed {seed}"),
    )
    remembered = [features[classes == number][:MEMORY_PER_CATEGORY] for number in range(len(added))]
    return with_head(model.weights, card, np.vstack([head, rows])).with_memory(np.vstack([memory, *remembered]))
