import json
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import safetensors.torch
import torch
import torchvision
from django.core.management import CommandError, call_command

from classifier.augment import jitter
from classifier.model import SHIPPED, Model
from classifier.network import Network
from classifier.raster import to_segments
from classifier.runtimes import TorchRuntime
from classifier.training.batches import Batches
from classifier.training.data import read_examples
from classifier.training.loop import Trainer
from classifier.training.recipe import Recipe
from classifier.training.start import network_from, read_start
from ink.errors import InputError
from ink.formats.scene_json import scene_to_dict
from tests.classifier.files import write_quickdraw
from tests.shapes import heart, house, scene, star, sun

SMALL = Recipe(steps=3, batch=4)
SCENE = scene("star", "tree", "cloud")


@pytest.fixture
def quickdraw(tmp_path):
    return write_quickdraw(tmp_path / "quickdraw", ["house", "sun"], 6)


@pytest.fixture
def scenes(tmp_path):
    """A scene whose star has a label that the shipped model lacks."""
    (path := tmp_path / "scenes.jsonl").write_text(
        json.dumps(scene_to_dict(SCENE)).replace('"star"', '"Sheriff_Badge"')
    )
    return path


def test_a_limit_holds_for_each_quick_draw_file_and_not_for_scenes(quickdraw, scenes):
    examples = read_examples([quickdraw, scenes], limit=2)
    assert [example.label for example in examples.lone] == ["house", "house", "sun", "sun"]
    assert len(examples.in_scenes) == 3


def test_labels_outside_the_kept_categories_are_counted(scenes):
    examples = read_examples([scenes], categories=["tree", "cloud"])
    assert (examples.labels, examples.left_out) == ({"tree", "cloud"}, {"sheriff badge": 1})


def test_quick_draws_yoga_trains_person_and_a_scenes_yoga_trains_yoga(tmp_path):
    ink = [[[0, 9], [0, 9]]]
    (tmp_path / "yoga.ndjson").write_text(json.dumps({"word": "yoga", "drawing": ink}))
    (tmp_path / "gym.json").write_text(json.dumps({"participant": "1", "label": "yoga", "strokes": ink}))
    examples = read_examples([tmp_path / "yoga.ndjson", tmp_path / "gym.json"])
    assert [example.label for example in (*examples.lone, *examples.in_scenes)] == ["person", "yoga"]


def test_a_batch_has_its_share_of_scene_objects(quickdraw, scenes):
    examples = read_examples([quickdraw, scenes])
    categories = sorted(examples.labels)
    _, targets = Batches(examples, categories, Recipe(batch=20, scene_share=0.25), tuning=True)[0]
    assert len(targets) == 20
    assert sum(categories[target] in ("house", "sun") for target in targets) == 15


def test_fine_tuning_gives_a_model_that_knows_a_new_category_and_its_scenes(quickdraw, scenes, tmp_path):
    output = tmp_path / "mine.safetensors"
    recipe = [
        "--start",
        "shipped",
        "--freeze",
        "9",
        "--steps",
        "20",
        "--batch",
        "12",
        "--rate",
        "0.01",
        "--scene-share",
        "0.6",
    ]
    call_command("train", quickdraw, scenes, "--output", output, *recipe)
    model, shipped = Model.load(output), Model.load()
    assert (model.name, model.categories) == ("mine", (*shipped.categories, "sheriff badge"))
    assert model.learned_from > shipped.learned_from | {SCENE.fingerprint}
    best = model.logits([star(), house(), sun()]).argmax(1)
    assert [model.categories[column] for column in best] == ["sheriff badge", "house", "sun"]
    assert not list(tmp_path.glob("*.checkpoint*"))


def test_googlenet_trains_from_nothing_and_serves_as_torch_computes_it(quickdraw, tmp_path):
    output = tmp_path / "paper.safetensors"
    call_command(
        "train", quickdraw, "--output", output, *["--architecture", "googlenet", "--steps", "1", "--batch", "2"]
    )
    model = Model.load(output)
    assert (model.weights.card.size, model.categories) == (224, ("house", "sun"))
    expected, _ = TorchRuntime(model.weights, "cpu")([to_segments(house())])
    np.testing.assert_allclose(model.logits([house()]), expected, rtol=1e-2, atol=1e-3)


def test_a_resumed_run_ends_exactly_where_an_unbroken_one_does(quickdraw, tmp_path):
    examples, checkpoint = read_examples([quickdraw]), tmp_path / "checkpoint"
    unbroken, broken, resumed = (Trainer(examples, SMALL, None, "test", "cpu") for _ in range(3))
    losses = list(unbroken.steps())
    assert list(islice(broken.steps(), 1)) == losses[:1]
    broken.save(checkpoint)
    resumed.resume(checkpoint)
    assert list(resumed.steps()) == losses[1:]
    torch.testing.assert_close(resumed.network.state_dict(), unbroken.network.state_dict(), rtol=0, atol=0)

    other = Trainer(examples, replace(SMALL, seed=1), None, "test", "cpu")
    assert next(other.steps()) != losses[0]
    with pytest.raises(InputError, match="other settings: seed"):
        other.resume(checkpoint)


def test_fine_tuning_on_a_cpu_changes_every_parameter_that_is_not_frozen(quickdraw):
    start = read_start(SHIPPED, "efficientnet_b0")
    trainer = Trainer(read_examples([quickdraw]), replace(SMALL, steps=1, freeze=7), start, "test", "cpu")
    list(trainer.steps())
    before, after = Network.from_weights(start).state_dict(), trainer.network.state_dict()
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    learning = ("body.7.", "body.8.", "head.")
    assert changed == {name for name, _ in trainer.network.named_parameters() if name.startswith(learning)}


def test_torchvision_weights_can_be_the_start(tmp_path):
    whole = torchvision.models.efficientnet_b0(num_classes=2).eval()
    path = tmp_path / "plain.safetensors"
    safetensors.torch.save_file(whole.state_dict(), path, {"categories": '["Yoga", "The Mona Lisa"]'})
    start = read_start(path, "efficientnet_b0")
    assert start.card.categories == ("person", "the mona lisa")
    ours = network_from(start, start.card.categories)
    torch.testing.assert_close(list(ours.state_dict().values()), list(whole.state_dict().values()))
    with pytest.raises(InputError, match="torchvision's googlenet"):
        read_start(path, "googlenet")

    safetensors.torch.save_file(whole.state_dict(), path, {"categories": '["yoga", "Person"]'})
    assert read_start(path, "efficientnet_b0").card.categories == ("yoga", "person")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--resume", "no .*checkpoint to resume"),
        ("--freeze 3", "add --start"),
        ("--start shipped --freeze 30", "has 9 stages"),
        ("--start shipped --architecture googlenet", "starting model is efficientnet_b0"),
        ("--scene-share 0.9 --staged-share 0.9", "more than 1"),
    ],
)
def test_options_that_cannot_work_are_refused_and_nothing_is_written(quickdraw, tmp_path, options, cause):
    with pytest.raises(CommandError, match=cause):
        call_command("train", quickdraw, "--output", tmp_path / "out.safetensors", *options.split())
    assert not list(tmp_path.glob("out*"))


def test_an_unfinished_run_is_not_overwritten(quickdraw, tmp_path):
    (tmp_path / "out.safetensors.checkpoint").write_bytes(b"hours of work")
    with pytest.raises(CommandError, match="Add --resume"):
        call_command("train", quickdraw, "--output", tmp_path / "out.safetensors")


def test_only_new_adds_the_common_labels_and_leaves_every_other_score_alone(quickdraw, tmp_path, capsys):
    hearts = [[line.T.tolist() for line in jitter(list(heart()), np.random.default_rng(n))] for n in range(6)]
    lines = [{"word": "heart", "drawing": ink} for ink in hearts] + [{"word": "rarity", "drawing": hearts[0]}]
    (tmp_path / "new.ndjson").write_text("\n".join(map(json.dumps, lines)))
    options = ("--start", "shipped", "--only-new", "--output", tmp_path / "more.safetensors")
    call_command("train", quickdraw, tmp_path / "new.ndjson", "--min-examples", 2, *options)
    before, after = Model.load(), Model.load(tmp_path / "more.safetensors")
    assert after.categories == (*before.categories, "heart") and "rarity (1)" in capsys.readouterr().err
    logits = after.logits([heart(), house()])
    assert [after.categories[column] for column in logits.argmax(1)] == ["heart", "house"]
    assert np.array_equal(logits[:, :-1], before.logits([heart(), house()]))
    with pytest.raises(CommandError, match="no label that the model lacks"):
        call_command("train", quickdraw, *options)
