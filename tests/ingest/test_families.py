"""Streaks, vortices and families of one's own; and what is measured of structures in company."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal
from scipy.interpolate import RegularGridInterpolator

import eddycat
from eddycat import EddycatError
from eddycat.flow import tensors
from eddycat.flow.gradients import gradient
from eddycat.flow.grid import Axis, Grid
from eddycat.ingest import vortices
from flows import SCALES, stretched


def wavy(size):
    """A field on a stretched y, a periodic z and an uneven, open x, with its exact gradient."""
    grid = Grid(
        Axis(stretched(size)),
        Axis.periodic(size + 1, 2 * np.pi),
        Axis(np.linspace(1, 1.5, size + 2) ** 2),
    )
    y, z, x = np.meshgrid(*(axis.points for axis in grid.axes), indexing="ij")
    phases = np.array([[2, 3, 1], [1, -2, 2], [-3, 1, 1]])
    angles = np.einsum("ij,j...->i...", phases, [x, y, z])
    return (
        grid,
        np.sin(angles).astype(np.float32),
        phases[..., None, None, None] * np.cos(angles)[:, None],
    )


def test_derivatives_are_of_fourth_order_on_every_kind_of_axis():
    errors = [
        abs(gradient(field, grid) - exact).max((0, 2, 3, 4))
        for grid, field, exact in map(wavy, (13, 26))
    ]
    assert (np.log2(errors[0] / errors[1]) > 3.5).all()
    assert errors[1].max() < 4e-3


def test_criteria_agree_with_eigenvalues():
    a = np.random.default_rng(0).standard_normal((500, 3, 3)).astype(np.float32)
    stored = np.ascontiguousarray(np.moveaxis(a, 0, -1))
    a = a - np.trace(a, 0, 1, 2)[:, None, None] * np.eye(3) / 3
    strain, spin = (a + a.mT) / 2, (a - a.mT) / 2
    assert_allclose(vortices.q_criterion(stored), (spin**2 - strain**2).sum((1, 2)) / 2, atol=1e-4)
    assert_allclose(
        vortices.lambda2(stored),
        -np.linalg.eigvalsh(strain @ strain + spin @ spin)[:, 1],
        atol=1e-4,
    )
    roots = np.linalg.eigvals(a)
    gaps = ((roots - np.roll(roots, 1, 1)) ** 2).prod(1).real
    assert_allclose(vortices.discriminant(stored), -gaps / 4, rtol=1e-4, atol=1e-4)
    swirl = np.linalg.eigvals(np.moveaxis(stored[:2, :2], -1, 0)).imag.max(1)
    assert_allclose(vortices.swirling_strength(stored[:2, :2]), swirl, atol=1e-3)


def lamb_oseen(folder, strength, *, plane=False, **options):
    """Two vortices along z, one on the seam, in a shear flow on a stretched grid."""
    y, z, x = stretched(65), np.arange(1 if plane else 6) / 6, np.arange(96) / 24
    heights, _, places = np.meshgrid(y, z, x, indexing="ij")
    u, v = 0.2 * np.sin(heights) + 3, 0 * heights
    for centre, height, sign in ((0, -0.4, 1), (2, 0.5, -1)):
        dx, dy = (places - centre + 2) % 4 - 2, heights - height
        square = dx**2 + dy**2 + 1e-30
        turning = (
            sign * strength * -np.expm1(-square / 0.15**2) / square * np.exp(-((square / 0.5) ** 2))
        )
        u, v = u - turning * dy, v + turning * dx
    field = np.array([u, v, 0.3 * (u - 3) * (strength == 0)], np.float32)[: 2 if plane else 3]
    described = {"order": "cyzx", "periodic": "xz", "walls": "none", "unchecked": True}
    return eddycat.ingest(
        field,
        folder,
        coordinates=[x, y, z],
        families="vortex",
        hole={"q": 1, "vortex": 1},
        **described,
        **options,
    )


CRITERIA = [{}, {"vortex": "q"}, {"vortex": "lambda2"}, {"plane": True}]


@pytest.mark.parametrize("options", CRITERIA)
def test_analytic_vortices_are_found_where_they_are(options, tmp_path):
    catalog = lamb_oseen(tmp_path, 1, **options)
    # Each row has its own rms, so the faint rings far from the cores count too.
    query = "FROM structures WHERE family = 'vortex' ORDER BY energy_plus DESC LIMIT 2"
    found = catalog.sql(query).sort("y_plus")
    assert_allclose((found["x_plus"] + 1) % 4 - 1, [0, 2], atol=0.01)
    assert_allclose(found["y_plus"], [-0.4, 0.5], atol=0.04)
    assert_allclose(found["dx_plus"], 0.28, atol=0.1)


@pytest.mark.parametrize("options", CRITERIA)
def test_pure_shear_has_no_vortex(options, tmp_path):
    assert not lamb_oseen(tmp_path, 0, **options).labels(0, "vortex").any()


def test_streaks_follow_their_definition_and_leave_other_rows_untouched(catalog, files):
    eddycat.explain(catalog, model="advection")
    before = catalog.sql("FROM structures ORDER BY ALL")
    eddycat.ingest(files, into=catalog, families="q,streak,vortex", hole="streak=1.5,vortex=0.5")
    assert_frame_equal(catalog.sql("FROM structures WHERE family = 'q' ORDER BY ALL"), before)
    (u, _, w), labels = catalog.fluctuations(5), catalog.labels(5, "streak")
    assert_array_equal(labels > 0, np.hypot(u, w) > 1.5)
    assert not set(labels[u > 0]) & set(labels[u < 0]) - {0}
    assert len(catalog.sql("FROM overlap")) == 6
    rows = catalog.sql("FROM coincidence JOIN overlap_by_height USING (family_a, family_b, y_plus)")
    assert_allclose(rows["over_chance"], rows["a_in_b"] / rows["chance"])
    eddycat.explain(catalog, model="advection", family="vortex")
    assert catalog.sql("SELECT count(shap) FROM structures WHERE family = 'vortex'").item() > 0


def spanwise(flow):
    return abs(flow.fluctuations[2]), flow.fluctuations[2] > 0


def test_a_function_makes_a_family_whose_threshold_added_snapshots_share(files, tmp_path):
    options = {"families": [spanwise, "streak"], "hole": {"spanwise": 1.5}}
    catalog = eddycat.ingest(files[:16], into=tmp_path, **options, **SCALES)
    eddycat.ingest(files, into=catalog, families=[spanwise], keep_statistics=True)
    w = np.array([catalog.fluctuations(s)[2] for s in range(24)], np.float64)
    rms = np.sqrt((w[:16] ** 2).mean((0, 2, 3)))[:, None, None]
    assert_array_equal(catalog.labels(20, "spanwise") > 0, abs(w[20]) > 1.5 * rms)
    assert catalog.labels(20, "streak").any()

    eddycat.ingest(
        files, into=catalog, families={"spanwise": lambda flow: flow.fluctuations[2]}, hole=1
    )
    assert (w[20][catalog.labels(20, "spanwise") > 0] > 0).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"families": "hairpin"}, "--families must be one of"),
        ({"families": [lambda flow: 1]}, "cannot name a family"),
        ({"families": {"mine": lambda flow: flow.fluctuations}}, r"shape \(13, 10, 16\)"),
        ({"hole": "vortex=1"}, "not among --families"),
        ({"families": "vortex", "vortex": "swirl"}, "--vortex must be one of"),
    ],
)
def test_a_mistake_in_a_family_is_named_before_anything_is_stored(options, cause, files, tmp_path):
    with pytest.raises(EddycatError, match=cause):
        eddycat.ingest(files[:2], into=tmp_path / "catalog", **options, **SCALES)
    assert not (tmp_path / "catalog").exists()


def test_the_limiting_states_are_the_corners_of_the_barycentric_map():
    stresses = np.array([np.diag(d) for d in ([0, 5, 0], [2, 0, 2], [3, 3, 3], [0, 0, 0])])
    assert_allclose(
        tensors.barycentric(tensors.anisotropy(stresses)), np.eye(3)[[0, 1, 2, 2]], atol=1e-12
    )


def test_stresses_are_the_integrals_with_v_mirrored(ingested):
    field, labels, cells = ingested.fluctuations(3), ingested.labels(3), ingested.series.grid.cells
    for row in ingested.sql("FROM structures WHERE snapshot = 3").iter_rows(named=True):
        inside = labels == row["structure_id"]
        own = field[:, inside] * [[1], [-1 if row["wall"] == "upper" else 1], [1]]
        stress = (own * cells[inside]) @ own.T
        found = [row[f"{pair}_plus"] for pair in ("uu", "uv", "uw", "vv", "vw", "ww")]
        assert_allclose(found, stress[np.triu_indices(3)], rtol=1e-5)
        small, middle, large = np.linalg.eigvalsh(stress / np.trace(stress))
        assert_allclose(
            [row["c1"], row["c2"], row["c3"]],
            [large - middle, 2 * (middle - small), 3 * small],
            atol=1e-6,
        )


def test_pairs_agree_with_a_search_over_periodic_images(ingested):
    events, expected = ingested.sql("FROM q_events"), []
    images = np.array([[i * 400, 0, k * 200] for i in (-1, 0, 1) for k in (-1, 0, 1)])
    for one in events.filter("attached", type="ejection").iter_rows(named=True):
        sweeps = events.filter(type="sweep", snapshot=one["snapshot"], wall=one["wall"])
        if len(sweeps):
            places = sweeps.select("x_plus", "y_plus", "z_plus").to_numpy()
            offsets = (places[:, None] + images - [one[f"{a}_plus"] for a in "xyz"]).reshape(-1, 3)
            best = int(np.linalg.norm(offsets, axis=1).argmin())
            ids = one["snapshot"], one["structure_id"], sweeps["structure_id"][best // 9]
            expected.append([*ids, *offsets[best], np.linalg.norm(offsets[best])])
    assert len(expected) > 10
    assert_allclose(ingested.sql("FROM pairs ORDER BY ALL"), sorted(expected), atol=1e-9)
    width = np.median(np.array(expected)[:, -1]) / 10
    bins, counts = np.unique(
        (np.array(expected)[:, [3, 5]] / width).round(), axis=0, return_counts=True
    )
    assert_allclose(ingested.sql("FROM pair_offsets"), np.column_stack([bins * width, counts]))


@pytest.mark.parametrize(
    "options", [{"reach": (150, 60, 90)}, {"reach": 1.5, "scale_by": "dy_plus", "from_wall": True}]
)
def test_a_conditional_average_agrees_with_scipy(options, ingested):
    chosen = ingested.table("q_events").filter(pl.col("type") == "ejection", pl.col("snapshot") < 4)
    average, grid = (
        eddycat.conditional_average(ingested, chosen, points=7, **options),
        ingested.series.grid,
    )
    y, z, x = np.meshgrid(average.y, average.z, average.x, indexing="ij")
    samples = []
    for row in chosen.collect().iter_rows(named=True):
        field = np.pad(
            ingested.fluctuations(row["snapshot"]), [(0, 0), (0, 0), (0, 1), (0, 1)], "wrap"
        )
        if row["wall"] == "upper":
            field = field[:, ::-1] * np.reshape([1, -1, 1], (3, 1, 1, 1))
        axes = grid.y.points, np.linspace(0, 200, 11), np.linspace(0, 400, 17)
        size = row.get(options.get("scale_by"), 1)
        height = size * y + (0 if "from_wall" in options else row["y_plus"])
        places = height, (row["z_plus"] + size * z) % 200, (row["x_plus"] + size * x) % 400
        samples.append(
            RegularGridInterpolator(axes, np.moveaxis(field, 0, -1), bounds_error=False)(places)
        )
    assert set(chosen.collect()["wall"]) == {"lower", "upper"}
    expected = np.ma.masked_invalid(samples).mean(0).filled(np.nan)
    assert_allclose(np.stack([average[c] for c in "uvw"], -1), expected, atol=1e-5)
    assert average.samples.max() == average.attrs["structures"] == len(samples)


def test_an_average_never_guesses_among_families(explained):
    with pytest.raises(EddycatError, match=r"needs the columns.*family"):
        eddycat.conditional_average(explained, "SELECT snapshot, structure_id FROM structures")


def test_a_rebuild_keeps_the_threshold_of_a_function_or_says_that_it_is_lacking(
    files, tmp_path, capsys
):
    catalog = eddycat.ingest(files[:7], into=tmp_path, families=[spanwise], hole=1.234, **SCALES)
    eddycat.ingest(files[:8], into=catalog, families=[spanwise], rebuild=True)
    assert catalog.family_run("spanwise").settings["hole"] == 1.234
    eddycat.ingest(files[:9], into=eddycat.track(catalog), keep_statistics=True)
    assert capsys.readouterr().err.count("snapshots. ") == 2


def test_an_average_takes_a_query_and_refuses_an_empty_one(ingested):
    middle = eddycat.conditional_average(ingested, "FROM q_events WHERE type = 'sweep'").sel(
        x=0, y=0, z=0, method="nearest"
    )
    assert middle.u > 0.5 > -0.5 > middle.v
    with pytest.raises(EddycatError, match="no structure"):
        eddycat.conditional_average(ingested, "FROM q_events WHERE false")
