"""One flow gives one catalog, in whatever gridded format, layout and axis order it is saved."""

import gc
import json
import pickle

import h5py
import numpy as np
import pytest
import xarray as xr
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal

import eddycat
import writers
from eddycat import EddycatError
from flows import SCALES, contents, velocities, write_datasets, write_series
from writers import GRID, GRIDDED, arranged, dataset

SERIES = np.array(list(velocities(4)))
WALL_SCALES = {name: value for name, value in SCALES.items() if name != "box"}


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    return eddycat.ingest(write_series(folder / "flow", 4), into=folder / "catalog", **SCALES)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "flow").mkdir()
    return tmp_path / "flow"


def assert_alike(catalog, reference):
    for query in ("FROM structures ORDER BY ALL", "FROM statistics", "SELECT frame FROM snapshots"):
        assert_frame_equal(catalog.sql(query), reference.sql(query), rel_tol=1e-3, abs_tol=1e-4)
    assert_allclose(catalog.fluctuations(2), reference.fluctuations(2), atol=1e-4)
    assert catalog.series.pairs(range(4)) == [(0, 1), (1, 2), (2, 3)]


@pytest.mark.parametrize("layout", GRIDDED)
def test_every_layout_gives_the_same_catalog(layout, reference, folder, tmp_path):
    options = GRIDDED[layout](folder, SERIES) or {}
    before = contents(folder)
    catalog = eddycat.ingest(folder, into=tmp_path / "catalog", **WALL_SCALES, **options)
    assert_alike(catalog, reference)
    assert contents(folder) == before
    stored = contents(catalog.path)
    eddycat.ingest(folder, into=catalog)
    assert contents(catalog.path) == stored


IN_MEMORY = {
    "dataset": (dataset(SERIES, "xtzy"), {}),
    "data array": (dataset(SERIES).to_dataarray("component"), {}),
    "mapping": ({**dict(zip("uvw", arranged(SERIES, "ctyzx"), strict=True)), **GRID}, {}),
    "array": (SERIES, {"order": "tcyzx", "coordinates": {"y": GRID["y"]}, "box": (4, 2)}),
}


@pytest.mark.parametrize("kind", IN_MEMORY)
def test_arrays_in_memory_give_the_same_catalog(kind, reference, tmp_path):
    source, options = IN_MEMORY[kind]
    for _ in range(2):
        eddycat.ingest(source, into=tmp_path / "catalog", **WALL_SCALES, **options)
    assert_alike(eddycat.open((tmp_path / "catalog").rename(tmp_path / "moved")), reference)


def test_dates_give_the_time_step_but_a_count_of_frames_does_not(tmp_path):
    dates = np.datetime64("2020-01-01") + np.array([0, 400, 800, 1600], "timedelta64[ms]")
    scales = {"re_tau": 100, "u_tau": 0.05}
    timed = eddycat.ingest(dataset(SERIES).assign_coords(time=dates), tmp_path / "a", **scales)
    assert timed.series.scales.dt_plus == pytest.approx(2, rel=1e-5)
    counted = dataset(SERIES).assign_coords(time=[1.0, 2, 3, 5])
    series = eddycat.ingest(counted, tmp_path / "b", **scales).series
    assert series.scales.dt_plus is None
    assert series.pairs(range(4)) == timed.series.pairs(range(4)) == [(0, 1), (1, 2)]


@pytest.mark.parametrize(("start", "joined"), [(0.1, False), (0.9, True)])
def test_files_join_only_where_their_times_go_on(start, joined, folder, tmp_path):
    for i, first in enumerate((0.1, start)):
        part = dataset(SERIES[2 * i : 2 * i + 2]).assign_coords(time=[first, first + 0.4])
        part.to_netcdf(folder / f"run{i}.nc", engine="h5netcdf")
    series = eddycat.ingest(folder, into=tmp_path / "catalog", **WALL_SCALES).series
    assert series.pairs(range(4)) == [(0, 1), *[(1, 2)] * joined, (2, 3)]


def test_a_file_that_has_grown_adds_only_its_new_snapshots(reference, folder, tmp_path):
    for count in (2, 4):
        writers.netcdf4(folder, SERIES[:count])
        catalog = eddycat.ingest(folder, tmp_path / "catalog", keep_statistics=True, **WALL_SCALES)
    assert catalog.series.pairs(range(4)) == [(0, 1), (1, 2), (2, 3)]
    assert_allclose(catalog.series.overall.variance, reference.series.overall.variance, rtol=1e-5)


@pytest.mark.parametrize("form", ["restart", "a file each"])
def test_cans_fields_are_brought_from_faces_to_centres(form, folder, tmp_path):
    faces = np.linspace(0, 2, 9) ** 2 / 2
    centres = (faces[1:] + faces[:-1]) / 2
    np.array([faces[1:], faces[1:], centres, faces[1:]]).tofile(folder / "grid.bin")
    (folder / "geometry.out").write_text("6 4 8\n3. 1.D0 2.\n")
    u, v, w = np.random.default_rng(0).standard_normal((3, 8, 4, 6))
    w[-1] = 0
    if form == "restart":
        np.concatenate([np.ravel([u, v, w, u]), [7.5, 100]]).tofile(folder / "fld.bin")
    else:
        for name, field in {"vex": u, "vey": v, "vez": w, "pre": u}.items():
            field.tofile(folder / f"{name}_fld_0000100.bin")
    catalog = eddycat.ingest(folder, into=tmp_path / "catalog")
    below = np.concatenate([np.zeros((1, 4, 6)), w[:-1]])
    centred = np.array([u + np.roll(u, 1, 2), w + below, v + np.roll(v, 1, 1)]) / 2
    series = catalog.series
    assert_allclose(catalog.fluctuations(0) + series.statistics.mean, centred, atol=1e-6)
    assert_array_equal(series.grid.y.points, centres)
    assert (series.grid.upper_wall, series.scales.box) == (2, (3, 1))
    assert series.snapshots[0].time_plus == (7.5 if form == "restart" else None)


def test_a_changed_data_file_behind_an_unchanged_xdmf_is_noticed(folder, tmp_path):
    writers.xcompact3d(folder, SERIES)
    catalog = eddycat.ingest(folder, into=tmp_path / "catalog")
    (folder / "uy-1.bin").write_bytes((folder / "uy-2.bin").read_bytes())
    with pytest.raises(EddycatError, match=r"snapshot-1\.xdmf has changed"):
        catalog.fluctuations(1)


def test_xcompact3d_parameters_outrank_what_the_flow_shows(folder, tmp_path):
    writers.xcompact3d(folder, SERIES)
    (tmp_path / "input.i3d").write_text("nclx1 = 2 ! inflow\nncly1 = 2\nnclyn = 2\nnclz1 = 0\n")
    assert eddycat.ingest(folder, into=tmp_path / "catalog").series.grid.homogeneous == (1,)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def pickled_zarr(path, trap):
    group = zarr.open_group(path, zarr_format=2)
    group.create_array("y", shape=3, dtype="f8", compressors=None)
    header = path / "y" / ".zarray"
    header.write_text(json.dumps(json.loads(header.read_text()) | {"compressor": {"id": "pickle"}}))
    (path / "y" / ".zattrs").write_text('{"_ARRAY_DIMENSIONS": ["y"]}')
    (path / "y" / "0").write_bytes(pickle.dumps(trap))


PICKLED = {
    "flow.npy": lambda path, trap: np.save(path, np.array([trap])),
    "flow.npz": lambda path, trap: np.savez(path, u=np.array([trap])),
    "bare.npy": lambda path, trap: path.write_bytes(pickle.dumps(trap)),
    "flow.zarr": pickled_zarr,
}


@pytest.mark.parametrize("name", PICKLED)
def test_nothing_is_unpickled(name, tmp_path):
    PICKLED[name](tmp_path / name, Trap(tmp_path / "sprung"))
    with pytest.raises(EddycatError, match="pickled"):
        eddycat.ingest(tmp_path / name, into=tmp_path / "catalog")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("layout", [n for n in GRIDDED if n != "tecplot_volume"])
@pytest.mark.filterwarnings("ignore:unclosed file", "ignore:Cannot close a netcdf_file")
def test_files_that_are_cut_short_get_an_error(layout, folder, tmp_path):
    options = GRIDDED[layout](folder, SERIES) or {}
    files = contents(folder)
    largest = max(map(len, files.values()))
    for path, data in files.items():
        if len(data) > largest / 2:
            path.write_bytes(data[: len(data) // 2])
    with pytest.raises(EddycatError, match=str(folder)):
        eddycat.ingest(folder, into=tmp_path / "catalog", **WALL_SCALES, **options)
    assert not (tmp_path / "catalog").exists()
    gc.collect()  # SciPy leaves open a NetCDF 3 file that it fails on


CUBE, LINE = np.zeros((5, 5, 5)), np.arange(5.0)
REFUSED = {
    "holds a, b. Name the components as --variables": {"a": CUBE, "b": CUBE},
    "which axis is which. Give --order": dict.fromkeys("uvw", CUBE) | dict.fromkeys("xyz", LINE),
    "which axis is which": {"velocity": np.zeros((5, 5, 5, 3))} | dict.fromkeys("xyz", LINE),
    "different shapes": {"u": CUBE, "v": CUBE[1:], "y": LINE},
    "vary along more than one axis": {"u": CUBE, "v": CUBE, "y": np.add.outer(LINE, LINE)},
    "do not run steadily": dict.fromkeys("uvw", CUBE) | {"y": LINE % 3},
    "has both `a/u` and `b/u`": {"a/u": CUBE, "b/u": CUBE, "v": CUBE},
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_layout_that_is_not_clear_is_refused(cause, tmp_path):
    with pytest.raises(EddycatError, match=cause):
        eddycat.ingest(write_datasets(tmp_path / "f.h5", **REFUSED[cause]), into=tmp_path / "cat")


def test_a_folder_with_two_kinds_of_snapshot_needs_a_choice(folder, tmp_path):
    writers.netcdf3_a_file_each(folder, SERIES)
    (folder / "README.txt").write_text("Notes")
    xr.Dataset({"mean": 1.0}).to_netcdf(folder / "means.nc", engine="scipy")
    assert eddycat.inspect(folder).snapshots == 4
    write_series(folder, 2)
    with pytest.raises(EddycatError, match="more than one kind"):
        eddycat.ingest(folder, into=tmp_path / "catalog")


def test_linked_datasets_are_read(reference, folder, tmp_path):
    for i, real in enumerate(write_series(tmp_path / "real", 4)):
        with h5py.File(folder / f"flow{i}.h5", "w") as file:
            file.update({name: h5py.ExternalLink(str(real), name) for name in "uvwy"})
    assert_alike(eddycat.ingest(folder, into=tmp_path / "catalog", **SCALES), reference)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("wall_normel = 'z'", "`wall_normel` in"), ("order = 3", "--order"), ("= 1", "as TOML")],
)
def test_a_mistake_in_a_layout_file_is_named(text, cause, files, tmp_path):
    (tmp_path / "layout.toml").write_text(text)
    with pytest.raises(EddycatError, match=cause):
        eddycat.ingest(files, into=tmp_path / "catalog", layout=tmp_path / "layout.toml")
