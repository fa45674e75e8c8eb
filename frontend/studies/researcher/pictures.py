"""Scenes fitted into the review pages' picture frame."""

from typing import Any

import numpy as np

from ink.render import Viewport
from ink.scene import Box, Scene
from scenes import points
from studies.review.wall import Named
from studies.submissions import Submission

FRAME = np.array([1200.0, 800.0])
MARGIN = 50


def _viewport(scene: Scene) -> Viewport:
    return Viewport(Box.around(scene.strokes), FRAME - 2 * MARGIN, FRAME / 2)


def objects(submission: Submission, tolerance: float) -> list[dict[str, Any]]:
    viewport = _viewport(submission.scene)
    return [
        {
            "key": key,
            "label": drawn.label,
            "path": viewport.svg_path(drawn.strokes, tolerance),
            "corner": viewport.pixels(np.array([drawn.box[:2]]))[0].tolist(),
        }
        for key, drawn in zip(submission.stored.objects, submission.scene.objects, strict=True)
    ]


def named(objects: list[Named]) -> list[dict[str, Any]]:
    """For the wall."""
    box = Box.around([stroke for drawn in objects for stroke in drawn.strokes])
    viewport = Viewport(box, FRAME - 2 * MARGIN, FRAME / 2)
    return [{"name": name, "guessed": guessed, "path": viewport.svg_path(ink, 1)} for ink, name, guessed in objects]


def replay(submission: Submission) -> list[dict[str, Any]]:
    """Every stroke in drawing order, the erased and undone ones too."""
    viewport = _viewport(submission.scene)
    strokes = []
    for row in submission.stored.strokes:
        stroke = points.to_ink(row.points, row.dx, row.dy)
        times = stroke[:, 2].round().tolist() if stroke.shape[1] > 2 else None
        strokes.append(
            {"points": viewport.pixels(stroke).tolist(), "times": times, "kept": row.state == row.State.DRAWN}
        )
    return strokes
