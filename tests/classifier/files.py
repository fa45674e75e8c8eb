"""Small training files of model-drawn shapes."""

import json

import numpy as np

from classifier.augment import jitter
from classifier.raster import simplify
from tests.shapes import SHAPES


def hands(shape, count, seed=0):
    """The shape as so many different hands might draw it."""
    rng = np.random.default_rng(seed)
    return [tuple(jitter(simplify(SHAPES[shape]()), rng)) for _ in range(count)]


def write_quickdraw(folder, shapes, count):
    folder.mkdir(exist_ok=True)
    for shape in shapes:
        records = ({"word": shape, "drawing": [line.T.tolist() for line in lines]} for lines in hands(shape, count))
        (folder / f"{shape}.ndjson").write_text("\n".join(map(json.dumps, records)))
    return folder
