from collections.abc import Sequence
from itertools import groupby

import numpy as np

from ink.scene import Box, Stroke


def thumbnail_svg(strokes: Sequence[Stroke]) -> str:
    """A small SVG: the points are snapped to its grid, whatever the scene's scale and density."""
    box = Box.around(strokes) if strokes else Box(0, 0, 0, 0)
    scale = 0.84 / (max((box.right - box.left) / 400, (box.bottom - box.top) / 300) or 1)
    centre = np.add(box[:2], box[2:]) / 2
    path = []
    for stroke in strokes:
        points = np.rint((stroke[:, :2] - centre) * scale).astype(int).tolist()
        path.append("M" + " ".join(f"{x} {y}" for (x, y), _ in groupby(points)) + "h0")
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-200 -150 400 300"><path fill="none" stroke="#23252f" '
        f'stroke-width="2.4" stroke-linecap="round" stroke-linejoin="round" d="{"".join(path)}"/></svg>'
    )
