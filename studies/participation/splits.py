"""Validation or test. A split is decided on arrival and stored, so nothing that comes later can move it."""

import random

from studies.models import Split


def split_of(ordinal: int, *seed: object) -> str:
    """One of every three in a row is for validation; `seed` decides which. `ordinal` counts from 0."""
    block, position = divmod(ordinal, 3)
    chosen = int(3 * random.Random(repr((*seed, block))).random())
    return Split.VALIDATION.value if position == chosen else Split.TEST.value
