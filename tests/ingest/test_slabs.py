"""Snapshots that are read a slab at a time, and files that declare too much."""

import h5py
import numpy as np
import pytest
import zarr
from polars.testing import assert_frame_equal

import eddycat
from eddycat import EddycatError
from eddycat.flow.readers import recording
from eddycat.flow.readers.formats import raw
from eddycat.ingest import families, recipes, scanner, segment
from flows import SCALES, SHAPE, stretched, velocities, write_datasets

FAMILIES = {"families": "streak,vortex", "hole": "streak=1.5,vortex=0.05"}
TABLES = ("structures", "stored_labels", "stored_overlap", "stored_uv_rows", "statistics")


@pytest.fixture(scope="module")
def in_one_piece(tmp_path_factory):
    folder = tmp_path_factory.mktemp("piece")
    return eddycat.ingest(saved(folder, "yzx.h5"), into=folder / "c", **options("yzx.h5"))


def options(name):
    described = {"order": name.partition(".")[0], "coordinates": {"y": list(stretched(SHAPE[0]))}}
    return SCALES | FAMILIES | described


def saved(folder, name):
    order, _, ending = name.partition(".")
    for i, velocity in enumerate(velocities(3)):
        if ending == "h5":
            turned = (each.transpose(["yzx".index(axis) for axis in order]) for each in velocity)
            write_datasets(folder / f"{i}.h5", **dict(zip("uvw", turned, strict=True)))
        else:
            turned = velocity.transpose(["cyzx".index(axis) for axis in order])
            np.save(folder / f"{i}.npy", np.asarray(turned, order=ending[-1]))
    return folder / "?.*"


@pytest.mark.parametrize(
    ("name", "rows"),
    [("yzx.h5", 1), ("zyx.h5", 2), ("xzy.h5", 5), ("czyx.npyC", 3), ("xyzc.npyF", 4)],
)
def test_slabs_give_the_very_rows_of_one_piece(name, rows, in_one_piece, tmp_path, monkeypatch):
    points = rows * SHAPE[1] * SHAPE[2]
    monkeypatch.setattr(recording, "_SLAB_POINTS", points)
    monkeypatch.setattr(recording, "_READ_BYTES", 2 * 12 * points)
    monkeypatch.setattr(raw, "_MAPPED_VALUES", points)
    monkeypatch.setattr(families, "_THICK_SLAB_POINTS", points)
    monkeypatch.setattr(recipes, "_GRADIENT_POINTS", points)
    in_slabs = eddycat.ingest(saved(tmp_path, name), into=tmp_path / "c", **options(name))
    assert max(len(slab[0]) for _, slab in in_slabs.series.slabs(0)) == rows
    for table in TABLES:
        query = f"SELECT COLUMNS(lambda c: c != 'run') FROM {table} ORDER BY ALL"
        assert_frame_equal(in_slabs.sql(query), in_one_piece.sql(query), check_exact=True)


def declare(path, shape):
    if path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            for name in "uvw":
                file.create_dataset(name, shape, "f4", chunks=(1,) * (len(shape) - 1) + (16,))
            file["y"] = stretched(min(shape[-3], 2000))
    elif path.suffix == ".zarr":
        group = zarr.open_group(path, mode="w")
        for name in "uvw":
            group.create_array(name, shape=shape, dtype="f4")
        group["y"] = stretched(shape[0])
    else:
        sizes = " ".join(map(str, shape))
        path.write_text(f"# vtk\n\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS {sizes}\n")


@pytest.mark.parametrize(
    ("name", "shape", "message"),
    [
        ("a.h5", (2000, 3000, 4000), "declares 288.00 GB of velocities, but holds only"),
        ("a.zarr", (2000, 3000, 4000), "declares 288.00 GB of velocities, but holds only"),
        ("a.h5", (20, 30, 10**9), "points along one axis, and the limit is 200,000"),
        ("a.h5", (10**9, 20, 30, 40), "snapshots, and the limit is"),
        ("a.vtk", (10**10, 2, 2), "points along one axis"),
    ],
)
@pytest.mark.parametrize("job", ["ingest", "inspect"])
def test_a_small_file_that_declares_a_huge_array_is_refused(job, name, shape, message, tmp_path):
    declare(tmp_path / name, shape)
    into = {"into": tmp_path / "c"} if job == "ingest" else {}
    with pytest.raises(EddycatError, match=message):
        getattr(eddycat, job)(tmp_path / name, order="tyzx"[-len(shape) :], **into, **SCALES)


def test_a_virtual_dataset_is_not_taken_for_an_empty_one(files, tmp_path, monkeypatch):
    monkeypatch.setattr(recording.limits, "_TOO_FEW_BYTES_TO_MATTER", 0)
    monkeypatch.setattr(recording.limits, "_MOST_PACKING", 1)
    with h5py.File(tmp_path / "all.h5", "w") as file:
        for name in "uvw":
            layout = h5py.VirtualLayout((len(files), *SHAPE), "f4")
            for i, part in enumerate(files):
                layout[i] = h5py.VirtualSource(part, name, SHAPE)
            file.create_virtual_dataset(name, layout)
        file["y"] = stretched(SHAPE[0])
    assert eddycat.inspect(tmp_path / "all.h5", order="tyzx", **SCALES).snapshots == len(files)


def test_too_many_structures_or_too_long_a_header_is_refused(files, tmp_path, monkeypatch):
    (tmp_path / "long.txt").write_text("# remark\n" * 20_000 + "0 0 1 1\n")
    with pytest.raises(EddycatError, match="first 100,000 bytes"):
        eddycat.inspect(tmp_path / "long.txt")
    monkeypatch.setattr(segment, "_MOST_STRUCTURES", 5)
    with pytest.raises(EddycatError, match="structures, and the limit is 5"):
        eddycat.ingest(files, into=tmp_path / "c", **SCALES)


def test_a_rerun_reads_a_zarr_store_only_if_a_chunk_has_changed(tmp_path, interrupt):
    group = zarr.open_group(tmp_path / "a.zarr", mode="w")
    for name, field in zip("uvw", next(velocities(1)), strict=True):
        group[name] = field
    group["y"] = stretched(SHAPE[0])
    catalog = eddycat.ingest(tmp_path / "a.zarr", into=tmp_path / "c", order="yzx", **SCALES)
    calls = interrupt(scanner, "scan", 0)
    eddycat.ingest(tmp_path / "a.zarr", into=catalog)
    assert not calls
    group["u"][5, 5, 5] = 1
    with pytest.raises(EddycatError, match="has changed"):
        eddycat.ingest(tmp_path / "a.zarr", into=catalog)
