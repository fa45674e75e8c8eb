"""Scenes fitted into the review pages' picture frame, for `studies/sketch.html`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ink.scene import Box, Scene
from scenes import points
from studies.submissions import Submission

FRAME = np.array([1200.0, 800.0])
MARGIN = 50


class Fit:
    """Centres a scene's ink in the frame."""

    def __init__(self, scene: Scene) -> None:
        box = np.reshape(Box.around(scene.strokes), (2, 2))
        self.centre = box.mean(0)
        self.scale = 1 / ((np.ptp(box, axis=0) / (FRAME - 2 * MARGIN)).max() or 1)

    def __call__(self, stroke: NDArray[np.float64]) -> NDArray[np.int32]:
        return np.rint(((stroke[:, :2] - self.centre) * self.scale + FRAME / 2).clip(-9999, 9999)).astype(np.int32)

    def path(self, strokes: tuple[NDArray[np.float64], ...], tolerance: float) -> str:
        import cv2

        lines = (cv2.approxPolyDP(self(stroke), tolerance, False).ravel().tolist() for stroke in strokes)
        return "".join(f"M{' '.join(map(str, line))}h0" for line in lines)  # h0 makes a dot show


def objects(submission: Submission, tolerance: float) -> list[dict[str, Any]]:
    fit = Fit(submission.scene)
    return [
        {
            "key": key,
            "label": drawn.label,
            "path": fit.path(drawn.strokes, tolerance),
            "corner": fit(np.array([drawn.box[:2]]))[0].tolist(),
        }
        for key, drawn in zip(submission.stored.objects, submission.scene.objects, strict=True)
    ]


def replay(submission: Submission) -> list[dict[str, Any]]:
    """Every stroke in drawing order, the erased and undone ones too."""
    fit = Fit(submission.scene)
    strokes = []
    for row in submission.stored.strokes:
        stroke = points.to_ink(row.points, row.dx, row.dy)
        times = stroke[:, 2].round().tolist() if stroke.shape[1] > 2 else None
        strokes.append({"points": fit(stroke).tolist(), "times": times, "kept": row.state == row.State.DRAWN})
    return strokes
