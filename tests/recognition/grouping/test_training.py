import json
from random import Random

import numpy as np
import onnx
import pytest
import torch
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st

from classifier.model import Model
from ink.errors import InputError
from ink.formats.scene_json import scene_to_dict
from ink.reading import read_scenes
from recognition.grouping import group_strokes, segmentation, training
from recognition.grouping.losses import run_loss
from recognition.grouping.objectness import terms, weight_vector
from recognition.grouping.objectness_fit import fit_objectness
from recognition.grouping.runtime import SHIPPED, GroupingModel, Outputs, grouping_model
from recognition.grouping.scoring import ungroup
from recognition.grouping.synthetic import SceneGenerator, delay_strokes
from tests import shapes

SCENES = [shapes.scene("house", "tree", "person", scene_id="a"), shapes.scene("table", "cup", "chair", scene_id="b")]


def write(path, scenes):
    path.write_text("".join(json.dumps(scene_to_dict(scene)) + "\n" for scene in scenes))
    return path


def test_the_command_trains_a_network_that_grouping_then_uses(tmp_path, monkeypatch):
    scenes, out = write(tmp_path / "scenes.jsonl", SCENES), tmp_path / "own.onnx"
    drawing = {"word": "star", "drawing": [stroke.T.tolist() for stroke in shapes.star()]}
    (tmp_path / "star.ndjson").write_text(json.dumps(drawing))
    call_command("grouping", scenes, out=out, drawings=tmp_path, steps=140, questions=20)
    monkeypatch.setenv("SKETCHWEB_GROUPING", str(out))
    assert grouping_model().learned_from == {scene.fingerprint for scene in read_scenes(scenes)}
    assert any(grouping_model().objectness_weights.values())
    strokes, truth = ungroup(SCENES[0])
    assert group_strokes(strokes, Model.load()) == truth
    assert str(training.__file__).encode() not in out.read_bytes()


def test_with_no_steps_the_network_is_kept_and_its_sources_are_remembered(tmp_path):
    call_command("grouping", write(tmp_path / "s.jsonl", SCENES), out=tmp_path / "own.onnx", steps=0, questions=20)
    refitted = GroupingModel((tmp_path / "own.onnx").read_bytes())
    assert np.array_equal(refitted(shapes.house()).runs, grouping_model()(shapes.house()).runs)
    assert refitted.objectness_weights != grouping_model().objectness_weights
    assert refitted.learned_from > grouping_model().learned_from


def test_training_goes_on_from_a_saved_network(tmp_path):
    scenes, out = write(tmp_path / "s.jsonl", SCENES), tmp_path / "own.onnx"
    call_command("grouping", scenes, out=out, start="shipped", steps=1, questions=0)
    trained = GroupingModel(out.read_bytes())
    change = np.abs(np.subtract(trained(shapes.house()), grouping_model()(shapes.house())))
    assert 0 < change.max() < 0.5
    assert trained.learned_from > grouping_model().learned_from


def test_the_classifiers_term_learns_what_the_network_cannot_tell():
    model, chair, pair = Model.load(), shapes.chair(), [*shapes.cloud(), *shapes.star(100, 100)]
    weights = fit_objectness(
        [(chair, [0, 0]), (pair, [0, 1])] * 20, lambda _: Outputs(*np.zeros((2, 2, 2))), model, questions=120
    )
    for strokes, together in ((chair, True), (pair, False)):
        whole, *parts = terms(model, strokes, [(0, 1), (0, 0), (1, 1)]) @ weight_vector(model, weights)
        assert (whole - sum(parts)) * (1 if together else -1) > 1


def test_a_released_files_weights_keep_their_meaning():
    model, released = Model.load(), {"(any)": 1, "(best probability)": 2, "(entropy)": 3, "house": 4}
    chances = np.exp(model.logits([shapes.house()])[0].astype(float))
    chances /= chances.sum()
    expected = (
        1 + 2 * chances.max() - 3 * chances @ np.log(chances) + 4 * chances[model.categories.index("house")] ** 0.5
    )
    found = terms(model, shapes.house(), [(0, len(shapes.house()) - 1), (0, 0)]) @ weight_vector(model, released)
    assert found[0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("scenes", "options", "message"),
    [
        ([shapes.scene("cup")], {}, "No scene has two objects"),
        (SCENES, {"drawings": "nowhere"}, "not a folder of Quick Draw"),
        (SCENES, {"out": "nowhere/own.onnx"}, "a folder that exists"),
        (SCENES, {"start": __file__}, "is damaged"),
        (SCENES, {"start": "nowhere.onnx"}, "nowhere.onnx"),
        (SCENES, {"steps": "-1"}, "cannot be negative"),
    ],
)
def test_unusable_input_is_refused_before_training(tmp_path, scenes, options, message):
    flags = [f"--{name}={value}" for name, value in ({"out": tmp_path / "own.onnx"} | options).items()]
    with pytest.raises(CommandError, match=message):
        call_command("grouping", write(tmp_path / "s.jsonl", scenes), *flags)


def test_a_damaged_file_and_a_later_format_are_named():
    with pytest.raises(InputError, match="own is damaged"):
        GroupingModel(SHIPPED.read_bytes()[:5000], "own")
    later = onnx.load(SHIPPED)
    onnx.helper.set_model_props(later, {"sketchweb_grouping": "2"})
    with pytest.raises(InputError, match="not a grouping network of format 1"):
        GroupingModel(later.SerializeToString())


def test_training_and_serving_give_a_run_the_same_chance():
    scores = np.random.default_rng(0).normal(0, 2, (5, 5))
    loss = run_loss(torch.tensor(scores)[None], torch.zeros(1, 5))
    assert np.exp(-loss.item()) == pytest.approx(segmentation.run_probabilities(scores)[0, 4], rel=1e-5)


def test_a_seed_gives_the_same_practice_scenes():
    first, again, other = (ink_of(SceneGenerator(SCENES, [], seed)) for seed in (1, 1, 2))
    assert first == again != other


def ink_of(generator):
    return [stroke.tolist() for _ in range(20) for drawn in generator.scene() for stroke in drawn.strokes]


@given(st.lists(st.integers(3, 9), min_size=2, max_size=6), st.integers(0, 1000))
def test_going_back_delays_a_few_strokes_and_loses_none(sizes, seed):
    order = delay_strokes(sizes, Random(seed))
    assert sorted(order) == list(range(sum(sizes)))
    assert 1 <= sum(index < max(order[: position + 1]) for position, index in enumerate(order)) <= 3
