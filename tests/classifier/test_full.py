"""The full model, with SigLIP's real weights."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import softmax

import sketchweb
from classifier import full
from classifier.model import Model
from classifier.raster import to_segments
from classifier.siglip import files
from classifier.siglip.encoder import Encoder, shared_encoder
from classifier.siglip.runtimes import TorchTower
from ink.errors import InputError
from ink.formats.scene_json import scene_to_line
from ink.scene import Scene, SceneObject
from recognition.recogniser import Recogniser
from relations.graph import Graph
from sketchweb.launcher.services import free_port
from tests.shapes import SHAPES, heart, house, scene, sun

DRAWINGS = [draw() for draw in SHAPES.values()]


@pytest.fixture(scope="module")
def model():
    return Model.load("full")


def best(model, drawings, vocabulary=None):
    scenes = [[SceneObject(strokes)] for strokes in drawings]
    return [ranked.guesses[0].label for (ranked,) in Recogniser(model, Graph.load(), "cnn", vocabulary).rank(scenes)]


def test_siglip_alone_matches_drawings_to_their_names():
    names = ["house", "sun", "umbrella", "ladder", "star"]
    embeddings = full.embed([SHAPES[name]() for name in names])
    assert (embeddings @ shared_encoder().names(names).T).argmax(1).tolist() == list(range(len(names)))


def test_the_gpu_path_run_on_a_cpu_agrees_with_onnx_runtime(monkeypatch):
    encoder = Encoder(files.find(), "cpu")
    monkeypatch.setattr(encoder, "_start", lambda tower, read: TorchTower(tower, read, "cpu"))
    exact = encoder.drawings([to_segments(house()), to_segments(sun())]), encoder.names(["house", "sun"])
    quantised = full.embed([house(), sun()]), shared_encoder().names(["house", "sun"])
    for ours, theirs in zip(exact, quantised, strict=True):
        assert (ours @ theirs.T).argmax(1).tolist() == [0, 1]
        assert np.vecdot(ours, theirs).min() > 0.97


def test_it_names_plain_shapes_and_revises_only_what_the_network_doubts(model):
    assert best(model, DRAWINGS) == list(SHAPES)
    drawings = [*DRAWINGS, heart()]
    first, both = (softmax(each.logits(drawings), 1) for each in (Model.load(), model))
    revised = np.abs(first - both).max(1) > 1e-4
    assert revised[-1] and not revised.all()
    assert first[~revised].max(1).min() >= first[revised].max(1).max()


def test_a_drawing_scores_the_same_in_any_company(model):
    np.testing.assert_allclose(Model.load("full").logits([heart()])[0], model.logits([sun(), heart()])[1], atol=1e-3)


def test_any_name_is_ranked_with_no_training(model):
    vocabulary = ["heart", "pretzel", "house", "sun"]
    assert "heart" not in model.categories
    assert best(model, [heart(), house(), sun()], vocabulary) == ["heart", "house", "sun"]
    assert best(model, [house(), heart()], ["cottage", "heart", "tent"]) == ["cottage", "heart"]
    assert "heart" not in Recogniser(Model.load(), Graph.load(), "cnn", vocabulary).categories


@pytest.mark.parametrize("method", ["context", "paper", "paper-product"])
def test_names_work_with_context(method):
    drawn = Scene("", (SceneObject(house(), "house"), SceneObject(heart(300))))
    [result] = sketchweb.classify(drawn, model="full", method=method, vocabulary=["heart", "house", "ladder"])
    assert result.labels == ["house", "heart"]


def test_too_many_names_are_refused_before_any_is_read(model):
    with pytest.raises(InputError, match="At most 500"):
        model.knowing(f"thing {number}" for number in range(full.MAX_NAMES + 1))


@pytest.fixture
def command(tmp_path):
    (tmp_path / "in.jsonl").write_text(scene_to_line(Scene("s", (SceneObject(heart()),))))
    (tmp_path / "names.txt").write_text("Heart\nhous\nsun")
    (tmp_path / "known.jsonl").write_text(scene_to_line(scene("house", "sun")))

    def run(line, **environment):
        program = [sys.executable, "-X", "importtime", "-m", "sketchweb", *line.split()]
        return subprocess.run(program, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True)

    return run


def test_the_command_reads_weights_from_a_folder_and_needs_no_torch(command):
    offline = {"HF_HUB_OFFLINE": "1", "SKETCHWEB_SIGLIP": str(files.find()), "SKETCHWEB_DEVICE": "cpu"}
    done = command("classify in.jsonl --vocabulary names.txt", SKETCHWEB_MODEL="full", **offline)
    assert done.stdout.splitlines()[1].startswith("s,0,0,1,heart,")
    assert 'Known by name alone: "heart"' in done.stderr and '"hous" (did you mean "house"' in done.stderr
    assert "| torch" not in done.stderr.replace("  ", "")


@pytest.mark.parametrize("line", ["classify known.jsonl --relabel --model full", "up --port 0"])
def test_offline_it_refuses_even_where_the_network_would_do(command, tmp_path, line):
    empty = {"HF_HUB_CACHE": str(tmp_path / "hub"), "SKETCHWEB_DATA_DIR": str(tmp_path / "data")}
    done = command(line, HF_HUB_OFFLINE="1", SKETCHWEB_MODEL="full", **empty)
    assert (done.returncode, done.stdout) == (1, "")
    assert "cannot be downloaded" in done.stderr and "SKETCHWEB_SIGLIP" in done.stderr


def test_a_hub_that_does_not_answer_gets_one_sentence(command, tmp_path):
    hub = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "no_proxy": "127.0.0.1", "HF_HUB_CACHE": str(tmp_path)}
    done = command("classify in.jsonl --model full", **hub)
    [said] = [line for line in done.stderr.splitlines() if not line.startswith("import time:")]
    assert "huggingface.co does not answer" in said


def test_a_folder_with_a_cut_off_file_is_refused_by_name(tmp_path, monkeypatch):
    (tmp_path / files.WEIGHTS).write_bytes(b"half")
    monkeypatch.setenv("SKETCHWEB_SIGLIP", str(tmp_path))
    with pytest.raises(InputError, match=r"model\.safetensors is missing, cut off"):
        files.find()


def test_a_network_can_be_given_a_second_look(command, tmp_path, model):
    assert command("second-look known.jsonl --model full --output mine.safetensors").returncode == 0
    mine = Model.load(tmp_path / "mine.safetensors")
    assert (mine.look.counts - model.look.counts).sum() == 2
    assert mine.learned_from - model.learned_from == {scene("house", "sun").fingerprint}
    assert best(mine, [heart(), sun()], ["heart", "sun"]) == ["heart", "sun"]
