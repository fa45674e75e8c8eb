"""Draws ink for people to look at."""

import io

import numpy as np

from ink.scene import Box, Scene

PNG_SIDE = 1600


def page_frame(scene: Scene) -> tuple[Box, float]:
    """What a picture shows (the canvas and all the ink, with a margin), and the width of its pen."""
    corners = [np.array([[0, 0], [scene.width, scene.height]])] if scene.width and scene.height else []
    left, top, right, bottom = Box.around([*scene.strokes, *corners] or [np.array([[0.0, 0.0], [800, 600]])])
    side = max(right - left, bottom - top, 1e-9 * max(abs(left), abs(top)))
    side = side if side > 1e-100 else 100
    margin = side / 20
    return Box(left - margin, top - margin, right + margin, bottom + margin), side / 350


def scene_to_png(scene: Scene) -> bytes:
    """Dark ink on white, `PNG_SIDE` pixels on the longer side."""
    import cv2
    from PIL import Image

    frame, pen = page_frame(scene)
    size = np.array([frame.right - frame.left, frame.bottom - frame.top])
    scale = PNG_SIDE / size.max()
    pixels = np.full(np.rint(size * scale).astype(int)[::-1], 255, np.uint8)
    for stroke in scene.strokes:
        points = np.rint((stroke[:, :2] - frame[:2]) * scale * 16).astype(np.int32)  # in sixteenths of a pixel
        line = np.concatenate([points, points[-1:]])  # so that a dot is drawn too
        cv2.polylines(pixels, [line], False, (32,), round(pen * scale), cv2.LINE_AA, shift=4)
    output = io.BytesIO()
    Image.fromarray(pixels).save(output, "PNG")
    return output.getvalue()
