import foamlib
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import eddycat
from closure_cases import duct_table, write_profile
from eddycat import EddycatError, closure
from eddycat.closure.jobs.cases import named
from flows import SHARED

PROFILE = "SELECT y_plus, u_plus, uu_plus, uv_plus, c1 FROM case_profiles WHERE case_name = ?"


@pytest.fixture
def clean(tmp_path):
    return pl.read_csv(write_profile(tmp_path / "clean.csv", 300))


def as_rms(table):
    roots = (pl.col(f"{c}{c}+").sqrt().alias(f"{c}_rms") for c in "uvw")
    return table.select("y+", "y/h", "U+", *roots, (-pl.col("uv+")).alias("-uv+")).write_csv()


def mirrored(table):
    far = table.reverse().with_columns(**{"y/h": 2 - pl.col("y/h"), "y+": 600 - pl.col("y+")})
    return pl.concat([table, far])


SAVED = {
    "the whole channel": lambda t: mirrored(t).write_csv(),
    "semicolons and decimal commas": lambda t: t.write_csv(separator=";", decimal_comma=True),
    "quoted decimal commas": lambda t: t.write_csv(decimal_comma=True),
    "a title, blanks and comments": lambda t: "Run 3 of 2024\n\n# " + t.write_csv(separator=" "),
    "tabs, capitals, empty rows": lambda t: (
        t.write_csv(separator="\t").upper().replace("\n", "\r\n\r\n")
    ),
    "a byte-order mark, from the centre down": lambda t: "\ufeff" + t.reverse().write_csv(),
    "a column of remarks": lambda t: t.with_columns(note=pl.lit("as measured")).write_csv(),
    "rms and minus uv": as_rms,
}


@pytest.mark.parametrize("way", SAVED)
def test_a_profile_is_the_same_however_it_was_saved(way, clean, tmp_path):
    (tmp_path / "saved.txt").write_text(SAVED[way](clean), "utf-8")
    catalog = closure.add([tmp_path / "saved.txt", tmp_path / "clean.csv"], tmp_path / "c")
    assert_frame_equal(catalog.sql(PROFILE, ["saved"]), catalog.sql(PROFILE, ["clean"]))
    assert catalog.sql("FROM cases")["re_tau"].to_list() == pytest.approx([300, 300])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.drop("y/h").write_csv(), "Re_tau is unknown"),
        (lambda t: t.drop("U+").write_csv(), "no mean velocity"),
        (lambda t: t.with_columns(pl.col("U+") / 20).write_csv(), "Give it in wall units"),
        (lambda t: pl.concat([t, t]).write_csv(), "come twice"),
        (lambda t: t.write_csv() + "0.5,3\n", "2 numbers in line 202"),
        (lambda t: t.write_csv().replace("\n", "\nabout ", 1), "more than numbers in line 2"),
        (lambda t: t.with_columns(pl.col("y/h") * 2 - 1).write_csv(), "not in proportion"),
        (lambda t: mirrored(t).with_columns(pl.col("y/h") / 2).write_csv(), "half the gap"),
        (lambda t: t.write_csv() + "1,300,-999,0,0,0,0\n", "U\\+ = -999 at y\\+ = 300"),
        (lambda _: "", "no rows of numbers"),
        (lambda _: duct_table(2500).drop("omega", "vw_dns").write_csv(), "no column omega, vw_dns"),
        (lambda _: duct_table(2500).with_columns(nut=-1.0).write_csv(), "as `nut` of cell 0"),
    ],
)
def test_a_bad_table_is_named_and_nothing_is_stored(spoil, message, clean, tmp_path):
    (tmp_path / "bad.csv").write_text(spoil(clean))
    with pytest.raises(EddycatError, match=rf"bad\.csv.*{message}"):
        closure.add([tmp_path / "clean.csv", tmp_path / "bad.csv"], tmp_path / "c")
    assert not (tmp_path / "c").exists()


def test_a_catalogs_own_profile_is_a_case(tmp_path):
    eddycat.simulate(tmp_path / "flow", grid=(12, 17, 10), snapshots=2, spin_up=0.1)
    catalog = eddycat.ingest(tmp_path / "flow", into=tmp_path / "run")
    closure.add(catalog, catalog)
    columns = "SELECT y_plus, u_mean_plus AS u_plus, v_rms_plus ^ 2 AS vv_plus FROM profiles"
    added = catalog.sql("SELECT y_plus, u_plus, vv_plus FROM case_profiles")
    assert_frame_equal(added, catalog.sql(columns))


def test_unrealizable_reference_cells_are_counted(tmp_path):
    spoiled = pl.when(pl.col("i") == 3).then(-1e-9).otherwise("vv_dns").alias("vv_dns")
    duct_table(2500).with_columns(spoiled).write_parquet(tmp_path / "a.parquet")
    catalog = closure.add(tmp_path / "a.parquet", tmp_path / "c")
    assert catalog.sql("SELECT case_name, unrealizable FROM cases").row(0) == ("a", 20)


def write_openfoam(case, heights):
    """A channel of 3 × n × 1 cells, sheared along x, with U = (2 y, 0, 0) and a wall at y = 0."""
    ny = len(heights) - 1
    index = np.arange(2 * 4 * (ny + 1)).reshape(2, ny + 1, 4)
    points = [(x + 0.2 * y, y, z) for z in (0, 0.1) for y in heights for x in range(4)]
    cell = np.arange(3 * ny).reshape(ny, 3)
    across = lambda j, i: index[[0, 0, 1, 1], [j, j + 1, j + 1, j], i]  # noqa: E731
    level = lambda j, i: index[[0, 1, 1, 0], j, [i, i, i + 1, i + 1]]  # noqa: E731
    side = lambda k, j, i: index[k, [j, j, j + 1, j + 1], [i, i + 1, i + 1, i]]  # noqa: E731
    inner = [(across(j, i + 1), *cell[j, i : i + 2]) for j in range(ny) for i in range(2)]
    inner += [(level(j + 1, i), *cell[j : j + 2, i]) for j in range(ny - 1) for i in range(3)]
    outer = [(level(0, i)[::-1], cell[0, i]) for i in range(3)]
    outer += [(level(ny, i), cell[-1, i]) for i in range(3)]
    outer += [
        (across(j, i)[::s], cell[j, -(i > 0)]) for j in range(ny) for i, s in ((0, -1), (3, 1))
    ]
    outer += [(side(k, *at)[:: 2 * k - 1], cell[at]) for at in np.ndindex(ny, 3) for k in (0, 1)]

    def listed(items):
        rows = [f"({' '.join(map(str, i))})" if np.ndim(i) else str(i) for i in items]
        return f"{len(rows)}\n(\n" + "\n".join(rows) + "\n)"

    y = np.repeat((heights[1:] + heights[:-1]) / 2, 3)
    patch = "{} {{ type {}; nFaces {}; startFace {}; }}\n".format
    files = {
        "constant/polyMesh/points": listed(points),
        "constant/polyMesh/faces": listed([f[0] for f in inner + outer])
        .replace("\n(", "\n4(")
        .replace("4(\n", "(\n"),
        "constant/polyMesh/owner": listed([f[1] for f in inner + outer]),
        "constant/polyMesh/neighbour": listed([f[2] for f in inner]),
        "constant/polyMesh/boundary": f"2\n(\n{patch('floor', 'wall', 3, len(inner))}"
        f"{patch('rest', 'patch', len(outer) - 3, len(inner) + 3)})",
        "constant/transportProperties": "nu [0 2 -1 0 0 0 0] 1e-4;",
        "50/U": f"internalField nonuniform List<vector> {listed(np.outer(y, [2, 0, 0]))};",
        "50/k": f"internalField nonuniform List<scalar> {listed(0.1 * y)};",
        **{f"50/{name}": "internalField uniform 0.5;" for name in ("p", "omega", "nut")},
        "0/tauij_LES": "internalField uniform (3 -1 0 2 0.5 1);",
    }
    for name, text in files.items():
        (case / name).parent.mkdir(parents=True, exist_ok=True)
        (case / name).write_text(f"FoamFile {{ version 2.0; format ascii; }}\n{text}\n")
    return y


def test_an_openfoam_case_is_read_and_gets_its_stresses_back(tmp_path):
    heights = np.array([0, 0.01, 0.05, 0.2, 0.6])
    y = write_openfoam(tmp_path / "shear", heights)
    catalog = closure.add(tmp_path / "shear", tmp_path / "c")
    cells = named(catalog, "field", "shear")[0].cells
    assert cells.position == pytest.approx(
        np.c_[np.tile([0.5, 1.5, 2.5], 4) + 0.2 * y, y, 0.05 + 0 * y]
    )
    assert cells.volume == pytest.approx(0.1 * np.diff(heights).repeat(3))
    assert cells.wall_distance == pytest.approx(y)
    assert cells.gradient[5] == pytest.approx(np.array([[0, 2, 0], [0, 0, 0], [0, 0, 0]]))
    assert cells.stress_dns[0].tolist() == [[3, -1, 0], [-1, 2, 0.5], [0, 0.5, 1]]

    field = tmp_path / "shear" / "50" / "R"
    closure.apply(closure.learn(catalog), case="shear", openfoam=field)
    stored = catalog.sql("SELECT uu, uv, uw, vv, vw, ww FROM learned_stresses ORDER BY cell")
    assert foamlib.FoamFieldFile(field).internal_field == pytest.approx(stored.to_numpy())
    with pytest.raises(EddycatError, match="exists already"):
        closure.apply(catalog, case="shear", openfoam=tmp_path / "shear" / "50" / "U")


@pytest.mark.skipif(not SHARED.exists(), reason="the reference data is absent")
def test_published_files_give_their_check_values(tmp_path):
    catalog = closure.add([SHARED.with_name("profiles"), SHARED.with_name("rans")], tmp_path)
    lines = SHARED.with_name("profiles").joinpath("SOURCES.md").read_text().splitlines()
    checks = [
        line.strip("| ").split(" | ") for line in lines if line.count("(") == 2 and line[0] == "|"
    ]
    checks = [row for row in checks if len(row) == 8]
    assert len(checks) == 13
    for name, count, re_tau, _, centre, u_rms, uv, dissipation in checks:
        name = name.lower().replace(" ", "-")
        found = catalog.sql(
            """SELECT count(*), max(re_tau), max(u_plus), sqrt(max(uu_plus)), max(-uv_plus),
                      arg_min(dissipation_plus, y_plus)
               FROM case_profiles JOIN cases USING (case_name) WHERE case_name = ?""",
            [name],
        ).row(0)
        texts = count, re_tau, centre, u_rms, uv, dissipation
        assert found == pytest.approx([abs(float(text.split()[0])) for text in texts], rel=5e-4)

    tests = "hill_alpha_1p00,duct_ar1_retau360"
    closure.learn(catalog, test=tests, train="hill_alpha_0p75,hill_alpha_1p25,duct_ar3_retau360")
    duct, hill = catalog.sql("FROM closure_scores").to_dicts()
    assert (duct["rmse_baseline"], hill["rmse_baseline"]) == pytest.approx(
        (0.20033, 0.09364), abs=1e-5
    )
    assert (duct["volume_rmse_baseline"], hill["volume_rmse_baseline"]) == pytest.approx(
        (0.11186, 0.06894), abs=1e-5
    )
    assert max(duct["rmse"], hill["rmse"]) < 0.018
    closure.duct(
        closure.duct(catalog, test="duct_ar1_retau180", method="sst"), test="duct_ar1_retau180"
    )
    learned, sst = catalog.sql("FROM duct_scores").to_dicts()
    assert sst["from_baseline"] < 0.01
    assert learned["error"] < learned["error_baseline"] / 2
    assert (learned["strength"], learned["correlation"]) == pytest.approx((1, 1), abs=0.2)
