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
from scipy.optimize import minimize
from scipy.special import expit, logit
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from classifier.model import Model
from ink.scene import Scene, Stroke
from recognition.grouping import objectness, segmentation
from recognition.grouping.features import PAIR_FEATURES, STROKE_FEATURES, WindowFeatures, extract_features
from recognition.grouping.network import STROKE, GroupingNetwork
from recognition.grouping.runtime import FORMAT, GroupingModel, Outputs, grouping_model
from recognition.grouping.synthetic import SceneGenerator, delay_strokes

MAX_WINDOW = 52  # strokes in a window
STROKES_PER_BATCH = 400
LEARNING_RATE = 3e-3


def train(generator: SceneGenerator, model: Model, steps: int, questions: int) -> bytes:
    """Return a file for `GroupingModel`. With no steps, it holds the network in use with new objectness weights."""
    network = (
        GroupingModel(_export(_fit_network(generator, steps), generator.learned_from)) if steps else grouping_model()
    )
    file = onnx.load_from_string(network.data)
    metadata = {entry.key: entry.value for entry in file.metadata_props}
    metadata["wholeness"] = json.dumps(_fit_objectness(generator, network, model, questions))
    metadata["learned_from"] = " ".join(sorted(network.learned_from | generator.learned_from))
    onnx.helper.set_model_props(file, metadata)
    return file.SerializeToString()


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
        windows = sorted((_window(generator, categories) for _ in range(512)), key=len)
        batches = []
        while windows:
            count = min(STROKES_PER_BATCH // len(windows[0]), 24)
            batches.append([window[-len(windows[0]) :] for window in windows[:count]])
            windows = windows[count:]
        generator.random.shuffle(batches)
        for batch in batches:
            columns = [tuple(zip(*window, strict=True)) for window in batch]
            rows = [(*extract_features(strokes), owners, labels) for strokes, owners, labels in columns]
            yield [torch.from_numpy(np.array(column)) for column in zip(*rows, strict=True)]


def _run_loss(runs: Tensor, owners: Tensor) -> Tensor:
    """Minus the log-probability of the true cuts. The sum over all ways to cut is one triangular solve."""
    n = runs.shape[1]
    runs = runs.clamp(-40, 12).double()
    steps = functional.pad(runs.exp().triu(), (1, 0, 0, 1))  # from the cut before stroke i to the one after stroke j
    identity = torch.eye(n + 1, dtype=torch.float64)
    total = torch.linalg.solve_triangular(identity - steps, identity[:, n:], upper=True)[:, 0, 0]
    starts = functional.pad(owners.diff() != 0, (1, 0), value=True)
    number = starts.cumsum(1)
    true = starts[:, :, None] & starts.roll(-1, 1)[:, None] & (number[:, :, None] == number[:, None])
    return (total.log().sum() - runs[true].sum()).float()


def _pair_loss(same: Tensor, owners: Tensor) -> Tensor:
    """A run's first two strokes count most: they show whether it rejoins an object or starts one."""
    starts = functional.pad(owners.diff() != 0, (1, 0))
    early = starts | functional.pad(starts[:, :-1], (1, 0))
    weights = (1.5 + 8 * early[:, None].expand_as(same).triu(1)) / owners.shape[1]
    together = (owners[:, :, None] == owners[:, None]).float()
    return functional.binary_cross_entropy_with_logits(same, together, weights, reduction="sum")


def _fit_network(generator: SceneGenerator, steps: int) -> GroupingNetwork:
    torch.manual_seed(generator.random.getrandbits(32))
    categories = {label: i for i, label in enumerate(generator.alone)}
    network = GroupingNetwork()
    category_head = nn.Linear(STROKE, len(categories) + 1)  # an auxiliary task: each stroke's category
    parameters = [*network.parameters(), *category_head.parameters()]
    optimiser = torch.optim.AdamW(parameters, LEARNING_RATE, (0.9, 0.98), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda i: min((i + 1) / 100, 1, 1.5 * (1 - i / steps)))
    for strokes, pairs, owners, labels in tqdm(
        islice(_batches(generator, categories), steps), "Training", total=steps, disable=None
    ):
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            runs, same, features = network(strokes, pairs)
            names = category_head(features).float()
        loss = (
            _run_loss(runs, owners)
            + _pair_loss(same, owners)
            + functional.cross_entropy(names.flatten(0, 1), labels.flatten(), reduction="sum") * 0.05
        )
        optimiser.zero_grad()
        (loss / STROKES_PER_BATCH).backward()
        nn.utils.clip_grad_norm_(parameters, 1)
        optimiser.step()
        schedule.step()
    return network.eval()


def _fit_objectness(
    generator: SceneGenerator, network: GroupingModel, model: Model, questions: int
) -> dict[str, float]:
    """Logistic regression on the runs that the network is unsure of, with its own log-odds as offsets."""
    rows, odds, truths = [], [], []
    with tqdm(desc="Asking the classifier", total=questions, disable=None) as progress:
        for _ in range(questions):  # ends even if the network is sure of every run
            scene = Scene("", tuple(generator.scene()))
            strokes = [stroke for drawn in scene.objects for stroke in drawn.strokes][:MAX_WINDOW]
            true = {(numbers[0], min(numbers[-1], len(strokes) - 1)) for numbers in scene.stroke_numbers()}
            probabilities = segmentation.run_probabilities(network(strokes).runs.astype(np.float64))
            runs = objectness.uncertain_runs(probabilities, MAX_WINDOW)
            rows += list(objectness.terms(model, [strokes[i : j + 1] for i, j in runs]))
            odds += [logit(probabilities[run]) for run in runs]
            truths += [run in true for run in runs]
            progress.update(len(runs))
            if len(rows) >= questions:
                break
    names = objectness.term_names(model)
    terms, offsets, whole = np.reshape(rows, (-1, len(names))), np.array(odds), np.array(truths)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = offsets + terms @ weights
        value = (np.logaddexp(0, scores) - whole * scores).sum() + weights @ weights / 2
        return value, (expit(scores) - whole) @ terms + weights

    fitted = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return dict(zip(names, fitted.round(3).tolist(), strict=True))


def _export(network: GroupingNetwork, learned_from: Iterable[str]) -> bytes:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    n = torch.export.Dim("n")
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            (torch.zeros(1, 5, STROKE_FEATURES), torch.zeros(1, 5, 5, PAIR_FEATURES)),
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
