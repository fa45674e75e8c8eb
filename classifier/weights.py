"""The model file: one safetensors file with the network's tensors, its categories and its input settings.

`body.*` and `head.*` are the PyTorch network's tensors. `onnx` is the body's ONNX graph without weights, so that a CPU
serves it without torch or an export. `memory.*` are features of training drawings, which adaptation rehearses.
`look.*`, if present, are a second look.
"""

from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from ink.errors import InputError

FORMAT = 1
LABEL_SMOOTHING = 0.1  # of labels, in training and in refitting alike, which keeps all categories' logits on one scale
Tensors = dict[str, NDArray]


class ModelCard(msgspec.Struct, frozen=True, kw_only=True):
    """A model's description, stored as JSON under the metadata key `sketchweb`."""

    format: int = FORMAT
    name: str
    architecture: str
    size: int
    """The input's side in pixels."""
    categories: tuple[str, ...]
    learned_from: tuple[str, ...] = ()
    """Fingerprints of scenes."""
    lineage: tuple[str, ...] = ()
    """How the weights came about, a line for each round of training."""


class _Version(msgspec.Struct):
    format: int


@dataclass(frozen=True)
class Weights:
    card: ModelCard
    tensors: Tensors

    @classmethod
    def from_bytes(cls, data: bytes, source: str = "The model") -> Self:
        tensors, metadata = read_safetensors(data, source)
        try:
            text = metadata["sketchweb"]
            if msgspec.json.decode(text, type=_Version).format > FORMAT:
                raise InputError(f"{source} was made by a later Sketchweb. Upgrade to open it.")
            card = msgspec.json.decode(text, type=ModelCard)
            complete = "onnx" in tensors and len(tensors["head.weight"]) == len(card.categories)
        except (KeyError, msgspec.DecodeError):
            complete = False
        if not complete:
            raise InputError(f"{source} is not a Sketchweb model. `sketchweb train` makes one.")
        return cls(card, tensors)

    def to_bytes(self) -> bytes:
        tensors = {name: np.ascontiguousarray(tensor) for name, tensor in self.tensors.items()}
        return safetensors.numpy.save(tensors, {"sketchweb": msgspec.json.encode(self.card).decode()})

    def with_prefix(self, prefix: str) -> Tensors:
        """The tensors whose names start with `prefix`, named without it, in single precision."""
        return {
            name.removeprefix(prefix): tensor.astype(np.float32)
            for name, tensor in self.tensors.items()
            if name.startswith(prefix)
        }

    @property
    def has_look(self) -> bool:
        return "look.names" in self.tensors

    def look_to_bytes(self) -> bytes:
        """The second look alone, as a file."""
        return type(self)(self.card, {n: t for n, t in self.tensors.items() if n.startswith("look.")}).to_bytes()

    def with_look(self, data: bytes) -> Self:
        """This network with a second look that `look_to_bytes` wrote for it."""
        tensors, metadata = read_safetensors(data, "The second look")
        card = msgspec.json.decode(metadata["sketchweb"], type=ModelCard)
        if card.categories != self.card.categories:
            raise InputError(
                "The second look is for a network with other categories. `sketchweb second-look` makes one."
            )
        return type(self)(card, self.tensors | tensors)

    def memory(self) -> NDArray[np.float32]:
        """Features of some training drawings of every category, a row each."""
        if "memory.codes" not in self.tensors:
            return np.empty((0, self.tensors["head.weight"].shape[1]), np.float32)
        return self.tensors["memory.codes"] * self.tensors["memory.scales"]

    def with_memory(self, features: NDArray[np.float32]) -> Self:
        """A copy whose `memory.*` tensors hold these features, quantised to int8."""
        scales = np.maximum(np.abs(features).max(1, keepdims=True), 1e-12) / 127
        memory = {"memory.codes": np.round(features / scales).astype(np.int8), "memory.scales": scales}
        return type(self)(self.card, self.tensors | memory)


def read_safetensors(data: bytes, source: str) -> tuple[Tensors, dict[str, str]]:
    """Tensors and metadata. The library reads metadata only from a path, and models also come as bytes."""
    try:
        tensors = safetensors.numpy.load(data)
    except (SafetensorError, KeyError) as error:
        raise InputError(f"{source} is not a safetensors file that can be used, or is cut off ({error}).") from error
    header = msgspec.json.decode(data[8 : 8 + int.from_bytes(data[:8], "little")])
    return tensors, header.get("__metadata__") or {}
