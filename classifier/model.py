"""One object's strokes to category scores."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from classifier.devices import chosen_device, usable_cores
from classifier.raster import Segments, to_segments
from classifier.runtimes import OnnxRuntime, Runtime, TorchRuntime
from classifier.weights import Weights
from ink.errors import InputError
from ink.scene import Stroke

SHIPPED = Path(__file__).with_name("sketchweb.safetensors")
SHIPPED_LOOK = Path(__file__).with_name("second-look.safetensors")
NAMED = ("fast", "full")
CACHE_SIZE = 16_384  # drawings, at about 1.6 kB each

Drawing = Sequence[Stroke]
Result = TypeVar("Result")


def chosen_model(choice: str | os.PathLike[str] | None = None) -> str | Path:
    """`fast`, `full` or a file: this choice, else that of `SKETCHWEB_MODEL`, else `fast`."""
    choice = choice or os.environ.get("SKETCHWEB_MODEL") or "fast"
    if isinstance(choice, str) and choice.strip().lower() in NAMED:
        return choice.strip().lower()
    if not (path := Path(choice).expanduser()).exists():
        raise InputError(f"{path}: no such file. A model is `fast`, `full` or a model file")
    return path


def read_model(choice: str | Path) -> bytes:
    """The contents of a model file. `full` is the shipped network with the shipped second look."""
    if choice == "full":
        return Weights.from_bytes(SHIPPED.read_bytes()).with_look(SHIPPED_LOOK.read_bytes()).to_bytes()
    return (SHIPPED if choice == "fast" else Path(choice)).read_bytes()


class Model:
    """A trained network, safe to share among threads. Its runtime starts on first use."""

    by_name: tuple[str, ...] = ()
    """The last of `categories`, which it was never taught."""

    def __init__(self, weights: Weights, digest: str, threads: int | None = None) -> None:
        self.weights, self.digest = weights, digest
        self.name, self.categories = weights.card.name, weights.card.categories
        self.learned_from = frozenset(weights.card.learned_from)
        self._threads = threads or usable_cores()
        self._cache: LRUCache[bytes, NDArray[np.float32]] = LRUCache(CACHE_SIZE)
        self._lock = threading.Lock()

    @staticmethod
    def load(source: str | Path | bytes = "fast", *, threads: int | None = None) -> "Model":
        """Open `fast`, `full`, a model file or its contents. On a CPU, batches use `threads` cores, by default all."""
        from classifier.full import FullModel

        data = source if isinstance(source, bytes) else read_model(source)
        weights = Weights.from_bytes(data) if isinstance(source, bytes) else Weights.from_bytes(data, str(source))
        return (FullModel if weights.has_look else Model)(weights, hashlib.sha256(data).hexdigest(), threads)

    @property
    def fast(self) -> "Model":
        """The network alone, with no second look."""
        return self

    @property
    def accepted_names(self) -> tuple[str, ...] | None:
        """What a vocabulary may list. None: any name."""
        return self.categories

    def knowing(self, names: Iterable[str]) -> "Model":
        """The model that ranks as many of these names as it can."""
        return self

    def prepare(self) -> None:
        """Fetches whatever it needs that is not in its file, or says why it cannot."""

    @property
    def device(self) -> str:
        return chosen_device()

    @cached_property
    def runtime(self) -> Runtime:
        return OnnxRuntime(self.weights) if self.device == "cpu" else TorchRuntime(self.weights, self.device)

    def logits(self, drawings: Sequence[Drawing]) -> NDArray[np.float32]:
        """Logits (drawings, categories). Recent drawings are answered from a cache."""
        keys = [drawing_key(drawing) for drawing in drawings]
        with self._lock:
            cached = {key: self._cache[key] for key in keys if key in self._cache}
        missing = {key: drawing for key, drawing in zip(keys, drawings, strict=True) if key not in cached}
        logits = self._compute(list(missing.values()))
        with self._lock:
            for key, scores in zip(missing, logits, strict=True):
                cached[key] = self._cache[key] = scores.copy()  # a view would keep the batch alive
        return logits if len(missing) == len(keys) else np.array([cached[key] for key in keys])

    def _compute(self, drawings: Sequence[Drawing]) -> NDArray[np.float32]:
        return self.logits_and_features(drawings)[0]

    def logits_and_features(self, drawings: Sequence[Drawing]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The network's logits, and the features that are its last layer's input. This bypasses the cache."""
        if not drawings:
            categories, width = self.weights.tensors["head.weight"].shape
            return np.empty((0, categories), np.float32), np.empty((0, width), np.float32)
        logits, features = zip(*in_batches(self.runtime, drawings, self.runtime.batch, self._threads), strict=True)
        return np.vstack(logits), np.vstack(features)


def in_batches(
    run: Callable[[list[Segments]], Result], drawings: Sequence[Drawing], size: int, threads: int
) -> list[Result]:
    def run_batch(start: int) -> Result:
        return run([to_segments(drawing) for drawing in drawings[start : start + size]])

    # A thread per batch scales better than threads within a layer. On a GPU, two overlap preparing with running.
    starts = range(0, len(drawings), size)
    threads = min(len(starts), threads if chosen_device() == "cpu" else 2)
    if threads <= 1:
        return list(map(run_batch, starts))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(run_batch, starts))


def drawing_key(drawing: Drawing) -> bytes:
    digest = hashlib.sha256(repr([(stroke.shape, stroke.dtype.char) for stroke in drawing]).encode())
    for stroke in drawing:
        digest.update(stroke.tobytes())
    return digest.digest()
