from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx  # noqa: PT013

from eddycat.flow.grid import Axis, Grid
from flows import channel, find, noise

# Cells are 25 long in x and 20 in z. Faces in y: 0, 5, 20, 45, 80, 120, 155, 180, 195, 200.
GRID = replace(channel((9, 10, 16)), y=Axis([0, 10, 30, 60, 100, 140, 170, 190, 200]))


def structures(*places, grid=GRID, u=-2.0, v=1.0, **options):
    velocity = np.zeros((3, *grid.shape))
    for place in places:
        velocity[0][place], velocity[1][place] = u, v
    columns = find(velocity, grid, **options)[1]
    return [
        {name: None if values is None else values[i] for name, values in columns.items()}
        for i in range(len(columns["structure_id"]))
    ]


def test_a_box_on_a_stretched_grid_has_every_column_as_worked_by_hand():
    volume = 40 * 60 * 100
    assert structures(np.s_[1:3, 2:5, 4:8]) == [
        {
            "structure_id": 1,
            "quadrant": 2,
            "type": "ejection",
            "wall": "lower",
            "points": 24,
            "volume_plus": approx(volume),
            "small": False,
            "y_min_plus": 10,
            "y_max_plus": 30,
            "attached": True,
            "dx_plus": approx(100),
            "dy_plus": approx(40),
            "dz_plus": approx(60),
            "x_min_plus": approx(100),
            "z_min_plus": approx(40),
            "truncated": False,
            "x_plus": approx(137.5),
            "y_plus": approx((10 * 15 + 30 * 25) / 40),
            "z_plus": approx(60),
            "uv_plus": approx(-2 * volume),
            "uv_fraction": approx(1),
            "uv_point_fraction": approx(1),
            "energy_plus": approx(2.5 * volume),
            "uu_plus": approx(4 * volume),
            "vv_plus": approx(volume),
            **dict.fromkeys(["ww_plus", "uw_plus", "vw_plus", "c2", "c3"], approx(0)),
            "c1": approx(1),
        }
    ]


def test_structures_on_each_wall_at_the_same_x_and_z_are_two():
    lower, upper = structures(np.s_[:2, 3, 3], np.s_[-2:, 3, 3])
    assert (lower["wall"], lower["type"], lower["points"]) == ("lower", "ejection", 1)
    assert (upper["wall"], upper["type"], upper["y_plus"]) == ("upper", "inward", approx(10))
    assert upper["uv_plus"] == approx(-lower["uv_plus"])


def test_structure_across_the_x_seam_is_one():
    (one,) = structures(np.s_[2, 3, 13:], np.s_[2, 3, :2])
    assert (one["x_min_plus"], one["dx_plus"], one["x_plus"]) == approx((325, 125, 375))
    assert not one["truncated"]


def test_structure_across_the_z_seam_is_one():
    (one,) = structures(np.s_[2, 9:, 3], np.s_[2, :4, 3])
    assert (one["z_min_plus"], one["dz_plus"], one["z_plus"]) == approx((180, 100, 20))


def test_structure_across_the_corner_is_one():
    (one,) = structures(np.ix_([2], [9, 0, 1], [15, 0, 1]))
    assert (one["points"], one["dx_plus"], one["dz_plus"]) == approx((9, 75, 60))
    assert (one["x_plus"], one["z_plus"]) == approx((0, 0), abs=1e-9)


def test_points_that_meet_only_diagonally_across_the_corner_are_two():
    assert len(structures((2, 0, 0), (2, 9, 15))) == 2


def test_structure_that_rings_the_box_is_truncated_and_has_its_circular_mean():
    (one,) = structures(np.s_[2, 3, :], np.s_[2, 4:6, 12])
    assert one["truncated"]
    assert (one["x_min_plus"], one["dx_plus"], one["x_plus"]) == approx((0, 400, 300))


def test_a_structure_at_the_centre_belongs_to_the_lower_wall_and_adds_no_uv_fraction():
    _, centred = structures((1, 0, 0), np.s_[3:6, 5, 5])
    assert (centred["wall"], centred["y_max_plus"], centred["attached"]) == ("lower", 140, False)
    assert centred["uv_fraction"] == approx(0)


def test_no_structures_still_gives_every_column_with_its_type():
    empty, full = (find(scale * noise(GRID.shape, 0), GRID)[1] for scale in (0, 1))
    assert {name: (len(values), values.dtype) for name, values in empty.items()} == {
        name: (0, values.dtype) for name, values in full.items()
    }


def test_sums_over_structures_agree_with_sums_over_their_points():
    velocity = noise(GRID.shape, 1).astype(np.float64)
    labels, columns = find(velocity, GRID)
    cells = GRID.y.widths[:, None, None] * 20 * 25
    uv = velocity[0] * velocity[1]
    mirrored = uv * cells * np.sign(100 - GRID.y.points)[:, None, None]
    densities = {
        "energy_plus": (velocity**2).sum(0) / 2 * cells,
        "uv_fraction": mirrored / mirrored.sum(),
        "uv_point_fraction": abs(uv) / abs(uv).sum(),
    }
    for name, density in densities.items():
        assert_allclose(columns[name], np.bincount(labels.ravel(), density.ravel())[1:], atol=1e-12)


PLANE = Grid(Axis([30, 40, 60, 90, 130]), Axis.flat(), Axis([5, 15, 35, 45, 55, 85]), lower_wall=0)


def test_a_plane_has_areas_and_no_z():
    (one,) = structures(np.s_[1:3, 0, 1:3], grid=PLANE)
    assert (one["volume_plus"], one["dx_plus"], one["x_plus"]) == approx((40 * 30, 30, 25))
    assert (one["small"], one["truncated"]) == (False, False)
    assert one["dz_plus"] is one["z_plus"] is one["z_min_plus"] is None


def test_attachment_is_unknown_where_no_point_is_near_the_wall():
    assert structures((1, 0, 1), grid=PLANE)[0]["attached"] is None


@pytest.mark.parametrize(
    ("place", "truncated"),
    [((2, 0, 0), True), ((2, 0, 5), True), ((4, 0, 2), True), ((2, 0, 2), False)],
)
def test_structures_on_an_open_edge_are_truncated(place, truncated):
    assert structures(place, grid=PLANE)[0]["truncated"] == truncated


def test_bounded_axes_do_not_wrap():
    assert len(structures((2, 0, 0), (2, 0, 5), grid=PLANE)) == 2


def test_under_a_single_upper_wall_everything_is_mirrored():
    (one,) = structures((1, 0, 1), v=-1, grid=replace(PLANE, lower_wall=None, upper_wall=135))
    assert (one["wall"], one["type"], one["y_plus"]) == ("upper", "ejection", approx(95))


def test_without_wall_units_small_counts_points():
    grid = replace(GRID, wall_units=False)
    few, enough = structures(np.s_[1:3, :3, :4], np.s_[4:7, 5:8, 8:11], grid=grid)
    assert (few["small"], enough["small"], enough["attached"]) == (True, False, None)


def test_small_below_moves_the_limit():
    assert structures(np.s_[1:3, 2:5, 4:8], small_below=240_001)[0]["small"]
