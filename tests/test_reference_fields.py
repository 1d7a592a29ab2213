"""Public PIV and solver files give the check values that come with them."""

import json
import tarfile

import numpy as np
import pytest
from numpy.testing import assert_allclose

import eddycat
from eddycat.flow.readers.description import Description
from eddycat.flow.readers.recording import open_recording
from flows import SHARED

FIELDS = SHARED.with_name("fields")
pytestmark = pytest.mark.skipif(not FIELDS.exists(), reason="the public files are not here")
CHECKS = json.loads((FIELDS / "checks.json").read_text()) if FIELDS.exists() else {}


@pytest.mark.parametrize("name", [name for name in CHECKS if "mean_u" in CHECKS[name]])
def test_a_velocity_file_gives_its_check_values(name, tmp_path):
    source, check = FIELDS / name, CHECKS[name]
    if name.endswith(".tar.xz"):
        with tarfile.open(source) as archive:
            archive.extractall(source := tmp_path, filter="data")
    found = eddycat.inspect(source)
    assert (found.invalid, found.sampled) == (check["n_invalid"], check.get("n_frames", 1))
    for component, mean in found.mean.items():
        assert mean == pytest.approx(check[f"mean_{component}"], rel=1e-6, abs=1e-12)
        spread = found.std[component]
        assert spread == pytest.approx(check.get(f"std_{component}", spread), rel=1e-6)
    for axis, points in found.points.items():
        assert_allclose(points[[0, -1]], check[f"{axis}_range"], rtol=1e-6)
    sizes = check.get("shape") or [check["nx"], check["ny"]]
    assert sorted(map(len, found.points.values())) == sorted(sizes)
    if "mean_uv" in check:
        means = eddycat.ingest(source, into=tmp_path / "catalog").sql(
            "SELECT avg(u_rms_plus ^ 2), avg(v_rms_plus ^ 2), avg(uv_plus) FROM statistics"
        )
        assert_allclose(means.row(0), [check[f"mean_{m}"] for m in ("uu", "vv", "uv")], rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("cales_channel/fld_0.bin", {"nu": 1 / 20_000, "u_tau": 0.048}),
        ("dnslab_channel/Fields1.mat", {"wall_normal": "z", "wall_at": (0, 2)}),
    ],
)
def test_cell_centred_channels_give_their_bulk_velocity(name, options, tmp_path):
    series = eddycat.ingest(FIELDS / name, into=tmp_path, **options).series
    assert series.grid.homogeneous == (1, 2)
    faces = [0.0]
    for centre in series.grid.y.points:
        faces.append(2 * centre - faces[-1])
    bulk = np.average(series.mean_flow[0].ravel(), weights=np.diff(faces))
    assert bulk / series.domain.per_velocity == pytest.approx(CHECKS[name]["bulk_u"], rel=1e-6)


def test_channelflow_has_its_value_at_the_checked_point(tmp_path):
    catalog = eddycat.ingest(FIELDS / "channelflow_nc/eq.nc", into=tmp_path)
    u = catalog.fluctuations(0)[0] + catalog.series.mean_flow[0]
    assert u[-1 - 10, 3, 5] == pytest.approx(CHECKS["channelflow_nc/eq.nc"]["u_at_index_3_10_5"])


def test_xcompact3d_planes_have_their_axes_the_right_way_round():
    with open_recording(FIELDS / "xcompact3d_planes/2_mean-planes-z.xdmf", Description()) as file:
        (frame,) = file.frames
        ((_, slab),) = file.slabs(frame.place)
    for component, name in zip(slab, ("uxm", "uym"), strict=True):
        check = CHECKS[f"xcompact3d_planes/data/{name}0010"]
        assert component[10, 0, 30] == pytest.approx(check["value_at_0_10_30"], rel=1e-6, abs=0)


def test_grids_with_no_velocity_give_their_points(tmp_path):
    stretched = eddycat.inspect(FIELDS / "xcompact3d_xdmf")
    assert stretched.points["y"][1] == 0.07288843
    assert "lacks its data" in stretched.problems[0]
    np.save(tmp_path / "cutout.npy", np.zeros((3, 512, 4, 6)))
    for grid in ("channel_grid.h5:y", "channel_ygrid.npy"):
        coordinates = f"y={FIELDS / 'jhtdb_grid' / grid}"
        y = eddycat.inspect(tmp_path, coordinates=coordinates, order="cyzx").points["y"]
        check = CHECKS[f"jhtdb_grid/{grid.removesuffix(':y')}"]
        assert y[1] - y[0] == pytest.approx(check["first_spacing"], rel=1e-6)
