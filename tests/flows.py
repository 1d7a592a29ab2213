"""Small synthetic flows, and the files that hold them."""

from pathlib import Path

import h5py
import numpy as np
from scipy.ndimage import gaussian_filter

from eddycat.flow.grid import Axis, Grid
from eddycat.ingest.families import Family, q_events
from eddycat.ingest.segment import segment

SHARED = Path(__file__).parents[2] / "shared" / "data" / "channel"
SHAPE = (13, 10, 16)
SCALES = {"re_tau": 100.0, "u_tau": 0.05, "box": (4.0, 2.0), "dt_plus": 2.0}


def stretched(size):
    return -np.cos(np.pi * np.arange(size) / (size - 1))


def channel(shape=SHAPE):
    ny, nz, nx = shape
    y = Axis(100 * (1 + stretched(ny)))
    z = Axis.periodic(nz, 200.0) if nz > 1 else Axis.flat()
    return Grid(y, z, Axis.periodic(nx, 400.0), lower_wall=0.0, upper_wall=200.0)


def noise(shape, seed, smoothing=1.2):
    """Three smooth, periodic components of unit rms."""
    white = np.random.default_rng(seed).standard_normal((3, *shape))
    smooth = gaussian_filter(white, (0, *[smoothing] * 3), mode="wrap")
    return (smooth / smooth.std()).astype(np.float32)


def velocities(count, shape=SHAPE, seed=0):
    """A channel whose eddies drift downstream as v feeds u and w swings, in `SCALES`."""
    y = stretched(shape[0])[:, None, None]
    eddies = noise(shape, seed)
    for step in range(count):
        velocity = eddies * (1 - y**8)
        velocity[0] += 16 * (1 - y**6)
        yield (SCALES["u_tau"] * velocity).astype(np.float32)
        eddies = 0.9 * np.roll(eddies, 1, axis=-1) + 0.3 * noise(shape, [seed, step])
        eddies[0] += 0.4 * y * eddies[1]
        eddies[2] *= -1


def write(path, velocity, y=None, **datasets):
    """A file in the layout of the paper's authors."""
    _, ny, nz, nx = velocity.shape
    contents = dict(zip("uvw", velocity, strict=False))
    contents |= {"y": stretched(ny) if y is None else y, "mx": [nx], "my": [ny], "mz": [nz]}
    return write_datasets(path, **contents | datasets)


def write_datasets(path, **datasets):
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        file.update(datasets)
    return path


def write_series(folder, count, shape=SHAPE, *, first=0, seed=0):
    fields = velocities(count, shape, seed)
    return [write(folder / f"flow.{i}.h5", field) for i, field in enumerate(fields, first)]


class UnitStatistics:
    uv_scale = np.ones((1, 1, 1))


def unit_family(grid) -> Family:
    """Q events for u′v′ = 1."""
    return q_events(UnitStatistics, grid)


def in_slabs(velocity, height=4):
    velocity = np.asarray(velocity, np.float32)
    for start in range(0, velocity.shape[1], height):
        rows = slice(start, min(start + height, velocity.shape[1]))
        yield rows, [np.ascontiguousarray(component[rows]) for component in velocity]


def find(velocity, grid, hole=0.5, **options):
    """The label array and the columns of the Q events in some fluctuations, for u′v′ = 1."""
    labels, columns, *_ = segment(in_slabs(velocity), unit_family(grid), hole=hole, **options)
    return labels.to_array(grid.shape), columns


def contents(folder):
    """Every file under a folder, with its bytes."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
