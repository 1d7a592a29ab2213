"""The most that a file may declare. Each limit is well above any real use."""

import math

import numpy as np

from eddycat.flow.grid import Floats
from eddycat.flow.readers.contents import LayoutError

MOST_HEADER_BYTES = 100_000
_MOST_ALONG_AN_AXIS = 200_000
_MOST_POINTS = 10**12
_MOST_FRAMES = 10_000_000
# zlib packs nothing by more than 1,032 to 1, and turbulence by less than 100 even with losses.
_MOST_PACKING = 1000
_TOO_FEW_BYTES_TO_MATTER = 20e6


def even_points(start: float, step: float, count: int) -> Floats:
    require_grid((count,))
    return start + step * np.arange(count, dtype=np.float64)


def require_grid(shape: tuple[int, ...], frames: int = 1) -> None:
    for declared, most, what in (
        (max(shape), _MOST_ALONG_AN_AXIS, "points along one axis"),
        (math.prod(shape), _MOST_POINTS, "points in a snapshot"),
        (frames, _MOST_FRAMES, "snapshots"),
    ):
        if declared > most:
            raise LayoutError(
                f"declares {declared:,} {what}, and the limit is {most:,}. If that is a mistake, "
                "check --order, or write the file again"
            )


def require_data(declared: int, stored: int) -> None:
    """Refuse a file whose velocity was declared but, by the bytes `stored`, never written."""
    if declared > max(_TOO_FEW_BYTES_TO_MATTER, _MOST_PACKING * stored):
        raise LayoutError(
            f"declares {declared / 1e9:,.2f} GB of velocities, but holds only {stored:,} bytes. "
            "Write it again"
        )
