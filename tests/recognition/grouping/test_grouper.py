import subprocess
import sys
from itertools import chain, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classifier.model import Model
from ink.scene import Scene, SceneObject
from recognition.grouping import group_scene, group_strokes, grouper, runtime
from recognition.grouping.scoring import ungroup
from tests import shapes

MODEL = Model.load(threads=1)
PARK = ("house", "tree", "person", "sun")


def apart(*objects):
    return ungroup(Scene("", tuple(map(SceneObject, objects))))


def live(strokes, groups=(), start=0):
    """The answer after each stroke from `start` on."""
    history = []
    for count in range(start + 1, len(strokes) + 1):
        history.append(groups := group_strokes(strokes[:count], MODEL, groups))
    return history


def street(objects):
    kinds = ("house", "tree", "person", "umbrella")
    return apart(*(shapes.SHAPES[kinds[i % 4]](300 * (i % 10), 300 * (i // 10)) for i in range(objects)))


def timed(strokes, pauses):
    """Each stroke takes 400 ms, after its pause."""
    starts = np.cumsum(np.add(pauses, 400))
    return [np.column_stack([s, np.linspace(t, t + 400, len(s))]) for s, t in zip(strokes, starts, strict=True)]


def test_objects_side_by_side_are_found_at_once_and_stroke_by_stroke():
    strokes, truth = ungroup(shapes.scene(*PARK))
    assert group_strokes(strokes, MODEL) == truth
    assert live(strokes)[-1] == truth


@pytest.mark.parametrize("name", shapes.SHAPES)
def test_a_lone_object_stays_whole(name):
    strokes = shapes.SHAPES[name]()
    assert live(strokes)[-1] == [list(range(len(strokes)))]


def test_a_cup_that_touches_a_table_is_its_own_object():
    table = shapes.table(0, 0, 400)
    strokes, truth = apart(table, shapes.cup(160, SceneObject(table).box.top - 70, 90))
    assert live(strokes)[-1] == truth


@settings(max_examples=15)
@given(st.floats(-1e6, 1e6), st.floats(-1e6, 1e6), st.floats(1e-3, 1e3), st.integers(1, 60))
def test_place_size_and_sampling_rate_do_not_matter(x, y, scale, density):
    strokes, truth = ungroup(shapes.scene(*PARK))
    dense = [np.vstack([*(np.linspace(a, b, density, endpoint=False) for a, b in pairwise(s)), s[-1]]) for s in strokes]
    assert group_strokes([stroke * scale + (x, y) for stroke in dense], MODEL) == truth


@pytest.mark.parametrize("between", [2, 30])
def test_a_stroke_added_later_joins_its_object(between):
    strokes, truth = street(between + 1)
    window = np.array([(140, 110), (165, 110), (165, 135), (140, 135), (140, 111)], float)
    groups = live([*strokes, window], truth, len(strokes))[-1]
    assert groups == [[*truth[0], len(strokes)], *truth[1:]]


def test_a_long_scene_is_grouped_across_windows():
    strokes, truth = street(40)
    assert len(strokes) > 2 * grouper.WINDOW
    assert group_strokes(strokes, MODEL) == truth


def test_finished_objects_stay_as_they_are_while_the_next_is_drawn():
    strokes, truth = ungroup(shapes.scene(*PARK))
    for count, groups in enumerate(live(strokes), 1):
        assert all(own in groups for own in truth if own[-1] < count - 1)


def test_erasing_regroups_nothing_and_a_restored_stroke_returns_to_its_object():
    strokes, truth = ungroup(shapes.scene(*PARK))
    odd = [[0, 5], [i for i in range(1, len(strokes)) if i != 5]]
    assert group_strokes(strokes, MODEL, odd) == odd
    assert group_strokes(strokes, MODEL, [[i for i in own if i != 1] for own in truth]) == truth


def test_a_long_pause_decides_what_geometry_doubts(monkeypatch):
    runs = np.full((4, 4), -20.0)
    runs[0, 3], runs[0, 2], runs[3, 3] = 1, 0, 0  # one object is a little likelier than the last stroke apart
    monkeypatch.setattr(runtime.GroupingModel, "__call__", lambda self, strokes: runtime.Outputs(runs, runs))
    monkeypatch.setattr(runtime.grouping_model(), "objectness_weights", {})
    strokes = shapes.sun()[:4]
    assert group_strokes(timed(strokes, [0, 300, 300, 300]), MODEL) == [[0, 1, 2, 3]]
    assert group_strokes(timed(strokes, [0, 300, 300, 8000]), MODEL) == [[0, 1, 2], [3]]


def test_the_classifier_decides_what_geometry_cannot(monkeypatch):
    monkeypatch.setattr(runtime.GroupingModel, "__call__", lambda self, strokes: runtime.Outputs(*np.zeros((2, 2, 2))))
    assert group_strokes(shapes.chair(), MODEL) == [[0, 1]]
    assert group_strokes([*shapes.cloud(), *shapes.star(100, 100)], MODEL) == [[0], [1]]


def test_marks_far_from_each_other_are_separate_objects():
    birds = [np.array([(0, 0), (30, 60), (60, 0), (90, 60)], float) + np.array([400 * i, 0]) for i in range(4)]
    assert group_strokes(birds, MODEL) == live(birds)[-1] == [[0], [1], [2], [3]]


def test_windows_stay_with_their_house():
    window = np.array([(0, 0), (30, 0), (30, 28), (0, 28), (0, 0)], float)
    assert live([*shapes.house(), *(window + corner for corner in [(38, 105), (130, 105)])])[-1] == [[0, 1, 2, 3, 4]]


def test_a_stroke_is_bounded_work_in_a_large_scene(monkeypatch):
    strokes, truth = street(500)
    windows, batch_sizes = [], []
    extract_features, logits = runtime.extract_features, MODEL.logits
    monkeypatch.setattr(
        runtime, "extract_features", lambda window: windows.append(len(window)) or extract_features(window)
    )
    monkeypatch.setattr(MODEL, "logits", lambda drawings: batch_sizes.append(len(drawings)) or logits(drawings))
    group_strokes(strokes, MODEL, [*truth[:-1], truth[-1][:-1]])
    assert len(windows) == 1
    assert windows[0] <= grouper.LOOKBACK + grouper.RECALLED + 1
    assert sum(batch_sizes) <= grouper.CLASSIFIER_CALLS + 1


def test_a_live_stroke_does_not_ask_the_classifier_where_it_could_not_change_the_cut(monkeypatch):
    asked, logits = [], MODEL.logits
    monkeypatch.setattr(MODEL, "logits", lambda drawings: asked.append(len(drawings)) or logits(drawings))
    for odds, expected in ((3, []), (-3, []), (1.5, [3])):
        runs = np.array([[0.0, odds], [0, 0]])
        monkeypatch.setattr(runtime.GroupingModel, "__call__", lambda *_, runs=runs: runtime.Outputs(runs, runs))
        group_strokes(shapes.chair(), MODEL, [[0]])
        assert asked == expected


def test_in_a_hurry_a_street_is_grouped_without_the_classifier():
    strokes, truth = street(20)
    owners = np.empty(0, np.intp)
    for count in range(1, len(strokes) + 1):
        owners = grouper.assign_strokes(strokes[:count], np.append(owners, grouper.NEW), None, hurry=True)
    assert sorted(np.flatnonzero(owners == owner).tolist() for owner in set(owners)) == truth


def test_given_first_points_distant_strokes_are_not_read():
    strokes, truth = street(500)
    owners = np.repeat(range(len(truth)), list(map(len, truth)))
    first_points = np.array([complex(*stroke[0]) for stroke in strokes])
    near = [None] * (len(strokes) - 150) + strokes[-150:]
    found = grouper.assign_strokes(near, np.append(owners[:-1], grouper.NEW), MODEL, first_points=first_points)
    assert [np.flatnonzero(found == found[own[0]]).tolist() for own in truth] == truth


coordinates = st.sampled_from([0, 1e-9, 1, 50, -300, 1e12]) | st.floats(-500, 500)
any_stroke = st.lists(st.tuples(coordinates, coordinates, coordinates), min_size=1, max_size=5).map(
    lambda points: np.array(points, float)[:, : 2 + len(points) % 2]
)


@settings(max_examples=40)
@given(st.lists(st.tuples(any_stroke, st.integers(-1, 3)), max_size=45))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_ink_and_any_last_answer_give_a_partition_that_keeps_settled_strokes(marked):
    strokes, owners = [stroke for stroke, _ in marked], [owner for _, owner in marked]
    previous = [[i for i, owner in enumerate(owners) if owner == group] for group in range(4)]
    groups = group_strokes(strokes, MODEL, previous)
    assert sorted(chain.from_iterable(groups)) == list(range(len(strokes)))
    assert groups == sorted(map(sorted, groups))
    settled = {i for i, owner in enumerate(owners) if owner >= 0 and (i < len(owners) - 2 * grouper.REVISABLE)}
    settled = {i for i in settled if -1 not in owners[i : i + grouper.REVISABLE + 1]}
    before, after = (
        {frozenset(settled.intersection(g)) for g in answer} - {frozenset()} for answer in (previous, groups)
    )
    assert after == before


def test_grouping_a_scene_keeps_its_objects_and_numbers_the_new_ones_after_them():
    marked = shapes.scene("cup")
    strokes, truth = apart(shapes.house(400), shapes.tree(800))
    scene = group_scene(Scene("s", marked.objects, tuple(strokes)), MODEL)
    assert (scene.objects[0], scene.loose) == (marked.objects[0], ())
    assert scene.stroke_numbers() == [(0, 1), *(tuple(i + 2 for i in own) for own in truth)]


def test_grouping_imports_no_training_library():
    script = (
        "import sys, tests.shapes; from classifier.model import Model; from recognition.grouping import group_strokes;"
        "model = Model.load(); group_strokes(tests.shapes.house(), model);"
        "print([name for name in ('torch', 'sklearn', 'scipy') if name in sys.modules and model.device == 'cpu'])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.parametrize("x", [620, 900])
def test_a_stroke_does_not_go_back_to_an_object_that_it_is_far_from(monkeypatch, x):
    monkeypatch.setattr(grouper, "REJOIN", -100)
    box = np.array([(x, 0), (x + 150, 0), (x + 150, 150), (x, 150), (x, 0)], float)
    strokes, truth = apart(shapes.house(), shapes.tree(330), [box])
    assert live(strokes)[-1] == group_strokes(strokes, MODEL) == [list(group) for group in truth]
