import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from skimage.measure import label

from eddycat.flow.grid import Axis, Grid
from flows import channel, find, noise

shapes = st.tuples(st.integers(3, 9), st.integers(1, 8), st.integers(2, 11))
seeds = st.integers(0, 2**32 - 1)
holes = st.sampled_from([0.001, 0.1, 0.5])


def scikit_image_labels(velocity, hole, grid):
    """Its labels, joined across the periodic seams and numbered by first point."""
    u, v, _ = velocity
    classes = (abs(u * v) > np.float32(hole)) * (1 + (u > 0) + 2 * (v > 0))
    classes[grid.on_wall] = 0
    labels = label(classes, connectivity=1)
    seams = [np.zeros((2, 1), int)]
    for axis in grid.homogeneous:
        ends, kinds = (np.take(a, [0, -1], axis).swapaxes(0, axis) for a in (labels, classes))
        seams.append(ends[:, kinds[0] == kinds[1]])
    a, b = np.hstack(seams)
    graph = coo_array((np.ones(len(a)), (a, b)), shape=(labels.max() + 1,) * 2)
    joined = connected_components(graph, directed=False)[1][labels]
    numbers = {old: new for new, old in enumerate(dict.fromkeys(joined[labels > 0]), 1)}
    return np.where(labels > 0, np.vectorize(lambda old: numbers.get(old, 0))(joined), 0)


@given(shapes, seeds, holes, st.booleans(), st.booleans(), st.booleans())
def test_labels_agree_with_scikit_image(shape, seed, hole, walls, wrap_z, wrap_x):
    ny, nz, nx = shape
    z = Axis.periodic(nz, 3.0) if wrap_z and nz > 1 else Axis(np.arange(nz))
    x = Axis.periodic(nx, 5.0) if wrap_x else Axis(np.arange(nx))
    grid = Grid(Axis(np.arange(ny)), z, x, *((0, ny - 1) if walls else ()))
    velocity = noise(shape, seed, smoothing=0.6)
    assert_array_equal(find(velocity, grid, hole)[0], scikit_image_labels(velocity, hole, grid))


def partners(labels, moved):
    """For each structure of `labels`, the row of the one on the same points of `moved`."""
    pairs = np.unique(np.stack([labels.ravel(), moved.ravel()]), axis=1)
    assert pairs.shape[1] == len(np.unique(labels)) == len(np.unique(moved))
    assert_array_equal(pairs[0] == 0, pairs[1] == 0)
    return pairs[1, pairs[0] > 0] - 1


SIZES = ["points", "volume_plus", "dx_plus", "dy_plus", "energy_plus", "uv_point_fraction"]
FROM_THE_WALL = ["quadrant", "y_min_plus", "y_max_plus", "y_plus", "uv_plus"]


@given(shapes, seeds, holes, st.integers(0, 10), st.integers(0, 10))
def test_a_periodic_shift_moves_structures_and_changes_nothing_else(shape, seed, hole, dz, dx):
    grid, velocity = channel(shape), noise(shape, seed, smoothing=0.6)
    labels, before = find(velocity, grid, hole)
    moved, after = find(np.roll(velocity, (dz, dx), (2, 3)), grid, hole)
    rows = partners(labels, np.roll(moved, (-dz, -dx), (1, 2)))

    for name in [*SIZES, *FROM_THE_WALL, "uv_fraction", "truncated"]:
        assert_allclose(after[name][rows], before[name], rtol=1e-8, atol=1e-10, err_msg=name)
    travel = after["x_plus"][rows] - before["x_plus"] - dx * grid.x.widths[0]
    assert_allclose(((travel + 200) % 400 - 200)[~before["truncated"]], 0, atol=1e-8)


@given(shapes, seeds, holes)
def test_mirroring_in_y_swaps_the_walls_and_changes_nothing_else(shape, seed, hole):
    grid, velocity = channel(shape), noise(shape, seed, smoothing=0.6)
    labels, before = find(velocity, grid, hole)
    mirrored, after = find(velocity[:, ::-1] * np.reshape([1, -1, 1], (3, 1, 1, 1)), grid, hole)
    rows = partners(labels, mirrored[::-1])

    for name in [*SIZES, "uv_fraction"]:
        assert_allclose(after[name][rows], before[name], rtol=1e-8, atol=1e-10, err_msg=name)
    off_centre = abs(before["y_plus"] - 100) > 1e-6
    for name in FROM_THE_WALL:
        assert_allclose(after[name][rows][off_centre], before[name][off_centre], rtol=1e-8)
    assert (after["wall"][rows] != before["wall"])[off_centre].all()


@given(shapes, seeds, holes)
def test_mirroring_in_z_changes_nothing(shape, seed, hole):
    grid, velocity = channel(shape), noise(shape, seed, smoothing=0.6)
    labels, before = find(velocity, grid, hole)
    mirrored, after = find(velocity[:, :, ::-1] * np.reshape([1, 1, -1], (3, 1, 1, 1)), grid, hole)
    rows = partners(labels, mirrored[:, ::-1])
    for name in [*SIZES, *FROM_THE_WALL]:
        assert_allclose(after[name][rows], before[name], rtol=1e-8, err_msg=name)
