"""One object's strokes to category scores."""

import hashlib
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from classifier.raster import to_segments
from classifier.runtimes import OnnxRuntime, Runtime, TorchRuntime, best_device
from classifier.weights import Weights
from ink.scene import Stroke

SHIPPED = Path(__file__).with_name("sketchweb.safetensors")
CACHE_SIZE = 16_384  # drawings, at about 1.6 kB each

Drawing = Sequence[Stroke]


def chosen_file(path: str | os.PathLike[str] | None = None) -> Path:
    """The model to use: this one, else the one that `SKETCHWEB_MODEL` names, else the shipped one."""
    return Path(path or os.environ.get("SKETCHWEB_MODEL") or SHIPPED)


class Model:
    """A trained network, safe to share among threads. Its runtime starts on first use."""

    def __init__(self, weights: Weights, digest: str, threads: int | None = None) -> None:
        self.weights, self.digest = weights, digest
        self.name, self.categories = weights.card.name, weights.card.categories
        self.learned_from = frozenset(weights.card.learned_from)
        self._threads = threads or os.cpu_count() or 1
        self._cache: LRUCache[bytes, NDArray[np.float32]] = LRUCache(CACHE_SIZE)
        self._lock = threading.Lock()

    @classmethod
    def load(cls, source: Path | bytes = SHIPPED, *, threads: int | None = None) -> Self:
        """Open a model file or its contents. On a CPU, large batches use `threads` cores, by default all."""
        if isinstance(source, bytes):
            data, weights = source, Weights.from_bytes(source)
        else:
            data = Path(source).read_bytes()
            weights = Weights.from_bytes(data, str(source))
        return cls(weights, hashlib.sha256(data).hexdigest(), threads)

    @property
    def device(self) -> str:
        return best_device()

    @cached_property
    def runtime(self) -> Runtime:
        return OnnxRuntime(self.weights) if self.device == "cpu" else TorchRuntime(self.weights, self.device)

    def logits(self, drawings: Sequence[Drawing]) -> NDArray[np.float32]:
        """Logits (drawings, categories). Recent drawings are answered from a cache."""
        keys = [_key(drawing) for drawing in drawings]
        with self._lock:
            cached = {key: self._cache[key] for key in keys if key in self._cache}
        missing = {key: drawing for key, drawing in zip(keys, drawings, strict=True) if key not in cached}
        logits = self.logits_and_features(list(missing.values()))[0]
        with self._lock:
            for key, scores in zip(missing, logits, strict=True):
                cached[key] = self._cache[key] = scores.copy()  # a view would keep the batch alive
        return logits if len(missing) == len(keys) else np.array([cached[key] for key in keys])

    def logits_and_features(self, drawings: Sequence[Drawing]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Logits, and the features that are the last layer's input. This bypasses the cache."""
        categories, width = self.weights.tensors["head.weight"].shape
        logits, features = (np.empty((len(drawings), columns), np.float32) for columns in (categories, width))
        if not drawings:
            return logits, features
        runtime = self.runtime

        def run_batch(start: int) -> None:
            rows = slice(start, start + runtime.batch)
            logits[rows], features[rows] = runtime([to_segments(drawing) for drawing in drawings[rows]])

        # A thread per batch scales better than threads within a layer. On a GPU, two overlap preparing with running.
        starts = range(0, len(drawings), runtime.batch)
        threads = min(len(starts), self._threads if self.device == "cpu" else 2)
        if threads == 1:
            for start in starts:
                run_batch(start)
        else:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(run_batch, starts))
        return logits, features


def _key(drawing: Drawing) -> bytes:
    digest = hashlib.sha256(repr([(stroke.shape, stroke.dtype.char) for stroke in drawing]).encode())
    for stroke in drawing:
        digest.update(stroke.tobytes())
    return digest.digest()
