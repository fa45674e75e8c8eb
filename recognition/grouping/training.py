"""Trains the grouping network."""

import json
import logging
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from classifier.protocol import Classifier
from ink.scene import Stroke
from recognition.grouping.features import PAIR_FEATURES, STROKE_FEATURES, WindowFeatures, extract_features
from recognition.grouping.losses import pair_loss, run_loss
from recognition.grouping.muon import Muon
from recognition.grouping.network import HEADS, STROKE, GroupingNetwork
from recognition.grouping.objectness_fit import fit_objectness
from recognition.grouping.runtime import FORMAT, GroupingModel, Outputs, grouping_model
from recognition.grouping.synthetic import SceneGenerator, delay_strokes

MAX_WINDOW = 52  # strokes in a window
STROKES_PER_BATCH = 400
LEARNING_RATE = 2e-3
WEIGHT_DECAY = 0.05


def train(
    generator: SceneGenerator, model: Classifier, steps: int, questions: int, start: GroupingModel | None = None
) -> bytes:
    """Return a file for `GroupingModel`. With no steps, it holds `start`, or the network in use, with a new term."""
    if steps:
        learned_from = generator.learned_from.union(start.learned_from if start else ())
        network = GroupingModel(_export(_fit_network(generator, steps, start), learned_from))
    else:
        network = start or grouping_model()
    file = onnx.load_from_string(network.data)
    metadata = {entry.key: entry.value for entry in file.metadata_props}
    metadata["wholeness"] = json.dumps(fit_objectness(_scenes(generator), network, model, questions))
    metadata["learned_from"] = " ".join(sorted(network.learned_from | generator.learned_from))
    onnx.helper.set_model_props(file, metadata)
    return file.SerializeToString()


def _scenes(generator: SceneGenerator) -> Iterator[tuple[list[Stroke], list[int]]]:
    """Finished scenes: their strokes, and each stroke's object."""
    while True:
        marks = [(stroke, owner) for owner, drawn in enumerate(generator.scene()) for stroke in drawn.strokes]
        yield [stroke for stroke, _ in marks[:MAX_WINDOW]], [owner for _, owner in marks[:MAX_WINDOW]]


class LabelledStroke(NamedTuple):
    stroke: Stroke
    owner: int
    category: int


def _window(generator: SceneGenerator, categories: dict[str | None, int]) -> list[LabelledStroke]:
    """A generated scene, often cut short, and sometimes with strokes added to an earlier object."""
    random, objects = generator.random, generator.scene()
    marks = [
        LabelledStroke(stroke[::-1] if random.random() < 0.05 else stroke, owner, categories.get(drawn.label, -100))
        for owner, drawn in enumerate(objects)
        for stroke in drawn.strokes
    ]
    if random.random() < 0.4:
        marks = [marks[i] for i in delay_strokes([len(drawn.strokes) for drawn in objects], random)]
    if random.random() < 0.4:
        marks = marks[: random.randint(1, len(marks))]
    return marks[-random.randint(MAX_WINDOW // 2, MAX_WINDOW) :]


def _batches(generator: SceneGenerator, categories: dict[str | None, int]) -> Iterator[list[Tensor]]:
    """Windows of like length go together and lose their first strokes, so that none needs padding."""
    while True:
        windows = sorted((w for _ in range(1024) if len(w := _window(generator, categories)) > 1), key=len)
        batches = []
        while windows:
            count = min(STROKES_PER_BATCH // len(windows[0]), 48)
            batches.append([window[-len(windows[0]) :] for window in windows[:count]])
            windows = windows[count:]
        generator.random.shuffle(batches)
        for batch in batches:
            columns = [tuple(zip(*window, strict=True)) for window in batch]
            rows = [(*extract_features(strokes), owners, labels) for strokes, owners, labels in columns]
            yield [torch.from_numpy(np.array(column)) for column in zip(*rows, strict=True)]


def _fit_network(generator: SceneGenerator, steps: int, start: GroupingModel | None) -> GroupingNetwork:
    torch.manual_seed(generator.random.getrandbits(32))
    categories = {label: i for i, label in enumerate(generator.alone)}
    network = _restore(start) if start else GroupingNetwork()
    category_head = nn.Linear(STROKE, len(categories) + 1)  # an auxiliary task: each stroke's category
    nn.init.zeros_(category_head.weight)  # it is not saved, and a random one would disturb a trained network
    parameters = [*network.parameters(), *category_head.parameters()]
    matrices = [tensor for tensor in network.parameters() if tensor.ndim == 2 and len(tensor) > HEADS]
    others = [tensor for tensor in parameters if all(tensor is not matrix for matrix in matrices)]
    optimisers = (
        Muon(matrices, LEARNING_RATE, WEIGHT_DECAY),
        torch.optim.AdamW(others, LEARNING_RATE, (0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True),
    )
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(optimiser, lambda i: min((i + 1) / 100, 1 - i / steps))
        for optimiser in optimisers
    ]
    for strokes, pairs, owners, labels in tqdm(
        islice(_batches(generator, categories), steps), "Training", total=steps, disable=None
    ):
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            runs, same, features = network(strokes, pairs)
            names = category_head(features).float()
        loss = (
            run_loss(runs, owners)
            + pair_loss(same, owners)
            + functional.cross_entropy(names.flatten(0, 1), labels.flatten(), reduction="sum") * 0.05
        )
        (loss / STROKES_PER_BATCH).backward()
        nn.utils.clip_grad_norm_(parameters, 1)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
    return network.eval()


def _restore(saved: GroupingModel) -> GroupingNetwork:
    """The inverse of `_export`, which keeps every name but the matrices': those come in the order of their use."""
    graph, network, layers = onnx.load_from_string(saved.data).graph, GroupingNetwork(), []
    tensors = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    hooks = [
        layer.register_forward_pre_hook(lambda *_, name=name: layers.append(f"{name}.weight"))
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Linear)
    ]
    network(*_blank_window())
    for hook in hooks:
        hook.remove()
    matrices = [
        tensors[node.input[1]].T for node in graph.node if node.op_type == "MatMul" and node.input[1] in tensors
    ]
    tensors.update(zip(layers, matrices, strict=True))
    network.load_state_dict({name: tensors[name] for name in network.state_dict()})
    return network


def _blank_window() -> tuple[Tensor, Tensor]:
    return torch.zeros(1, 5, STROKE_FEATURES), torch.zeros(1, 5, 5, PAIR_FEATURES)


def _export(network: GroupingNetwork, learned_from: Iterable[str]) -> bytes:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    n = torch.export.Dim("n")
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            _blank_window(),
            input_names=WindowFeatures._fields,
            output_names=Outputs._fields,
            dynamic_shapes=({1: n}, {1: n, 2: n}),
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]  # stack traces, with this machine's paths
    onnx.helper.set_model_props(model, {"sketchweb_grouping": FORMAT, "learned_from": " ".join(sorted(learned_from))})
    return model.SerializeToString()
