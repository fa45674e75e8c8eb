import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from classifier import augment, raster
from classifier.raster import rasterise, simplify, to_segments
from tests.shapes import SHAPES, house, sun

points = st.tuples(st.integers(-500, 500), st.integers(-500, 500))
drawings = st.lists(st.lists(points, min_size=1, max_size=12).map(lambda p: np.array(p, float)), min_size=1, max_size=5)


def image(strokes):
    return rasterise([to_segments(strokes)], 128)[0]


def test_a_level_line_fills_nine_tenths_of_the_middle_rows():
    ink, late, early = image([np.array([[3.0, 7], [50, 7]])])
    rows, columns = np.nonzero(ink)
    assert set(rows) == {63, 64}
    assert (columns.min(), columns.max()) == (6, 121)
    assert late[63, 115] > 10 * late[63, 12]
    assert early[63, 12] > 10 * early[63, 115]


@pytest.mark.parametrize("count", [1, 2, 3, 50])
def test_a_dot_is_ink_in_the_middle_however_often_it_was_sampled(count):
    ink = image([np.full((count, 2), 9.0)])[0]
    assert np.argwhere(ink).tolist() == [[63, 63], [63, 64], [64, 63], [64, 64]]


def test_a_dot_beside_other_ink_shows():
    line = np.array([[0.0, 0], [100, 100]])
    assert image([line, np.array([[90.0, 10]])])[0, :32, 96:].any()
    assert not image([line])[0, :32, 96:].any()


def test_a_stroke_that_ends_where_it_began_keeps_every_side():
    square = np.array([[0.0, 0], [50, 0], [100, 0], [100, 100], [0, 100], [0, 0]])
    (line,) = simplify([square])
    np.testing.assert_allclose(line / 127.5, [[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]], atol=1e-3)


def test_a_stroke_that_doubles_back_keeps_its_far_end():
    (line,) = simplify([np.array([[0.0, 0], [50, 0], [100, 0], [60, 0], [20, 0]])])
    assert line[:, 0].max() == pytest.approx(127.5)


def test_times_change_nothing():
    timed = [np.column_stack([stroke, np.arange(len(stroke)) * 1e6]) for stroke in house()]
    assert np.array_equal(image(timed), image(house()))


def test_a_stroke_longer_than_a_run_has_no_gap():
    angles = np.linspace(0, 6, 3 * raster.SIMPLIFY_CHUNK)
    starts, steps = to_segments([np.column_stack([np.cos(angles), np.sin(angles)])])
    np.testing.assert_allclose(starts[1:], (starts + steps)[:-1], atol=1e-6)


def test_an_endless_scribble_takes_samples_in_proportion_to_its_points():
    scribble = to_segments([np.random.default_rng(0).random((5000, 2))])
    _, counts = raster._sampling_table([scribble], 128)
    assert counts.sum() <= raster.MAX_SAMPLES + 5000


def test_torch_paints_what_numpy_paints():
    drawings = [to_segments(draw()) for draw in SHAPES.values()]
    np.testing.assert_allclose(rasterise(drawings, 128, torch).numpy(), rasterise(drawings, 128), atol=1e-5)


@given(drawings)
def test_any_drawing_gives_the_same_bounded_image_alone_and_in_a_batch(strokes):
    alone = image(strokes)
    assert alone.min() >= -1e-5 and 0 < alone.max() <= 2 + 1e-5
    np.testing.assert_allclose(rasterise([to_segments(sun()), to_segments(strokes)], 128)[1], alone, atol=1e-4)


@given(drawings, st.sampled_from([2.0**-10, 2.0**10]), points)
def test_place_and_size_change_nothing(strokes, scale, shift):
    assert np.array_equal(image([(stroke + shift) * scale for stroke in strokes]), image(strokes))


@given(drawings, st.integers(0, 1000))
def test_augmentation_leaves_ink_on_the_page(strokes, seed):
    staged = image(augment.jitter_as_in_scene(simplify(strokes), np.random.default_rng(seed)))
    assert np.isfinite(staged).all() and staged.any()
