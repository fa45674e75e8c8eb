"""The two ways to run a tower: ONNX Runtime with 8-bit products on a CPU, and torch on a GPU."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classifier.siglip.transformer import EPSILON, HEADS, WIDTH, Tower, Value

Floats = NDArray[np.float32]
Read = Callable[[str], Floats]
"""A tower's tensor, by name."""

WEIGHT_LEVELS = 63  # with 127, sums of products overflow on x86 processors that lack VNNI


class OnnxTower:
    """Builds the tower's graph by running it on names."""

    batch = 1  # activations are quantised by their range, so a batch would let one drawing change another's result

    def __init__(self, tower: Tower, read: Read) -> None:
        import onnxruntime
        from onnx import TensorProto, helper

        self._read, self._nodes = read, []  # type: ignore[var-annotated]
        self._tensors: dict[str, NDArray] = {}
        ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in ("x", tower(self, "x"))]
        stored = []
        for name, tensor in self._tensors.items():
            kind = helper.np_dtype_to_tensor_dtype(tensor.dtype)
            stored.append(TensorProto(name=name, dims=tensor.shape, data_type=kind, data_location=TensorProto.EXTERNAL))
            stored[-1].external_data.add(key="location", value="memory")
        sets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        graph = helper.make_graph(self._nodes, "tower", ends[0], ends[1], stored)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self._values = [onnxruntime.OrtValue.ortvalue_from_numpy(tensor) for tensor in self._tensors.values()]
        options.add_external_initializers(list(self._tensors), self._values)
        model = helper.make_model(graph, opset_imports=sets, ir_version=10).SerializeToString()
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def __call__(self, x: Floats) -> Floats:
        return self._session.run(None, {"x": x})[0]

    def _node(self, operator: str, *inputs: str | NDArray, **attributes: Any) -> str:
        from onnx import helper

        output = f"{operator}{len(self._nodes)}"
        names = [value if isinstance(value, str) else f"{output}.{number}" for number, value in enumerate(inputs)]
        self._tensors |= {n: np.ascontiguousarray(v) for n, v in zip(names, inputs, strict=True) if n is not v}
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def linear(self, x: Value, name: str) -> Value:
        weight, bias = self._read(f"{name}.weight"), self._read(f"{name}.bias")
        if not name.startswith("encoder"):
            return self._node("Add", self._node("MatMul", x, weight.T), bias)
        scales = np.abs(weight).max(1) / WEIGHT_LEVELS
        codes = np.rint(weight / scales[:, None]).astype(np.int8).T
        if not name.endswith("fc2"):
            return self._node("DynamicQuantizeMatMul", x, codes, scales, "", bias, domain="com.microsoft")
        # Here a few tokens are far larger than the rest, so each is brought to the same range first.
        largest = self._node("ReduceMax", self._node("Abs", x), self._node("Constant", value_ints=[-1]))
        product = self._node(
            "DynamicQuantizeMatMul", self._node("Div", x, largest), codes, scales, domain="com.microsoft"
        )
        return self._node("Add", self._node("Mul", product, largest), bias)

    def norm(self, x: Value, name: str) -> Value:
        return self._node(
            "LayerNormalization", x, self._read(f"{name}.weight"), self._read(f"{name}.bias"), epsilon=EPSILON
        )

    def gelu(self, x: Value) -> Value:
        return self._node("Gelu", x, approximate="tanh")

    def add(self, x: Value, y: Value) -> Value:
        return self._node("Add", x, y)

    def attend(self, query: Value, key: Value, value: Value) -> Value:
        return self._node("MultiHeadAttention", query, key, value, num_heads=HEADS, domain="com.microsoft")

    def constant(self, name: str, like: Value) -> Value:
        return self._node("Identity", self._read(name).reshape(1, -1, WIDTH))


class TorchTower:
    batch = 256

    def __init__(self, tower: Tower, read: Read, device: str) -> None:
        import torch

        self._tower, self._device, self._torch, self._functional = tower, device, torch, torch.nn.functional
        self._tensor = cache(lambda name: torch.tensor(read(name), device=device))

    def __call__(self, x: Floats) -> Floats:
        with self._torch.inference_mode():
            return self._tower(self, self._torch.tensor(x, device=self._device)).cpu().numpy()

    def linear(self, x: Value, name: str) -> Value:
        return self._functional.linear(x, self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias"))

    def norm(self, x: Value, name: str) -> Value:
        weight, bias = self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")
        return self._functional.layer_norm(x, (WIDTH,), weight, bias, EPSILON)

    def gelu(self, x: Value) -> Value:
        return self._functional.gelu(x, approximate="tanh")

    def add(self, x: Value, y: Value) -> Value:
        return x + y

    def attend(self, query: Value, key: Value, value: Value) -> Value:
        heads = (part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in (query, key, value))
        return self._functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)

    def constant(self, name: str, like: Value) -> Value:
        return self._tensor(name).expand(len(like), -1, -1)
