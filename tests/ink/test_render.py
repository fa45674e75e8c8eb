import io

import numpy as np
import pytest
from PIL import Image

from ink.render import Viewport, overlay_png
from ink.scene import Box, SceneObject
from tests.ink.samples import strokes

UNSCALED = Viewport(Box(0, 0, 100, 100), (100, 100), (50, 50))


@pytest.mark.parametrize(
    ("box", "corners"),
    [(Box(10, 10, 30, 15), [[0, 75], [200, 125]]), (Box(-5e9, 0, -4e9, 2e9), [[75, 50], [125, 150]])],
)
def test_a_box_fills_the_size_without_changing_shape(box, corners):
    assert Viewport(box, (200, 100), (100, 100)).pixels(np.reshape(box, (2, 2))).tolist() == corners


def test_a_path_drops_points_within_the_tolerance():
    line = strokes([(0, 0), (0.2, 0), (50, 2), (100, 0)])
    assert UNSCALED.svg_path(line) == "M0 0 50 2 100 0h0"
    assert UNSCALED.svg_path(line, tolerance=3) == "M0 0 100 0h0"


def test_a_simplified_closed_stroke_keeps_its_last_side():
    square = strokes([(0, 0), (50, 0), (100, 0), (100, 100), (0, 100), (0, 0)])
    assert UNSCALED.svg_path(square, tolerance=3) == "M0 0 100 0 100 100 0 100 0 0h0"


def test_a_dot_is_drawn_in_the_middle():
    image = np.asarray(Image.open(io.BytesIO(overlay_png([SceneObject(strokes([(7, 9)]))]))))
    assert (image[120, 120], image[0, 0]) == (20, 255)
