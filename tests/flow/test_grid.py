import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from eddycat.flow.grid import Axis, Grid
from flows import channel


def test_cells_of_a_bounded_axis_end_at_its_end_points():
    assert_array_equal(Axis([0, 1, 3, 7]).widths, [0.5, 1.5, 3, 2])


def test_cells_of_a_periodic_axis_are_equal_and_fill_the_period():
    assert_allclose(Axis.periodic(5, 10).widths, 2)


def test_weights_turn_a_plain_mean_into_the_trapezoidal_rule():
    grid = channel()
    y = grid.y.points
    assert (grid.weights.ravel() * y**2).mean() == pytest.approx(np.trapezoid(y**2, y) / 200)


def test_the_centre_row_is_mirrored_to_zero():
    assert_array_equal(channel((5, 2, 3)).mirror, [1, 1, 0, -1, -1])


def test_a_grid_survives_json():
    grid = channel()
    again = Grid.from_json(json.loads(json.dumps(grid.to_json())))
    assert again.volume == grid.volume == pytest.approx(200 * 200 * 400)
    assert_array_equal(again.heights, grid.heights)


def test_a_descending_axis_is_refused():
    with pytest.raises(ValueError, match="ascending"):
        Axis([2, 1, 0])
