"""The weights that training starts from: a Sketchweb model, or a torchvision state dict saved as safetensors."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import msgspec
import torch

from classifier.network import ARCHITECTURES, Network
from classifier.weights import ModelCard, Weights, read_safetensors
from ink.errors import InputError
from ink.formats.quickdraw import rename_categories


def read_start(path: Path, architecture: str) -> Weights:
    """A state dict's categories are the JSON list `categories` in its metadata. Without one its head is unused."""
    data = path.read_bytes()
    tensors, metadata = read_safetensors(data, str(path))
    if "sketchweb" in metadata:
        return Weights.from_bytes(data, str(path))

    # The names differ, so tensors are matched by their order in torchvision's network. The file has no order.
    ours = Network(architecture, 1).state_dict()
    theirs = ARCHITECTURES[architecture].build().state_dict()
    try:
        renamed = {
            name: tensors[other]
            for (name, tensor), other in zip(ours.items(), theirs, strict=True)
            if tensor.is_floating_point()
        }
        categories = tuple(rename_categories(msgspec.json.decode(metadata.get("categories", "[]"), type=list[str])))
        shapes = {name: tuple(ours[name].shape) for name in renamed if name.startswith("body.")}
        fits = all(renamed[name].shape == shape for name, shape in shapes.items())
    except (KeyError, msgspec.DecodeError):
        fits = False
    if not fits or len(categories) not in (0, len(renamed["head.bias"])):
        raise InputError(f"{path} is neither a Sketchweb model nor the weights of torchvision's {architecture}.")
    lineage = (f"Started from {path.name} (sha256 {hashlib.sha256(data).hexdigest()[:16]})",)
    size = ARCHITECTURES[architecture].size
    card = ModelCard(name=path.stem, architecture=architecture, size=size, categories=categories, lineage=lineage)
    return Weights(card, renamed)


def network_from(start: Weights, categories: Sequence[str]) -> Network:
    """`categories` begins with the start's own. Each of the others begins as their average."""
    network = Network(start.card.architecture, len(categories))
    network.body.load_state_dict(
        {name: torch.from_numpy(tensor) for name, tensor in start.with_prefix("body.").items()}
    )
    if known := len(start.card.categories):
        for name, tensor in start.with_prefix("head.").items():
            rows = network.head.get_parameter(name).data
            rows[:known] = torch.from_numpy(tensor)
            rows[known:] = rows[:known].mean(0)
    return network
