from itertools import compress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relations.spatial import ATTRIBUTES, CELLS, attributes, cells

PERSON = (0, 0, 40, 100)
boxes = st.tuples(*[st.integers(0, 12)] * 4).map(lambda b: np.array([b[0], b[1], b[0] + b[2], b[1] + b[3]], float))


def held(first, second):
    return set(compress(ATTRIBUTES, attributes(np.array(first, float), np.array(second, float))))


def test_a_hat_on_a_person_has_the_attributes_that_the_paper_lists():
    assert held((10, -5, 30, 10), PERSON) == {"partial overlap", "above", "narrower", "shorter", "near"}


def test_a_distant_larger_box_is_far_and_clear():
    assert held((300, 50, 400, 200), PERSON) == {"below", "far", "wider", "taller", "no overlap"}


def test_equal_boxes_are_neither_above_nor_wider():
    assert held(PERSON, PERSON) == {"near", "full overlap"}


@pytest.mark.parametrize("thin", [(20, 20, 20, 20), (10, 20, 30, 20)])
def test_a_dot_or_a_line_can_lie_inside_a_box(thin):
    assert "full overlap" in held(thin, PERSON)
    assert "no overlap" in held(thin, (100, 0, 140, 100))


@pytest.mark.parametrize(
    ("box", "words"),
    [
        ((10, -60, 30, -40), ["above", "much smaller than"]),
        ((0, -20, 40, 20), ["on", "smaller than"]),
        ((100, 0, 140, 100), ["beside", "about the size of"]),
        ((-200, 150, 300, 300), ["below", "much larger than"]),
    ],
)
def test_cells_name_a_position_and_a_size(box, words):
    assert [CELLS[cell] for cell in cells(np.array(box, float), np.array(PERSON, float))] == words


@given(boxes, boxes, st.sampled_from([1e-3, 0.7, 1e3]), st.sampled_from([0, -33.3, 5000.1]))
def test_moving_and_scaling_a_pair_changes_nothing(first, second, scale, shift):
    moved = (first + shift) * scale, (second + shift) * scale
    assert (attributes(*moved) == attributes(first, second)).all()
    assert (cells(*moved) == cells(first, second)).all()


@given(boxes, boxes)
def test_swapping_a_pair_swaps_its_attributes(first, second):
    opposite = {"above": "below", "wider": "narrower", "taller": "shorter"}
    opposite |= {value: key for key, value in opposite.items()}
    assert held(second, first) == {opposite.get(attribute, attribute) for attribute in held(first, second)}
