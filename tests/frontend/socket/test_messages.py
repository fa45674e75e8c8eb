import json
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from frontend.socket.messages import parse
from ink import limits
from ink.errors import InputError
from scenes.editing.commit import Edit
from tests.sockets import stroke

SCENE = uuid.uuid4()
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner, max_size=4),
    max_leaves=8,
)


def edit(change):
    return parse(json.dumps({"type": "edit", "client": "c", "seq": 1, "changes": [change]}), SCENE)


@given(st.binary() | st.text() | anything.map(json.dumps))
def test_noise_is_an_input_error(data):
    with pytest.raises(InputError):
        parse(data, SCENE)


@given(st.sampled_from(sorted(stroke("s"))), anything)
def test_a_stroke_with_any_field_replaced_is_well_formed_or_has_a_fault(field, value):
    try:
        parsed = edit(stroke("s") | {field: value})
    except InputError:
        assert "NaN" in json.dumps(value) or "Infinity" in json.dumps(value)
        return
    assert bool(parsed.fault) != bool(parsed.changes)
    for change in parsed.changes:
        assert len(change.x) == len(change.y) == len(change.t) > 0
        assert all(abs(number) <= limits.COORDINATE for number in change.x + change.y + change.t)


@given(st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 2), min_size=1, max_size=20))
def test_points_arrive_exactly(points):
    [change] = edit(stroke("s", points)).changes
    assert list(zip(change.x, change.y, strict=True)) == points


@pytest.mark.parametrize(
    "change",
    [
        stroke("s", [(0, 0)] * (limits.POINTS_PER_STROKE + 1)),
        stroke("s", []),
        stroke("s\n"),
        stroke("s") | {"p": [2, 0]},
        {"op": "label", "object": "o", "label": "a\0b"},
        {"op": "label", "object": "o", "label": "cat", "how": "import"},
    ],
    ids=["too long", "empty", "bad id", "pressure", "nul", "not a person's way"],
)
def test_bad_changes_keep_their_place_in_the_sequence(change):
    parsed = edit(change)
    assert isinstance(parsed, Edit)
    assert (parsed.seq, parsed.changes, bool(parsed.fault)) == (1, (), True)


def test_deep_nesting_is_an_input_error():
    with pytest.raises(InputError):
        parse('{"type": "ping", "x": ' + "[" * 500_000, SCENE)
