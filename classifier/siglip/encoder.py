"""Drawings and category names as unit vectors in SigLIP's space."""

import string
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from threading import Lock

import cv2
import numpy as np
from safetensors import safe_open

from classifier.devices import chosen_device
from classifier.raster import Segments, rasterise
from classifier.siglip import files, transformer
from classifier.siglip.runtimes import Floats, OnnxTower, Read, TorchTower
from classifier.siglip.transformer import WIDTH

PATCH, PUBLISHED_GRID, GRID = 16, 14, 10  # 160 px is as accurate on sketches as the published 224, at half the cost
RASTER = 80  # drawn at half size and enlarged, which gives the bold lines that SigLIP reads best
TOKENS, END = 64, 1
PROMPT = "a simple line drawing of a {}"
NO_PUNCTUATION = str.maketrans("-/", "  ", string.punctuation.replace("-", "").replace("/", ""))


class Encoder:
    """Safe to share among threads. Each tower is loaded on first use."""

    def __init__(self, folder: Path, device: str) -> None:
        self._folder, self._device = folder, device
        self._names: dict[str, Floats] = {}
        self._lock = Lock()

    @cached_property
    def vision(self) -> OnnxTower | TorchTower:
        return self._start(transformer.vision, self._read_vision)

    def drawings(self, drawings: Sequence[Segments]) -> Floats:
        """At most `vision.batch` of them."""
        patches = pictures(drawings).reshape(-1, GRID, PATCH, GRID, PATCH).swapaxes(2, 3)
        return unit(self.vision(patches.reshape(len(drawings), GRID**2, PATCH**2))[:, 0])

    def names(self, names: Sequence[str]) -> Floats:
        with self._lock:
            if missing := [name for name in dict.fromkeys(names) if name not in self._names]:
                self._names |= zip(missing, self._texts([PROMPT.format(name) for name in missing]), strict=True)
            return np.array([self._names[name] for name in names]).reshape(-1, WIDTH)

    def _texts(self, texts: Sequence[str]) -> Floats:
        """Names are few and remembered, so this tower is not kept."""
        from sentencepiece import SentencePieceProcessor

        tokeniser = SentencePieceProcessor(str(self._folder / files.TOKENISER))
        pieces = tokeniser.encode([text.lower().translate(NO_PUNCTUATION) for text in texts])
        ids = np.array([(each[: TOKENS - 1] + [END] * TOKENS)[:TOKENS] for each in pieces])
        tower = self._start(transformer.text, lambda name: self._read(f"text_model.{name}"))
        table = self._read("text_model.embeddings.token_embedding.weight")
        batches = (table[ids[first : first + tower.batch]] for first in range(0, len(ids), tower.batch))
        return unit(np.vstack([tower(batch)[:, -1] for batch in batches]))

    def _start(self, tower: transformer.Tower, read: Read) -> OnnxTower | TorchTower:
        return OnnxTower(tower, read) if self._device == "cpu" else TorchTower(tower, read, self._device)

    def _read(self, name: str) -> Floats:
        with safe_open(self._folder / files.WEIGHTS, "numpy") as file:
            return file.get_tensor(name)

    def _read_vision(self, name: str) -> Floats:
        """The published tensors, fitted to grey pictures of `GRID` patches a side."""
        layer, _, kind = name.rpartition(".")
        if layer.startswith("head.attention.") and not layer.endswith("out_proj"):
            return np.split(self._read(f"vision_model.head.attention.in_proj_{kind}"), 3)["qkv".index(layer[-6])]
        tensor = self._read(f"vision_model.{name}")
        if name == "embeddings.patch_embedding.weight":
            return tensor.sum(1).reshape(WIDTH, -1)
        if name == "embeddings.position_embedding.weight":
            planes = tensor.T.reshape(WIDTH, PUBLISHED_GRID, PUBLISHED_GRID).copy()
            resized = [cv2.resize(plane, (GRID, GRID), interpolation=cv2.INTER_CUBIC) for plane in planes]
            return np.array(resized, np.float32).reshape(WIDTH, -1).T
        return tensor


def pictures(drawings: Sequence[Segments]) -> Floats:
    """Black on white, from -1 to 1."""
    return 1 - np.array([cv2.resize(ink, (GRID * PATCH,) * 2) for ink in rasterise(drawings, RASTER)[:, 0]])


def unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@cache
def shared_encoder() -> Encoder:
    """One for the process, whichever models use it."""
    return Encoder(files.find(), chosen_device())
