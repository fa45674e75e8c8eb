"""Draws ink for people to look at. The network's input is drawn by `classifier.raster`.

OpenCV and Pillow are slow to import, so they are imported where they are needed.
"""

import io
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ink.scene import Box, Scene, SceneObject, Stroke

PNG_SIDE = 1600
OVERLAY_SIDE, OVERLAY_MARGIN = 240, 16


class Viewport:
    """Maps a scene's coordinates to a picture's, so that `box` just fits in `size` and is centred on `centre`."""

    def __init__(self, box: Box, size: ArrayLike, centre: ArrayLike) -> None:
        corners = np.reshape(box, (2, 2))
        self.origin, self.centre = corners.mean(0), np.asarray(centre)
        self.scale = 1 / ((np.ptp(corners, axis=0) / np.asarray(size)).max() or 1)

    def pixels(self, stroke: Stroke, subdivisions: int = 1) -> NDArray[np.int32]:
        """The stroke's points, rounded to whole pixels or to so many parts of one."""
        points = (stroke[:, :2] - self.origin) * self.scale + self.centre
        return np.rint(points.clip(-9999, 9999) * subdivisions).astype(np.int32)

    def svg_path(self, strokes: Sequence[Stroke], tolerance: float = 0) -> str:
        """The `d` of an SVG path, simplified to within `tolerance` pixels."""
        lines = (_simplify(self.pixels(stroke), tolerance).ravel().tolist() for stroke in strokes)
        return "".join(f"M{' '.join(map(str, line))}h0" for line in lines)  # h0 makes a dot show

    def draw(self, image: NDArray[np.uint8], strokes: Sequence[Stroke], grey: int, thickness: int) -> None:
        import cv2

        lines = [self.pixels(np.concatenate([s, s[-1:]]), 16) for s in strokes]  # a repeated point makes a dot show
        cv2.polylines(image, lines, False, (grey,), thickness, cv2.LINE_AA, shift=4)


def page_frame(scene: Scene) -> tuple[Box, float]:
    """What a downloaded picture shows (the canvas and all the ink, with a margin), and the width of its pen."""
    corners = [np.array([[0, 0], [scene.width, scene.height]])] if scene.width and scene.height else []
    left, top, right, bottom = Box.around([*scene.strokes, *corners] or [np.array([[0.0, 0.0], [800, 600]])])
    side = max(right - left, bottom - top, 1e-9 * max(abs(left), abs(top)))
    side = side if side > 1e-100 else 100
    margin = side / 20
    return Box(left - margin, top - margin, right + margin, bottom + margin), side / 350


def scene_to_png(scene: Scene) -> bytes:
    """Dark ink on white, `PNG_SIDE` pixels on the longer side."""
    frame, pen = page_frame(scene)
    size = np.subtract(frame[2:], frame[:2])
    size *= PNG_SIDE / size.max()
    viewport = Viewport(frame, size, size / 2)
    image = np.full(np.rint(size).astype(int)[::-1], 255, np.uint8)
    viewport.draw(image, scene.strokes, 32, round(pen * viewport.scale))
    return _png(image)


def thumbnail_svg(strokes: Sequence[Stroke]) -> str:
    """A small SVG: the points are snapped to its grid, whatever the scene's scale and density."""
    path = Viewport(Box.around(strokes), (336, 252), (0, 0)).svg_path(strokes) if strokes else ""
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-200 -150 400 300"><path fill="none" stroke="#23252f" '
        f'stroke-width="2.4" stroke-linecap="round" stroke-linejoin="round" d="{path}"/></svg>'
    )


def overlay_png(objects: Sequence[SceneObject]) -> bytes:
    """The mean of one or more objects' pictures, each centred and scaled to fit."""
    total = np.zeros((OVERLAY_SIDE, OVERLAY_SIDE), np.float32)
    for drawn in objects:
        image = np.zeros(total.shape, np.uint8)
        Viewport(drawn.box, OVERLAY_SIDE - 2 * OVERLAY_MARGIN, OVERLAY_SIDE / 2).draw(image, drawn.strokes, 255, 2)
        total += image
    darkness = (total / total.max()) ** 0.8  # so that a stroke made only once stays visible
    return _png(np.rint(255 - 235 * darkness).astype(np.uint8))


def _simplify(points: NDArray[np.int32], tolerance: float) -> NDArray[np.int32]:
    points = points[np.r_[True, (points[1:] != points[:-1]).any(1)]]
    if not tolerance or len(points) < 3:
        return points
    import cv2

    # OpenCV treats a line that ends where it began as a polygon, and leaves out its last side.
    end = len(points) - int((points[0] == points[-1]).all())
    return np.concatenate([cv2.approxPolyDP(points[:end], tolerance, False)[:, 0], points[end:]], dtype=np.int32)


def _png(image: NDArray[np.uint8]) -> bytes:
    from PIL import Image

    output = io.BytesIO()
    Image.fromarray(image).save(output, "PNG")
    return output.getvalue()
