"""The same network, rearranged for fine-tuning on a CPU at about twice the pace.

Batch norm keeps its statistics and folds into the convolution before it, 1 × 1 convolutions become matrix products, and
depthwise kernels stay as they are, since their gradient costs more than all the rest.
"""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import Conv2dNormActivation, SqueezeExcitation

from classifier.network import Network


def streamlined(network: Network) -> Network:
    """A network that computes what `network.eval()` does, on the same parameters."""
    twin = copy.deepcopy(network, {id(parameter): parameter for parameter in network.parameters()}).eval()
    for unit in list(twin.modules()):
        if isinstance(unit, Conv2dNormActivation):
            unit[0], unit[1] = _Folded(unit[0], unit[1]), nn.Identity()
        elif isinstance(unit, SqueezeExcitation):
            unit.avgpool, unit.fc1, unit.fc2 = _Mean(), _Pointwise(unit.fc1), _Pointwise(unit.fc2)
    return twin


def _pointwise(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return functional.linear(x.permute(0, 2, 3, 1), weight.flatten(1), bias).permute(0, 3, 1, 2)


class _Mean(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return (x.permute(0, 2, 3, 1).sum((1, 2), keepdim=True) / x[0, 0].numel()).permute(0, 3, 1, 2)


class _Pointwise(nn.Module):
    def __init__(self, conv: Any) -> None:
        super().__init__()
        self.conv = conv

    def forward(self, x: Tensor) -> Tensor:
        return _pointwise(x, self.conv.weight, self.conv.bias)


class _Folded(nn.Module):
    def __init__(self, conv: Any, norm: Any) -> None:
        super().__init__()
        self.conv, self.norm = conv, norm

    def forward(self, x: Tensor) -> Tensor:
        conv, norm = self.conv, self.norm
        scale = norm.weight * torch.rsqrt(norm.running_var + norm.eps)
        weight, bias = conv.weight * scale[:, None, None, None], norm.bias - norm.running_mean * scale
        if conv.kernel_size == conv.stride == (1, 1):
            return _pointwise(x, weight, bias)
        if conv.groups > 1:
            return _Depthwise.apply(x, weight.detach().to(x.dtype), bias, conv.stride[0])
        return functional.conv2d(x, weight, bias, conv.stride, conv.padding)


class _Depthwise(torch.autograd.Function):
    """Its backward pass is a forward convolution with the kernel turned round, which has a fast bfloat16 form."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, stride: int) -> Tensor:
        ctx.weight, ctx.stride, ctx.shape = weight, stride, x.shape
        return functional.conv2d(x, weight, bias.to(x.dtype), stride, weight.shape[-1] // 2, groups=len(weight))

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, Tensor, None]:
        (gradient,) = (spread,) = gradients
        if ctx.stride > 1:
            spread = torch.empty(ctx.shape, dtype=gradient.dtype, memory_format=torch.channels_last).zero_()
            spread[:, :, :: ctx.stride, :: ctx.stride] = gradient
        kernel = ctx.weight.flip(2, 3)
        back = functional.conv2d(spread, kernel, padding=kernel.shape[-1] // 2, groups=len(kernel))
        return back, None, gradient.sum((0, 2, 3)), None
