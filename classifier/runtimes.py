"""The two ways to run a network's body, from segments to features: ONNX Runtime on a CPU, torch on a GPU."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from classifier.raster import Segments, rasterise
from classifier.weights import Weights


class Runtime(Protocol):
    batch: int

    def __call__(self, drawings: Sequence[Segments]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Logits and features of at most `batch` drawings."""


class OnnxRuntime:
    batch = 4  # larger batches fall out of the processor's cache

    def __init__(self, weights: Weights) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        tensors = weights.with_prefix("body.")
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(tensor) for tensor in tensors.values()]
        options.add_external_initializers(list(tensors), values)
        graph = weights.tensors["onnx"].tobytes()
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._initialisers = tensors, values  # the session borrows their memory
        self._size = weights.card.size
        self._head = weights.with_prefix("head.")

    def __call__(self, drawings: Sequence[Segments]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        (features,) = self._session.run(None, {"images": rasterise(drawings, self._size)})
        # vecdot keeps to this thread, where a matrix product would wake the BLAS library's pool
        return np.vecdot(features[:, None], self._head["weight"]) + self._head["bias"], features


class TorchRuntime:
    batch = 512

    def __init__(self, weights: Weights, device: str) -> None:
        from classifier.network import Network

        self._network = Network.from_weights(weights).eval().to_device(device)
        self._size, self._device = weights.card.size, device

    def __call__(self, drawings: Sequence[Segments]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        import torch

        with torch.inference_mode():
            features = self._network.body(rasterise(drawings, self._size, torch, self._device))
            return self._network.head(features).cpu().numpy(), features.cpu().numpy()
