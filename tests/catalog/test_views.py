"""Each view against NumPy."""

import shutil
from functools import partial

import duckdb
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, stats

import eddycat
from eddycat.catalog.reference import columns
from eddycat.catalog.schema import CLASSES
from eddycat.catalog.views import views
from flows import SCALES, SHAPE, velocities
from writers import GRID

COUNT, EXPLAINED = 128, range(31, 127)


@pytest.fixture(scope="module")
def cat(tmp_path_factory):
    """Its snapshots are nearly independent, so that there are intervals."""
    series = np.array([next(velocities(1, seed=seed)) for seed in range(COUNT)])
    options = {"order": "tcyzx", "coordinates": GRID, "hole": 1, **SCALES}
    catalog = eddycat.ingest(series, into=tmp_path_factory.mktemp("views"), **options)
    explain = partial(eddycat.explain, catalog, snapshots=EXPLAINED)
    explain(model="persistence", method="pointwise", hole=1)
    explain(model="persistence")
    return explain(model="advection")


@pytest.fixture(scope="module")
def events(cat):
    """As arrays, from Polars alone."""
    (segmentation,), (explained,) = (
        cat.sql(f"FROM runs WHERE current AND name = 'q' AND kind = '{kind}'")["run"]
        for kind in ("structures", "explain")
    )
    found = pl.scan_parquet(cat.path / "structures/*/*.parquet").filter(run=segmentation)
    values = pl.scan_parquet(cat.path / "attributions" / explained / "*.parquet")
    rows = found.filter(~pl.col("small")).join(values, ["snapshot", "structure_id"], "left")
    return {name: column.to_numpy() for name, column in rows.collect().to_dict().items()}


def where(events, mask):
    return {name: values[mask] for name, values in events.items()}


def explained(events):
    return where(events, ~np.isnan(events["shap"]))


def interval(parts, wholes):
    """Of the ratio of two series' sums, from eight blocks."""
    share = parts.sum() / wholes.sum()
    residuals = (parts - share * wholes).reshape(8, -1).sum(1)
    margin = stats.t.ppf(0.975, 7) * stats.sem(residuals) * 8 / abs(wholes.sum())
    return share, share - margin, share + margin


def assert_interval(found, expected):
    """Even of independent series, one in a hundred looks too correlated to have an interval."""
    known = [value for value in found if value is not None]
    assert_allclose(known, expected[: len(known)], rtol=1e-4, atol=1e-7)
    return len(known) == 3


@pytest.mark.parametrize("view", ["class_shares", "class_shares_by_attachment"])
def test_class_shares_and_their_intervals(view, cat, events):
    def by_snapshot(values):
        return np.bincount(events["snapshot"], np.nan_to_num(values), COUNT)

    shap = abs(events["shap"])
    measures = {
        "count_share": (np.ones(len(shap)), None, range(COUNT)),
        "volume_fraction": (events["volume_plus"], 400 * 200 * 200, range(COUNT)),
        "uv_fraction": (events["uv_fraction"], 1, range(COUNT)),
        "uv_point_fraction": (events["uv_point_fraction"], 1, range(COUNT)),
        "shap_share": (shap, None, EXPLAINED),
        "shap_per_volume_share": (shap / events["volume_plus"], None, EXPLAINED),
    }
    rows, with_interval = cat.sql(f"FROM {view}"), []
    assert rows["type"].unique(maintain_order=True).to_list() == list(CLASSES)
    for row in rows.iter_rows(named=True):
        own = (events["type"] == row["type"]) & (
            events["attached"] == row.get("attached", events["attached"])
        )
        assert row["structures"] == own.sum()
        for name, (values, whole, among) in measures.items():
            wholes = by_snapshot(values) if whole is None else np.full(COUNT, whole)
            expected = interval(by_snapshot(values * own)[among], wholes[among])
            found = [row[name + end] for end in ("", "_low", "_high")]
            with_interval.append(assert_interval(found, expected))
    assert np.mean(with_interval) > 0.85


def coverage(count, memory, trials=1500):
    """For autoregressive series: how many have an interval, and how many of those hold."""
    noise = np.random.default_rng(count).standard_normal((2, trials, count + 2000))
    slow = signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise)[..., 2000:]
    ours, theirs = np.exp(0.3 * slow) * [[[3]], [[1]]]
    key, block = np.indices((trials, 32))
    sums = {"part": ours, "whole": ours + theirs}
    blocks = {name: values.reshape(trials, 32, -1).sum(2).ravel() for name, values in sums.items()}
    with duckdb.connect() as connection:
        connection.register(
            "blocks", pl.DataFrame({"key": key.ravel(), "block": block.ravel(), **blocks})
        )
        connection.execute(views()["block_intervals"].statement)
        return connection.sql(
            "SELECT count(low) / count(*), avg((0.75 BETWEEN low AND high)::INT) "
            "FROM block_intervals('blocks')"
        ).fetchall()[0]


@pytest.mark.parametrize(("count", "memory"), [(32, 0), (640, 0.5), (1600, 0.9), (3200, 0.97)])
def test_intervals_cover_the_truth_in_correlated_series(count, memory):
    given, covered = coverage(count, memory)
    assert given > 0.85
    assert 0.92 < covered < 0.975


def test_a_series_with_under_eight_independent_blocks_gets_no_interval(ingested):
    assert coverage(128, 0.97)[0] < 0.03
    assert ingested.sql("SELECT count(count_share_low) FROM class_shares").item() == 0


def test_correlations(cat, events):
    for row in cat.sql("FROM shap_correlations").iter_rows(named=True):
        own = explained(where(events, (events["type"] == row["type"]) | (row["type"] == "all")))
        shap, volume = abs(own["shap"]), own["volume_plus"]
        others = {"volume": volume, "uv": abs(own["uv_plus"]), "energy": own["energy_plus"]}
        assert row["structures"] == len(shap) > 50
        for name, values in others.items():
            per_volume = values if name == "volume" else values / volume
            assert row[name] == pytest.approx(np.corrcoef(shap, values)[0, 1])
            assert row[f"{name}_per_volume"] == pytest.approx(
                np.corrcoef(shap / volume, per_volume)[0, 1]
            )


def test_regions(cat, events):
    own = explained(events)
    shap, uv = (abs(own[name]) / own["volume_plus"] for name in ("shap", "uv_plus"))
    high_shap, high_uv = (values > np.quantile(values, 0.95) for values in (shap, uv))
    region = np.select([high_shap, high_uv], ["C", "B"], "A")
    rows = cat.sql("FROM shap_regions")
    assert (set(rows["region"]), rows["structures"].sum()) == (set("ABC"), len(shap))
    for name, kind, *found in rows.iter_rows():
        inside = (region == name) & (own["type"] == kind)
        means = [values[inside].mean() for values in (own["volume_plus"], shap, uv)]
        assert_allclose(found, [inside.sum(), high_uv[inside].sum(), *means])


def test_aspect_ratios(cat, events):
    rows = cat.sql("FROM aspect_ratios")
    assert rows["structures"].sum() == 2 * len(events["type"])
    for kind, ratio, truncated, structures, *found in rows.iter_rows():
        own = where(events, (events["type"] == kind) & (events["truncated"] == truncated))
        shap = abs(own["shap"])
        important = shap >= np.nanquantile(shap, 0.9, method="inverted_cdf")
        values, chosen = own[f"{ratio[:2]}_plus"] / own["dy_plus"], own["truncated"] == truncated
        assert structures == chosen.sum()
        assert_allclose(found[:5], np.percentile(values[chosen], [5, 25, 50, 75, 95]), rtol=1e-5)
        top = values[chosen & important]
        assert found[5:] == (
            pytest.approx(np.percentile(top, [25, 75]), rel=1e-5) if len(top) else [None] * 2
        )


def test_size_distribution(cat, events):
    rows = cat.sql("FROM size_distribution")
    assert rows["structures"].sum() == 4 * len(events["type"])
    for kind, measure, truncated, low, high, structures, density in rows.iter_rows():
        own = where(events, events["type"] == kind)
        inside = (low <= own[measure]) & (own[measure] < high) & (own["truncated"] == truncated)
        assert structures == inside.sum()
        assert density == pytest.approx(inside.mean() / np.log10(high / low))


def test_height_distribution(cat, events):
    edges = np.arange(42) * 5.0
    for (kind,), rows in cat.sql("FROM height_distribution").group_by("type"):
        own = where(events, events["type"] == kind)
        density, *_ = np.histogram2d(
            own["y_min_plus"], own["y_max_plus"], [edges, edges], density=True
        )
        assert_allclose(rows["density"], density[density > 0])
        assert_allclose(rows.select("y_min_plus", "y_max_plus"), 5 * np.argwhere(density) + 2.5)


def test_top_structures(cat, events):
    own = explained(events)
    for per_volume in (False, True):
        order = np.argsort(-abs(own["shap"]) / own["volume_plus"] ** per_volume)[:7]
        top = cat.sql("FROM top_structures(7, per_volume := ?)", [per_volume])
        assert_array_equal(top["shap"], own["shap"][order])


def folded(profile):
    return ((profile + profile[..., ::-1]) / 2)[..., : SHAPE[0] // 2 + 1]


def test_profiles_and_each_classs_part_of_uv(cat, events):
    u, v, w = np.array([cat.fluctuations(s) for s in range(COUNT)], np.float64).swapaxes(0, 1)
    uv = u * v * np.sign(-GRID["y"].round(9))[:, None, None]
    profiles = cat.sql("FROM profiles")
    assert_allclose(profiles["y_plus"], 100 * (1 + GRID["y"][:7]), atol=1e-9)
    assert_allclose(profiles["w_rms_plus"], np.sqrt(folded((w**2).mean((0, 2, 3)))), atol=1e-6)
    assert_allclose(profiles["uv_plus"], folded(uv.mean((0, 2, 3))), atol=1e-6)

    kinds = np.empty(uv.shape, object)
    for snapshot in range(COUNT):
        labels, own = cat.labels(snapshot), where(events, events["snapshot"] == snapshot)
        names = np.array(["background", *["small"] * labels.max()], object)
        names[own["structure_id"]] = own["type"]
        kinds[snapshot] = names[labels]
    with_interval = []
    for (kind,), rows in cat.sql("FROM uv_by_class").group_by("type"):
        parts, wholes = (folded(values.mean((2, 3))) for values in (uv * (kinds == kind), uv))
        assert_allclose(rows["uv_plus"], parts.mean(0), atol=1e-6)
        for row in range(1, 6):
            found = rows.select("share", "low", "high").row(row)
            with_interval.append(assert_interval(found, interval(parts[:, row], wholes[:, row])))
    assert len(with_interval) == 30
    assert np.mean(with_interval) > 0.85


def test_overlap_percentages(cat):
    q, shap = (np.array([cat.labels(s, family) > 0 for s in EXPLAINED]) for family in ("q", "shap"))
    wholes = {"a_in_b": q, "b_in_a": shap, "jaccard": q | shap}
    rows = cat.sql("FROM overlap_percentages")
    assert len(rows) == 3
    for _, _, measure, *found in rows.iter_rows():
        volumes = (
            (each * cat.series.grid.cells).sum((1, 2, 3)) for each in (q & shap, wholes[measure])
        )
        assert assert_interval(found, 100 * np.array(interval(*volumes)))


def test_one_run_against_another(cat, events, tmp_path):
    other = eddycat.open(shutil.copytree(cat.path, tmp_path / "other"))
    eddycat.explain(other, model="persistence", snapshots=EXPLAINED)
    own = pl.DataFrame(explained(events)).join(
        other.sql("FROM q_events"), ["snapshot", "structure_id"]
    )
    run = cat.sql("SELECT run FROM explain_runs WHERE model = 'advection'").item()
    rows = cat.sql("FROM compare_runs(?, 'persistence')", [run])
    assert len(rows) == 5
    for kind, *found in rows.iter_rows():
        chosen = own.filter((pl.col("type") == kind) | (kind == "all"))
        a, b, volume = chosen.select("shap", "shap_right", "volume_plus").to_numpy().T
        correlations = np.corrcoef(a, b)[0, 1], np.corrcoef(a / volume, b / volume)[0, 1]
        shares = (
            abs(a).sum() / own["shap"].abs().sum(),
            abs(b).sum() / own["shap_right"].abs().sum(),
        )
        assert_allclose(
            found, [len(a), *correlations, np.linalg.norm(b - a) / np.linalg.norm(a), *shares]
        )


def test_log_bins(cat, events):
    points = "SELECT quadrant, dx_plus AS x, energy_plus AS y FROM q_events"
    rows = cat.sql(f"WITH p AS ({points}) FROM log_bins('p', 3)")
    assert rows["structures"].sum() == len(events["type"])
    for kind, x, y, structures in rows.iter_rows():
        offsets = np.log10([events["dx_plus"] / x, events["energy_plus"] / y]).round(9)
        inside = ((offsets >= -0.166666667) & (offsets < 0.166666667)).all(0)
        assert structures == (inside & (events["type"] == kind)).sum()


def test_the_papers_numbers_have_this_catalogs_beside_them(cat, events):
    found = dict(cat.sql("SELECT quantity, catalog FROM paper_comparison").rows())
    main = events["attached"] & (events["quadrant"] % 2 == 0)
    shap, domain = np.nan_to_num(abs(events["shap"])), COUNT * 400 * 200 * 200
    intense = sum((cat.series.grid.cells * (cat.labels(s) > 0)).sum() for s in range(COUNT))
    expected = {
        "SHAP share of sweeps": shap[events["quadrant"] == 4].sum() / shap.sum(),
        "SHAP share of attached ejections and sweeps": shap[main].sum() / shap.sum(),
        "Volume in attached ejections and sweeps": events["volume_plus"][main].sum() / domain,
        "Volume in small structures": (intense - events["volume_plus"].sum()) / domain,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert found["Prediction error of the best model"] is None
    assert not [quantity for quantity in found if "H of" in quantity]
    by_snapshot = (
        np.bincount(events["snapshot"], each, COUNT)[EXPLAINED] for each in (shap * main, shap)
    )
    row = cat.sql(
        "SELECT catalog, low, high FROM paper_comparison WHERE quantity LIKE 'SHAP%attached%'"
    ).row(0)
    assert assert_interval(row, interval(*by_snapshot))


def test_q_events_are_the_structures_that_they_stand_for(cat):
    query = "FROM structures WHERE family = 'q' AND NOT small ORDER BY ALL"
    assert cat.sql("FROM q_events ORDER BY ALL").equals(cat.sql(query))


def test_every_column_is_described(cat):
    assert not [
        (name, c.name) for name, listed in columns().items() for c in listed if not c.meaning
    ]
    assert cat.columns("q_events").row(by_predicate=pl.col("name") == "dx_plus")[3] == "ν/u_τ"
