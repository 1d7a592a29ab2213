import shlex
import shutil

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal

import eddycat
from eddycat import EddycatError, figures
from eddycat.app.figures import scatters
from eddycat.app.figures.basis import NotRun
from eddycat.app.figures.meshes import mesh
from eddycat.app.figures.style import CLASS_COLOURS
from eddycat.app.topics import TOPICS
from eddycat.cli import app
from eddycat.explain.models import load_model
from eddycat.flow.grid import Axis, Grid
from eddycat.ingest.segment import segment
from flows import SCALES, in_slabs, unit_family, write_series


def test_bars_show_the_view_in_the_colours_of_the_classes(explained):
    shares = explained.sql("FROM class_shares")
    bars = [trace for trace in figures.class_shares(explained).data if trace.type == "bar"]
    assert_array_equal(bars[3].y, shares["shap_share"])
    assert dict(zip(bars[3].x, bars[3].marker.color, strict=True)) == CLASS_COLOURS


@pytest.mark.parametrize("title", TOPICS)
def test_each_figure_has_axis_titles_and_a_query_that_runs(title, explained):
    figure = TOPICS[title].draw(explained)
    assert figure.data
    assert figure.layout.yaxis.title.text
    for query in figure.layout.meta.split(";\n"):
        assert not explained.sql(query).is_empty()


def test_a_large_scatter_is_binned_and_loses_no_structure(explained, monkeypatch):
    def left(figure):
        return [trace for trace in figure.data if trace.xaxis == "x"]

    count = sum(len(trace.x) for trace in left(figures.shap_against_uv(explained)))
    assert count == len(explained.sql("FROM importance"))
    monkeypatch.setattr(scatters, "MOST_POINTS", 10)
    assert (
        sum(trace.customdata.sum() for trace in left(figures.shap_against_uv(explained))) == count
    )


def test_a_figure_whose_job_has_not_run_names_the_command(ingested):
    with pytest.raises(NotRun, match="eddycat explain"):
        figures.shap_against_volume(ingested)
    with pytest.raises(NotRun, match="eddycat train"):
        figures.prediction(ingested, 20)


def test_a_suggested_command_keeps_the_current_values(catalog):
    eddycat.explain(catalog, model="advection", loss="points")
    before = catalog.sql("FROM class_shares")
    with pytest.raises(NotRun) as missing:
        figures.deletion_curves(catalog)
    app(shlex.split(missing.value.command_for(catalog))[1:], standalone_mode=False)
    assert figures.deletion_curves(catalog).data
    assert_frame_equal(catalog.sql("FROM class_shares"), before)


@pytest.mark.parametrize("radius", [5, 26])
def test_a_ball_across_both_seams_is_one_closed_surface(radius):
    grid = Grid(Axis(np.arange(60.0)), Axis.periodic(64, 64), Axis.periodic(70, 70))
    y, z, x = np.indices(grid.shape)
    ball = (y - 30) ** 2 + ((z + 32) % 64 - 32) ** 2 + ((x + 35) % 70 - 35) ** 2 <= radius**2
    labels, *_ = segment(in_slabs([ball] * 3), unit_family(grid), hole=0.5)
    surface = mesh(labels, np.array([False, True]), grid)
    offsets = (surface.vertices - [30, 64, 70]).astype(float)
    assert_allclose(np.linalg.norm(offsets, axis=1), radius, atol=1)
    assert abs(np.linalg.det(offsets[surface.faces]).sum()) / 6 == pytest.approx(
        ball.sum(), rel=0.1
    )


def test_surfaces_take_their_structures_values_and_need_no_velocity(tmp_path):
    catalog = eddycat.ingest(write_series(tmp_path / "flow", 3), into=tmp_path / "cat", **SCALES)
    eddycat.explain(catalog, model="advection", snapshots=1)
    shutil.rmtree(tmp_path / "flow")
    (surface,) = figures.structures(catalog, 1, colour="shap").data
    values = dict(catalog.sql("SELECT structure_id, shap FROM q_events WHERE snapshot = 1").rows())
    assert set(surface.customdata) == values.keys()
    assert_allclose(10**surface.intensity, [abs(values[i]) for i in surface.customdata], rtol=1e-5)
    with pytest.raises(EddycatError, match="is gone"):
        figures.velocity_slice(catalog, 1)
    assert "is gone" not in eddycat.report(catalog, tmp_path / "report.html").read_text("utf-8")


def test_a_slice_shows_the_field_and_outlines_the_structure(ingested):
    labels, grid = ingested.labels(3), ingested.series.grid
    picked = labels[4].max()
    figure = figures.velocity_slice(ingested, 3, y_plus=51, component="v", highlight=picked)
    assert_array_equal(figure.data[0].z, ingested.fluctuations(3)[1, 4])
    z, x = np.nonzero(labels[4] == picked)
    outline = figure.data[-1]
    assert_allclose(
        [np.nanmin(outline.x), np.nanmax(outline.y)],
        [grid.x.faces[x.min()], grid.z.faces[z.max() + 1]],
    )


def test_the_prediction_and_its_error_are_the_models(trained):
    images = figures.prediction(trained, 18, y_plus=51).data
    now, later = trained.fluctuations(18), trained.fluctuations(19)
    predicted = (
        load_model(trained, None, device="cpu").predictor(torch.from_numpy(now)[None])[0].numpy()
    )
    expected = (later, predicted, predicted - later)
    assert_allclose([image.z for image in images[:3]], [each[0, 4] for each in expected], atol=1e-3)
    assert_allclose(images[-1].z, (now - later)[0, 4], atol=1e-6)


def test_vtk_reads_what_is_exported(explained, tmp_path):
    reader = pytest.importorskip("vtkmodules.vtkIOXML").vtkXMLRectilinearGridReader()
    from vtkmodules.util.numpy_support import vtk_to_numpy

    (file,) = eddycat.export(explained, tmp_path, snapshots=18)
    reader.SetFileName(str(file))
    reader.Update()
    grid = reader.GetOutput()

    def read(name):
        values = vtk_to_numpy(grid.GetPointData().GetArray(name))
        return values.reshape(10, 13, 16, -1).transpose(3, 1, 0, 2)

    labels = explained.labels(18)
    shap = explained.sql(
        "FROM structures WHERE snapshot = 18 AND family = 'q' ORDER BY structure_id"
    )["shap"]
    assert_array_equal(read("q_id")[0], labels)
    assert_array_equal(read("shap_id")[0], explained.labels(18, "shap"))
    assert_allclose(read("q_shap")[0], np.r_[0, shap][labels], rtol=1e-6)
    assert_array_equal(read("fluctuations"), explained.fluctuations(18))
    assert_array_equal(vtk_to_numpy(grid.GetYCoordinates()), explained.series.grid.y.points)


def test_outputs_never_replace_an_input(files, ingested, tmp_path):
    with pytest.raises(EddycatError, match=r"\.html"):
        eddycat.report(ingested, files[0])
    (tmp_path / "snapshot_000000.vtr").symlink_to(files[0])
    with pytest.raises(EddycatError, match="one of the catalog's inputs"):
        eddycat.export(ingested, tmp_path, snapshots="0:2")
