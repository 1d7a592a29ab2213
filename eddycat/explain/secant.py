"""Layers whose backward pass gives the secant between their last two inputs, not the tangent.

A U-net is linear but for its ReLUs and max pools. If each of those passes back a slope s with
s · Δinput = Δoutput, so does the whole network: one backward pass then splits a finite change in
the loss among the inputs, exactly, where tangents would need a quadrature. This is the rescale
rule of DeepLIFT (Shrikumar et al., 2017), with the previous input as the reference.
"""

import copy
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from eddycat.explain.predictors import Forecast

# Compiling takes seconds, and pays only where a GPU waits on its memory: past this many features.
_COMPILE_ABOVE = 50_000_000


def secant_forecast(forecast: Forecast, dtype: torch.dtype) -> Forecast:
    """A copy that remembers its last input, with the U-net computing in `dtype`."""
    twin = copy.deepcopy(forecast)
    twin.unet.to(dtype)
    for parent in list(twin.unet.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, nn.ReLU):
                setattr(parent, name, _SecantReLU())
            elif isinstance(layer, nn.MaxPool3d):
                setattr(parent, name, _SecantMaxPool(layer))
    return twin


class _WithPullback(torch.autograd.Function):
    """`output` as a function of `source`, with the backward pass given by `pullback`."""

    @staticmethod
    def forward(
        ctx: Any, source: Tensor, output: Tensor, pullback: Callable[[Tensor], Tensor]
    ) -> Tensor:
        ctx.pullback = pullback
        return output.detach()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        pullback, ctx.pullback = ctx.pullback, None
        return pullback(gradient), None, None


def _relu_pullback(gradient: Tensor, now: Tensor, before: Tensor) -> Tensor:
    """The secant is max(a, b) / |a - b| where the signs differ, and clamps to 0 or 1 elsewhere."""
    slope = torch.maximum(now, before).div_((now - before).abs_())
    return slope.nan_to_num_().clamp_(0, 1).mul_(gradient)


@cache
def _fused_relu_pullback(device: torch.device) -> Callable[..., Tensor]:
    """Compiled into one kernel, where the machine has the compilers that torch needs for it."""
    try:
        fused = torch.compile(_relu_pullback, dynamic=True)
        fused(*torch.ones(3, 8, device=device))
    except RuntimeError:
        return _relu_pullback
    return fused


class _SecantReLU(nn.Module):
    _last: Tensor

    def forward(self, features: Tensor) -> Tensor:
        now = features.detach()
        output = now.relu()
        if features.requires_grad:
            before = self._last
            worth_compiling = now.is_cuda and now.numel() > _COMPILE_ABOVE
            pullback = _fused_relu_pullback(now.device) if worth_compiling else _relu_pullback
            output = _WithPullback.apply(features, output, lambda g: pullback(g, now, before))
        self._last = now
        return output


class _SecantMaxPool(nn.Module):
    """The change in a maximum lies between the changes at the old and the new winner, so it is a
    weighted mean of those two."""

    _last: tuple[Tensor, Tensor]

    def __init__(self, pool: nn.MaxPool3d) -> None:
        super().__init__()
        self._pool = nn.MaxPool3d(pool.kernel_size, ceil_mode=pool.ceil_mode, return_indices=True)

    def forward(self, features: Tensor) -> Tensor:
        output, winners = self._pool(features.detach())
        now, new, shape = _by_point(features.detach()), _by_point(winners), features.shape[2:]
        if features.requires_grad:
            before, old = self._last

            def pullback(gradient: Tensor) -> Tensor:
                lead_now = now.gather(1, new) - now.gather(1, old)
                lead_before = before.gather(1, old) - before.gather(1, new)
                share = (lead_now / (lead_now + lead_before)).nan_to_num_(0.5)
                gradient = _by_point(gradient)
                spread = torch.zeros_like(now).scatter_(1, new, gradient * share)
                spread.scatter_add_(1, old, gradient * (1 - share))
                return spread.unflatten(1, shape).movedim(-1, 1)

            output = _WithPullback.apply(features, output, pullback)
        self._last = now, new
        result: Tensor = output
        return result


def _by_point(features: Tensor) -> Tensor:
    """(batch, point, channel), which is how channels-last features lie in memory."""
    return features.movedim(1, -1).flatten(1, 3)
