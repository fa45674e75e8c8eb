"""SigLIP's two towers, written once against a few operations that each runtime supplies.

Tensors are named as in the published file, without the tower's prefix.
"""

from collections.abc import Callable
from typing import Any, Protocol

WIDTH, HEADS, LAYERS, EPSILON = 768, 12, 12, 1e-6

Value = Any  # a tensor, or the name of one in a graph


class Operations(Protocol):
    def linear(self, x: Value, name: str) -> Value: ...
    def norm(self, x: Value, name: str) -> Value: ...
    def gelu(self, x: Value) -> Value: ...
    def add(self, x: Value, y: Value) -> Value: ...
    def attend(self, query: Value, key: Value, value: Value) -> Value: ...

    def constant(self, name: str, like: Value) -> Value:
        """A stored tensor as (n, tokens, WIDTH), repeated for each member of the batch that `like` is."""


Tower = Callable[[Operations, Value], Value]


def vision(ops: Operations, x: Value) -> Value:
    """From patches (n, patches, pixels) to (n, 1, WIDTH)."""
    x = ops.linear(x, "embeddings.patch_embedding")
    x = ops.norm(_encode(ops, x), "post_layernorm")
    x = _attention(ops, ops.constant("head.probe", x), x, "head.attention")
    return ops.add(x, _mlp(ops, ops.norm(x, "head.layernorm"), "head.mlp"))


def text(ops: Operations, x: Value) -> Value:
    """From embedded tokens to (n, tokens, WIDTH), of which the last stands for the text."""
    return ops.linear(ops.norm(_encode(ops, x), "final_layer_norm"), "head")


def _encode(ops: Operations, x: Value) -> Value:
    x = ops.add(x, ops.constant("embeddings.position_embedding.weight", x))
    for layer in (f"encoder.layers.{number}" for number in range(LAYERS)):
        normed = ops.norm(x, f"{layer}.layer_norm1")
        x = ops.add(x, _attention(ops, normed, normed, f"{layer}.self_attn"))
        x = ops.add(x, _mlp(ops, ops.norm(x, f"{layer}.layer_norm2"), f"{layer}.mlp"))
    return x


def _attention(ops: Operations, queries: Value, x: Value, name: str) -> Value:
    query, key, value = (ops.linear(v, f"{name}.{part}_proj") for v, part in zip((queries, x, x), "qkv", strict=True))
    return ops.linear(ops.attend(query, key, value), f"{name}.out_proj")


def _mlp(ops: Operations, x: Value, name: str) -> Value:
    return ops.linear(ops.gelu(ops.linear(x, f"{name}.fc1")), f"{name}.fc2")
