"""Blobs whose story is known."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import eddycat
import planes
from eddycat import EddycatError
from eddycat.flow.carrying import Carrying
from eddycat.ingest.segment import segment
from eddycat.track import lives
from eddycat.track.contacts import Carrier
from flows import SCALES, channel, contents, in_slabs, noise, unit_family, velocities
from writers import GRID

NY, NZ, NX, COUNT = 12, 10, 64, 7
SPEED = 5.0 + 2 * (np.arange(NY) // 2)
"""In cells a step: more than a blob is long, and sheared."""


def during(snapshots, boxes):
    """Boxes of (rows, z, x), in the frame of the flow."""
    return dict.fromkeys(snapshots, boxes)


STORY = {
    "crosses the seam": during(range(7), [((2, 4), (0, 2), (58, 62))]),
    "is sheared": during(range(3), [((5, 7), (9, 10), (30, 42))]),
    "splits": during(range(2), [((4, 6), (3, 5), (0, 7))])
    | during(range(2, 5), [((4, 6), (3, 5), (0, 4)), ((4, 6), (3, 5), (5, 7))]),
    "merges": during(range(1, 4), [((8, 10), (6, 8), (0, 2)), ((8, 10), (6, 8), (3, 8))])
    | during(range(4, 7), [((8, 10), (6, 8), (0, 8))]),
}


def story_frames():
    frames = np.zeros((COUNT, 3, NY, NZ, NX))
    for chapters in STORY.values():
        for snapshot, boxes in chapters.items():
            for box in boxes:
                frames[snapshot, 2][tuple(slice(*ends) for ends in box)] = 1
    for snapshot, row in np.ndindex(COUNT, NY):
        frames[snapshot, :, row] = np.roll(frames[snapshot, :, row], int(snapshot * SPEED[row]), -1)
    frames[:, 0] = SPEED[:, None, None]
    return frames


def blobs(flow):
    return flow.fluctuations[2] > 0.5


def ingest(folder, frames, **axes):
    axes |= {"x": np.arange(NX), "y": np.arange(NY), "z": np.arange(NZ)}
    options = {"order": "tcyzx", "periodic": "xz", "walls": "none", "dt": 1, "unchecked": True}
    return eddycat.ingest(frames, folder, coordinates=axes, families=[blobs], hole=0.5, **options)


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    return eddycat.track(ingest(tmp_path_factory.mktemp("story"), story_frames()), family="blobs")


def test_blobs_that_drift_cross_the_seam_split_and_merge_give_the_known_graph(story):
    graph = story.sql(
        """SELECT links.snapshot, round(a.z_plus, 1), a.points, b.points, kind, overlap
           FROM links
           JOIN structures AS a USING (family, snapshot, structure_id)
           JOIN structures AS b ON b.family = links.family AND b.snapshot = next_snapshot
                               AND b.structure_id = next_structure_id"""
    )
    assert set(graph["overlap"]) == {1}
    assert sorted(graph.drop("overlap").rows()) == sorted(
        [
            *((s, 0.5, 16, 16, "continue") for s in range(6)),
            *((s, 9.0, 24, 24, "continue") for s in range(2)),
            *[(0, 3.5, 28, 28, "continue"), (1, 3.5, 28, 16, "continue"), (1, 3.5, 28, 8, "split")],
            *((s, 3.5, n, n, "continue") for s in (2, 3) for n in (16, 8)),
            *((s, 6.5, n, n, "continue") for s in (1, 2) for n in (20, 8)),
            *[(3, 6.5, 20, 32, "continue"), (3, 6.5, 8, 32, "merge")],
            *((s, 6.5, 32, 32, "continue") for s in (4, 5)),
        ]
    )


def test_their_tracks_have_the_known_lives(story):
    columns = (
        "first_snapshot, lifetime_plus, began, ended, cut_short, largest_volume_plus, travel_x_plus"
    )
    tracks = story.sql(f"SELECT {columns} FROM tracks ORDER BY start_z_plus, largest_volume_plus")
    assert [(*row[:-1], round(row[-1], 9)) for row in tracks.rows()] == [
        (0, 6, "series", "series", True, 16, 6 * 7),
        (2, 2, "split", "death", False, 8, 2 * 9),
        (0, 4, "series", "death", True, 28, 4 * 9 - 1.5),
        (1, 2, "birth", "merge", False, 8, 2 * 13),
        (1, 5, "birth", "series", True, 32, 5 * 13 - 1.5),
        (0, 2, "series", "death", True, 24, 2 * 10),
    ]
    steady = story.sql(
        "SELECT speed_plus, path_plus, travel_z_plus FROM tracks WHERE snapshots = 7"
    )
    assert_allclose(steady.row(0), [7, 42, 0], atol=1e-9)
    members = story.sql("SELECT track_id, count(*) FROM structures GROUP BY ALL ORDER BY ALL")
    assert members.rows() == story.sql("SELECT track_id, snapshots FROM tracks ORDER BY ALL").rows()


def test_without_carrying_they_are_lost(tmp_path):
    catalog = eddycat.track(ingest(tmp_path, story_frames()), family="blobs", carry=False)
    assert len(catalog.sql("FROM links")) <= 2


@given(seed=st.integers(0, 10_000))
def test_contacts_agree_with_rolling_the_label_arrays(seed):
    grid = channel((5, 4, 11))
    now, later = (
        segment(in_slabs(noise(grid.shape, [seed, i])), unit_family(grid), hole=0.1)[0]
        for i in (0, 1)
    )
    cells = np.random.default_rng(seed).integers(-30, 30, 5)
    (a, a_class), (b, b_class) = (
        (
            each.to_array(grid.shape),
            each._replace(structure_id=each.sign_class).to_array(grid.shape),
        )
        for each in (now, later)
    )
    a, a_class = (
        np.array([np.roll(row, n, -1) for row, n in zip(x, cells, strict=True)])
        for x in (a, a_class)
    )
    expected = np.zeros((a.max() + 1, b.max() + 1))
    np.add.at(expected, (a, b), grid.cells * (a > 0) * (a_class == b_class))
    found = Carrier(Carrying(cells=cells.reshape(-1, 1, 1)), grid).contacts(now, later)
    assert_allclose(found.volume, expected[expected > 0])
    assert ([found.earlier, found.later] == np.argwhere(expected).T).all()


def test_frozen_eddies_cross_a_plane_at_its_speed(tmp_path):
    frames = planes.export(tmp_path / "piv", planes.recording(150, invalid_share=0))
    catalog = eddycat.track(eddycat.ingest(frames, tmp_path / "catalog", dt=planes.DT, hole=0.5))
    tracks = catalog.sql("FROM tracks WHERE snapshots > 7")
    assert 0.7 < tracks["speed_plus"].median() < 1.05
    assert (tracks["began"] == "edge").mean() > 0.6
    assert tracks["travel_z_plus"].is_null().all()


def test_it_resumes_and_goes_on_with_added_snapshots(files, tmp_path, interrupt):
    whole = eddycat.ingest(files[:16], into=tmp_path / "whole", **SCALES)
    eddycat.track(eddycat.ingest(files, into=whole, keep_statistics=True))
    grown = eddycat.track(eddycat.ingest(files[:16], into=tmp_path / "grown", **SCALES))
    eddycat.ingest(files, into=grown, keep_statistics=True)
    interrupt(lives.Lives, "step", 9)
    with pytest.raises(KeyboardInterrupt):
        eddycat.track(grown)
    assert grown.sql("SELECT max(last_snapshot) FROM tracks").item() == 15
    eddycat.track(grown)
    for view in ("links", "tracks", "structures", "q_events"):
        assert_frame_equal(*(each.sql(f"FROM {view} ORDER BY ALL") for each in (grown, whole)))
    before = contents(grown.path)
    eddycat.track(grown)
    assert contents(grown.path) == before


def test_a_snapshot_between_two_time_steps_is_passed_over(story, tmp_path):
    frames = story_frames()
    times = [0, 1, 2, 2.5, 3, 4, 5, 6]
    catalog = ingest(tmp_path, np.insert(frames, 3, frames[0], 0), t=np.add(times, 0.25))
    query = (
        "SELECT snapshots, began, ended, travel_x_plus FROM tracks WHERE snapshots > 1 ORDER BY ALL"
    )
    assert_frame_equal(eddycat.track(catalog, family="blobs").sql(query), story.sql(query))


def test_no_track_crosses_a_gap(files, tmp_path):
    catalog = eddycat.track(eddycat.ingest([*files[:5], *files[6:10]], into=tmp_path, **SCALES))
    tracks = catalog.sql("FROM tracks WHERE first_snapshot <= 4")
    assert tracks["last_snapshot"].max() == 4
    assert set(tracks.filter(last_snapshot=4)["ended"]) == {"series"}


def test_snapshots_that_are_too_far_apart_get_a_message(tmp_path):
    unrelated = np.array([next(velocities(1, seed=seed)) for seed in range(10)])
    catalog = eddycat.ingest(unrelated, into=tmp_path, order="tcyzx", coordinates=GRID, **SCALES)
    before = contents(tmp_path)
    with pytest.raises(EddycatError, match="too far apart in time to track"):
        eddycat.track(catalog)
    assert contents(tmp_path) == before


def test_lifetimes_and_importance_by_age_agree_with_polars(catalog):
    explained = eddycat.explain(eddycat.track(catalog), model="advection", snapshots="3:")
    tracks = explained.sql("FROM tracks WHERE NOT small")
    counted = tracks.group_by("type", "cut_short", "snapshots").agg(
        tracks=pl.len(), mean_speed_plus=pl.mean("speed_plus")
    )
    found = explained.sql("FROM lifetimes").select(counted.columns)
    assert_frame_equal(found, counted, check_row_order=False, check_dtypes=False)

    whole = tracks.filter(~pl.col("cut_short"), pl.col("snapshots") >= 5)
    rows = explained.sql("FROM structures WHERE family = 'q'").drop("type").join(whole, "track_id")
    fifth = (
        5 * (pl.col("snapshot") - pl.col("first_snapshot") + 0.5) / pl.col("snapshots")
    ).floor()
    expected = (
        rows.drop_nulls("shap")
        .group_by("type", life=(fifth + 0.5) / 5)
        .agg(importance=pl.col("shap").abs().mean())
    )
    assert len(expected) > 3
    assert_frame_equal(
        explained.sql("FROM importance_by_age").select(expected.columns),
        expected,
        check_row_order=False,
    )
