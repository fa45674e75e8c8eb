import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors.numpy
from msgspec.structs import replace

from benchmarks.network import VARIANTS
from classifier.model import SHIPPED, Model
from classifier.raster import to_segments
from classifier.runtimes import TorchRuntime
from classifier.weights import FORMAT, Weights
from ink.errors import InputError
from ink.names import normalise
from ink.vocabulary import PAPER
from tests.shapes import SHAPES, arc, house, sun, tree

DRAWINGS = [draw() for draw in SHAPES.values()]


@pytest.fixture(scope="module")
def model():
    return Model.load()


def names(model, drawings):
    return [model.categories[column] for column in model.logits(drawings).argmax(1)]


def test_the_shipped_model_is_small_and_has_every_category(model):
    assert SHIPPED.stat().st_size < 25_000_000
    assert len(set(model.categories)) >= 345
    assert set(PAPER) <= set(model.categories)
    assert all(normalise(name) == name for name in model.categories)


def test_it_names_plain_shapes(model):
    assert names(model, DRAWINGS) == list(SHAPES)


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_same_shape_gets_the_same_label(model, variant):
    assert names(model, [VARIANTS[variant](drawing) for drawing in DRAWINGS]) == list(SHAPES)


def test_a_dot_gets_finite_scores(model):
    assert np.isfinite(model.logits([[np.array([[5.0, 5]])]])).all()


def test_no_drawings_give_an_empty_table(model):
    assert model.logits([]).shape == (0, len(model.categories))


def test_only_ink_that_changed_goes_through_the_network(monkeypatch):
    model = Model.load()
    first = model.logits([house(), tree()]).copy()
    run, sizes = model.logits_and_features, []
    monkeypatch.setattr(model, "logits_and_features", lambda drawings: sizes.append(len(drawings)) or run(drawings))
    again = model.logits([tree(), sun(), house(), sun(), house()[:2]])
    assert sizes == [2]
    assert np.array_equal(again[[2, 0]], first)
    assert np.array_equal(again[1], again[3])


def test_changing_a_result_does_not_change_the_next():
    model = Model.load()
    model.logits([house()])[:] = 0
    assert names(model, [house()]) == ["house"]


def test_threads_and_batches_do_not_change_scores():
    alone = np.vstack([Model.load(threads=1).logits([drawing]) for drawing in DRAWINGS[:2]])
    shared = Model.load(threads=3)
    with ThreadPoolExecutor(3) as pool:
        for logits in pool.map(shared.logits, [DRAWINGS] * 3):
            np.testing.assert_allclose(logits[:2], alone, atol=1e-4)


def test_the_gpu_path_run_on_a_cpu_agrees_with_onnx_runtime(model):
    logits, features = TorchRuntime(model.weights, "cpu")([to_segments(drawing) for drawing in DRAWINGS])
    expected = model.logits_and_features(DRAWINGS)
    np.testing.assert_allclose(logits, expected[0], atol=2e-2)
    np.testing.assert_allclose(features, expected[1], atol=2e-2)


def test_torch_is_imported_only_on_a_machine_with_a_gpu_driver():
    program = (
        "import ctypes.util, sys, numpy; from classifier.model import Model; Model.load().logits([[numpy.eye(2)]]); "
        "sys.exit('torch' in sys.modules and not ctypes.util.find_library('cuda'))"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_a_file_and_its_bytes_are_the_same_model(model):
    other = Model.load(SHIPPED.read_bytes())
    assert (other.digest, other.name, other.categories) == (model.digest, model.name, model.categories)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (lambda: b"", "not a safetensors file"),
        (lambda: SHIPPED.read_bytes()[:1_000_000], "cut off"),
        (lambda: safetensors.numpy.save({"a": np.zeros(1)}), "not a Sketchweb model"),
    ],
)
def test_another_kind_of_file_is_refused_by_name(tmp_path, contents, cause):
    (path := tmp_path / "mine.safetensors").write_bytes(contents())
    with pytest.raises(InputError, match=rf"mine\.safetensors.*{cause}"):
        Model.load(path)


def test_a_later_format_is_refused(model):
    later = Weights(replace(model.weights.card, format=FORMAT + 1), model.weights.tensors)
    with pytest.raises(InputError, match="later Sketchweb"):
        Model.load(later.to_bytes())


def test_it_names_things_that_only_scenes_taught_it(model):
    sides = [np.array([(0.0, y), (300, y + 2)]) for y in (0, 70)]
    road = [*sides, *(np.array([(x, 36.0), (x + 30, 36)]) for x in range(15, 290, 60))]
    assert names(model, [road, [arc(0, 0, 100, 40), arc(0, 0, 65, 24)]]) == ["road", "plate"]
