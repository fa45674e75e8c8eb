"""The average drawing of a category (Eitz and Hays, Fig. 1)."""

import numpy as np
from numpy.typing import NDArray

from ink.scene import SceneObject
from studies.models import Study
from studies.review.selection import Selection
from studies.submissions import load_submissions, with_details

SAMPLE = 50
SIDE, MARGIN = 240, 16


def average_png(study: Study, category: str) -> bytes | None:
    """The mean of the category's drawings in up to `SAMPLE` random kept scenes, each centred and scaled to fit."""
    import cv2

    trials = with_details(Selection(category=category).trials(study)).order_by("shuffle")[:SAMPLE]
    drawings = [
        drawn
        for submission in load_submissions(list(trials))
        for drawn in submission.scene.objects
        if drawn.label == category
    ]
    if not drawings:
        return None
    total = np.zeros((SIDE, SIDE), np.float32)
    for drawn in drawings:
        ink = np.zeros((SIDE, SIDE), np.uint8)
        cv2.polylines(ink, _centred(drawn), False, (255,), 2, cv2.LINE_AA, shift=4)
        total += ink
    darkness = (total / total.max()) ** 0.8  # so that a stroke made only once stays visible
    return cv2.imencode(".png", np.rint(255 - 235 * darkness).astype(np.uint8))[1].tobytes()


def _centred(drawn: SceneObject) -> list[NDArray[np.int32]]:
    """In sixteenths of a pixel. The last point is doubled, so that a dot is drawn too."""
    box = np.reshape(drawn.box, (2, 2))
    scale = (SIDE - 2 * MARGIN) / (np.ptp(box, axis=0).max() or 1)
    lines = (np.concatenate([stroke[:, :2], stroke[-1:, :2]]) for stroke in drawn.strokes)
    return [np.rint(((line - box.mean(0)) * scale + SIDE / 2) * 16).astype(np.int32) for line in lines]
