"""One flow, however it is saved, gives one catalog."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal

import eddycat
from eddycat.flow.readers import recording
from flows import SCALES, SHAPE, stretched, velocities, write, write_datasets

Y = stretched(SHAPE[0])
SIZES = {"my": [SHAPE[0]], "mz": [SHAPE[1]], "mx": [SHAPE[2]]}


def chunked(path, field):
    with h5py.File(path, "w") as file:
        file["y"] = Y
        for name, component in zip("uvw", field, strict=True):
            file.create_dataset(name, data=component, chunks=(3, 4, 5), compression="gzip")


def offset_float32(path, field):
    x, z = np.arange(16) * 4 / 16 + 4096, np.arange(10) * 2 / 10 - 512
    write(path, field, y=np.float32(Y + 64), x=np.float32(x), z=np.float32(z))


LAYOUTS = {
    "descending y": lambda path, f: write(path, f[:, ::-1], y=Y[::-1]),
    "(z, y, x, component)": lambda path, f: write_datasets(
        path, velocity=f.transpose(2, 1, 3, 0), y=Y
    ),
    "(x, z, y) with sizes": lambda path, f: write_datasets(
        path, u=f[0].T, v=f[1].T, w=f[2].T, y=Y, **SIZES
    ),
    "capitals": lambda path, f: write_datasets(path, U=f[0], V=f[1], W=f[2], Y=Y),
    "float64": lambda path, f: write(path, f.astype(np.float64)),
    "big-endian": lambda path, f: write(path, f.astype(">f4")),
    "chunked and compressed": chunked,
    "large offset in float32": offset_float32,
}


def ingest(folder, writer, **scales):
    folder.mkdir()
    for i, field in enumerate(velocities(3)):
        writer(folder / f"flow{i}.h5", field)
    return eddycat.ingest(folder, into=folder / "catalog", **scales or SCALES)


def structures(catalog):
    return catalog.sql("FROM structures ORDER BY snapshot, structure_id")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_structures(layout, tmp_path, monkeypatch):
    plain = ingest(tmp_path / "plain", write)
    monkeypatch.setattr(recording, "_SLAB_POINTS", 700)
    other = ingest(tmp_path / "other", LAYOUTS[layout])
    assert len(structures(plain)) > 20
    assert_frame_equal(structures(other), structures(plain), rel_tol=1e-3, abs_tol=1e-6)
    assert_array_equal(other.labels(2), plain.labels(2))


@pytest.mark.parametrize(
    "scales",
    [{"u_tau": 0.05, "nu": 5e-4, "dt": 0.4}, {"re_tau": 100, "nu": 5e-4, "dt_plus": 2}],
)
def test_any_two_wall_scales_give_the_same_catalog(scales, tmp_path):
    plain, other = (
        ingest(tmp_path / "a", write),
        ingest(tmp_path / "b", write, box=(4, 2), **scales),
    )
    assert_frame_equal(structures(other), structures(plain))
    assert_allclose(other.sql("FROM snapshots")["time_plus"], [0, 2, 4])


def test_data_with_no_wall_scale_keeps_its_own_units(tmp_path):
    plain, own = ingest(tmp_path / "a", write), ingest(tmp_path / "b", write, box=(4, 2))
    found = structures(own)
    assert_allclose(found["volume_plus"] * 100**3, structures(plain)["volume_plus"])
    assert found["attached"].is_null().all()
    assert (found["small"] == (found["points"] < 27)).all()
    assert "own units" in eddycat.info(own)


def test_a_plane_of_two_components_is_catalogued(tmp_path):
    catalog = ingest(tmp_path / "plane", lambda path, f: write(path, f[:2, :, :1]), **SCALES)
    assert catalog.fluctuations(0).shape == (2, 13, 1, 16)
    assert structures(catalog)["dz_plus"].is_null().all()
    assert len(catalog.sql("FROM percolation")) >= 20


def test_over_65535_structures_keep_their_numbers(tmp_path):
    shape = (42, 40, 44)
    chequer = 1.0 - 2 * (np.indices(shape).sum(0) % 2)
    write(tmp_path / "flow.h5", np.stack([chequer] * 3))
    catalog = eddycat.ingest(tmp_path / "flow.h5", into=tmp_path / "catalog", hole=0.5, **SCALES)
    assert_array_equal(catalog.labels(0)[1:-1].ravel(), np.arange(1, 70_401))
    assert len(structures(catalog)) == 70_400


def test_a_flow_with_no_structures_is_an_empty_catalog_that_answers(tmp_path):
    catalog = ingest(tmp_path / "steady", lambda path, f: write(path, np.full_like(f, 0.3)))
    assert structures(catalog).is_empty()
    assert not catalog.labels(1).any()
    assert catalog.sql("FROM class_shares")["volume_fraction"].to_list() == [0, 0, 0, 0]
