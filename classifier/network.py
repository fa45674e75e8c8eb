"""The PyTorch networks, and their conversion to and from a model file."""

import logging
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import onnx
import onnxscript.optimizer
import torch
import torchvision
from torch import Tensor, nn

from classifier.weights import ModelCard, Tensors, Weights
from ink.errors import InputError


class Architecture(NamedTuple):
    build: Callable[[], nn.Module]
    """Torchvision's network."""
    stages: Callable[[Any], Iterable[nn.Module]]
    """Its parts before the last pooling."""
    features: int
    size: int


ARCHITECTURES = {
    "efficientnet_b0": Architecture(
        partial(torchvision.models.efficientnet_b0, stochastic_depth_prob=0.0), lambda net: net.features, 1280, 128
    ),
    "googlenet": Architecture(
        partial(torchvision.models.googlenet, aux_logits=False, init_weights=True),
        lambda net: list(net.children())[:-3],
        1024,
        224,
    ),
}


class Network(nn.Module):
    def __init__(self, architecture: str, categories: int) -> None:
        super().__init__()
        if architecture not in ARCHITECTURES:
            raise InputError(f"The architecture {architecture!r} is not one of {', '.join(ARCHITECTURES)}.")
        build, stages, features, _ = ARCHITECTURES[architecture]
        self.body = nn.Sequential(*stages(build()), nn.AdaptiveAvgPool2d(1), nn.Flatten())
        self.head = nn.Linear(features, categories)

    def forward(self, images: Tensor) -> Tensor:  # (n, 3, size, size) -> (n, categories)
        return self.head(self.body(images))

    def to_device(self, device: str) -> Self:
        return self.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        network = cls(weights.card.architecture, len(weights.card.categories))
        for prefix, module in (("body.", network.body), ("head.", network.head)):
            module.load_state_dict(
                {name: torch.from_numpy(tensor) for name, tensor in weights.with_prefix(prefix).items()}
            )
        return network

    def to_weights(self, card: ModelCard) -> Weights:
        """Kernels are kept in half precision, which halves the file; normalisation statistics need the full range."""
        tensors: Tensors = {
            name: (tensor.half() if tensor.ndim > 1 else tensor).cpu().contiguous().numpy()
            for name, tensor in self.state_dict().items()
            if tensor.is_floating_point()
        }
        return Weights(card, tensors | {"onnx": np.frombuffer(_weightless_graph(card), np.uint8)})


def export(module: nn.Module, size: int) -> onnx.ModelProto:
    """ONNX for a module that takes a batch of images, with its tensors named as in PyTorch."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            (torch.zeros(2, 3, size, size),),
            input_names=["images"],
            dynamic_shapes=({0: "n"},),
            optimize=False,  # it would merge and rename tensors; ONNX Runtime optimises as it loads
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    stored = {tensor.name for tensor in model.graph.initializer}
    for node in model.graph.node:  # rewrite two patterns that keep ONNX Runtime from using its fast kernels
        if node.op_type == "Conv" and not stored.issuperset(node.input[2:]):
            del node.input[2:]  # a bias of zeros, made at run time
        elif node.op_type == "ReduceMean":  # these networks average only over the whole image
            node.op_type = "GlobalAveragePool"
            del node.input[1:], node.attribute[:]
    onnxscript.optimizer.remove_unused_nodes(model)
    return model


def _weightless_graph(card: ModelCard) -> bytes:
    """The body as ONNX, with its tensors marked as external data."""
    model = export(Network(card.architecture, 1).body, card.size)
    graph = model.graph
    for tensor in graph.initializer:
        tensor.ClearField("raw_data")
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="safetensors")
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")  # stack traces, with the paths of the machine that trained
    graph.ClearField("value_info")
    return model.SerializeToString()
