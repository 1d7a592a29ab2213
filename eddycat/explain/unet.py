"""The U-net, in the paper's form and in a lighter one. A plane is a volume one point thick."""

import copy
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

ARCHITECTURES = ("residual", "paper")


@dataclass(frozen=True)
class Design:
    """Three levels, each with `down` blocks on the way down and `up` on the way back."""

    widths: tuple[int, int, int]
    down: int
    up: int
    pool: int
    halo: int
    """Points of periodic padding on each side."""
    paper: bool
    """Batch norm and concatenated skips. The lighter form adds its skips, and instead of batch norm
    has a gain and a bias for each height, since the flow and the grid differ from row to row."""

    @classmethod
    def of(cls, architecture: str, width: int = 32) -> Self:
        widths = (width, 2 * width, 3 * width)
        if architecture == "paper":
            return cls(widths, down=4, up=3, pool=3, halo=15, paper=True)
        return cls(widths, down=2, up=1, pool=2, halo=4, paper=False)

    @property
    def activations_per_point(self) -> float:
        """Numbers that a forward pass leaves behind for the backward, per point of its input."""
        blocks = self.down + self.up + (2 if self.paper else 1)
        return sum(blocks * width / self.pool ** (2 * i) for i, width in enumerate(self.widths))


class UNet(nn.Module):
    """(batch, component, y, z, x) to the same, for any size in z and x."""

    def __init__(
        self, design: Design, inputs: int, outputs: int, *, rows: int, plane: bool
    ) -> None:
        super().__init__()
        self._design = design
        self._kernel = (3, 1 if plane else 3, 3)
        pool = (design.pool, 1 if plane else design.pool, design.pool)
        widths, merged = design.widths, 2 if design.paper else 1
        self.down = nn.ModuleList(
            self._blocks(before, width, design.down)
            for before, width in zip((inputs, *widths), widths, strict=False)
        )
        self.pools = nn.ModuleList(nn.MaxPool3d(pool, ceil_mode=True) for _ in range(2))
        self.spread = nn.ModuleList(
            nn.ConvTranspose3d(widths[i + 1], widths[i], pool, pool) for i in range(2)
        )
        self.up = nn.ModuleList(self._blocks(merged * w, w, design.up) for w in widths[:2])
        self.last = _Conv(widths[0], outputs, self._kernel, padding="same")
        nn.init.zeros_(self.last.weight)
        nn.init.zeros_(self.last.get_parameter("bias"))
        if not design.paper:
            self.get_submodule("down.0").insert(1, _ByHeight(widths[0], rows))  # type: ignore[operator]
        self.to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]

    def forward(self, field: Tensor) -> Tensor:
        skips = [self.down[0](field.contiguous(memory_format=torch.channels_last_3d))]
        for pool, blocks in zip(self.pools, self.down[1:], strict=True):
            skips.append(blocks(pool(skips[-1])))
        features = skips.pop()
        for spread, blocks in zip(self.spread[::-1], self.up[::-1], strict=True):
            skip = skips.pop()
            _, _, ny, nz, nx = skip.shape
            features = spread(features)[:, :, :ny, :nz, :nx]
            features = blocks(
                torch.cat([skip, features], 1) if self._design.paper else skip + features
            )
        result: Tensor = self.last(features)
        return result

    def inner_weights(self) -> list[nn.Parameter]:
        """The kernels of all but the first and last convolution."""
        kernels = [
            p for name, p in self.named_parameters() if name.endswith("weight") and p.ndim > 1
        ]
        return kernels[1:-1]

    def folded(self) -> Self:
        """A copy for inference only, with each batch norm folded into its convolution."""
        net = copy.deepcopy(self).eval()
        for blocks in (*net.down, *net.up):
            assert isinstance(blocks, nn.Sequential)
            for i in reversed(range(len(blocks))):
                if isinstance(norm := blocks[i], nn.BatchNorm3d):
                    blocks[i - 1] = fuse_conv_bn_eval(blocks[i - 1], norm)  # type: ignore[type-var]
                    del blocks[i]
        return net.requires_grad_(False)

    def _blocks(self, channels: int, width: int, count: int) -> nn.Sequential:
        blocks = nn.Sequential()
        for i in range(count):
            conv = _Conv(width if i else channels, width, self._kernel, padding="same")
            nn.init.kaiming_normal_(conv.weight)
            nn.init.zeros_(conv.get_parameter("bias"))
            blocks.append(conv)
            if self._design.paper:
                blocks.append(nn.BatchNorm3d(width))
            blocks.append(nn.ReLU(inplace=True))
        return blocks


class _Conv(nn.Conv3d):
    """On a CPU, torch gives a single small float32 field to a kernel up to 15 times slower than
    oneDNN's (see `use_mkldnn` in its Convolution.cpp). Convolving the field twice is faster."""

    def forward(self, input: Tensor) -> Tensor:
        in_float32 = input.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
        if input.is_cpu and in_float32 and len(input) == 1 and input[..., 0].numel() <= 20_480:
            return super().forward(torch.cat([input, input]))[:1].clone()
        return super().forward(input)


class _ByHeight(nn.Module):
    def __init__(self, width: int, rows: int) -> None:
        super().__init__()
        self.gain = nn.Parameter(torch.ones(1, width, rows, 1, 1))
        self.bias = nn.Parameter(torch.zeros(1, width, rows, 1, 1))

    def forward(self, features: Tensor) -> Tensor:
        return torch.addcmul(self.bias.to(features.dtype), features, self.gain.to(features.dtype))
