"""A PIV table gives one catalog, whichever program exported it and however it was saved."""

import random
import shutil

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import eddycat
from eddycat import EddycatError
from eddycat.flow.readers.formats import table
from flows import contents, write_datasets
from planes import DIALECTS, X, Y, export, plain, recording, rows, text

FRAMES = recording()
OPTIONS = {"units": "mm,m/s", "hole": 1}


def shuffled(saved):
    header, *lines = saved.splitlines(keepends=True)
    return header + "".join(random.Random(len(saved)).sample(lines, len(lines)))


SAVED = {
    "CRLF": lambda t: t.replace("\n", "\r\n"),
    "CR": lambda t: t.replace("\n", "\r"),
    "byte-order mark": lambda t: "\ufeff" + t,
    "semicolons and decimal commas": lambda t: t.replace("\t", ";").replace(".", ","),
    "quoted decimal commas": lambda t: "".join(
        '"' + line.replace(".", ",").replace("\t", '","') + '"\n' for line in t.splitlines()
    ),
    "capitals": str.upper,
    "blank lines": lambda t: "\n" + t.replace("\n", "\n \n", 5) + "\t\t\t\n\n",
    "a title": lambda t: "Run 7, x and y at 2000 Hz\n\n" + t,
    "a title from a spreadsheet": lambda t: "Run 7;;;\n;;;\n" + t.replace("\t", ";"),
    "units after a slash": lambda t: t.replace("[", "/").replace("]", ""),
    "jitter in the last digit": lambda t: t.replace("\n3\t", "\n3.001\t", 3),
    "shuffled rows": shuffled,
    "a spare separator": lambda t: t.replace("\n", "\t\n"),
    "empty for invalid": lambda t: t.replace("nan", ""),
    "9.99e9 for invalid": lambda t: t.replace("nan", "9.99e9"),
    "no last line end": str.rstrip,
}


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    return eddycat.ingest(export(folder / "piv", FRAMES), into=folder / "catalog", hole=1)


def assert_alike(catalog, reference):
    for query in ("FROM structures ORDER BY ALL", "FROM statistics"):
        assert_frame_equal(catalog.sql(query), reference.sql(query), rel_tol=1e-3, abs_tol=1e-9)
    assert_allclose(catalog.fluctuations(3), reference.fluctuations(3), atol=1e-6)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_catalog(dialect, reference, tmp_path):
    options = OPTIONS if dialect.startswith(("OpenPIV", "no header")) else {"hole": 1}
    folder = export(tmp_path / "piv", FRAMES, DIALECTS[dialect])
    assert_alike(eddycat.ingest(folder, into=tmp_path / "catalog", **options), reference)


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_catalog(way, reference, tmp_path):
    folder = export(tmp_path / "piv", FRAMES, lambda frame: SAVED[way](plain(frame)))
    assert_alike(eddycat.ingest(folder, into=tmp_path / "catalog", hole=1), reference)


def test_gridded_planes_give_the_same_catalog(reference, tmp_path):
    x, y = np.meshgrid(X, Y, indexing="ij")
    for i, (u, v) in enumerate(FRAMES):
        write_datasets(tmp_path / "h5" / f"PIV.1.{i}.h5.uvw", U=u.T, V=v.T, x=x, y=y)
    assert_alike(eddycat.ingest(tmp_path / "h5", into=tmp_path / "a", **OPTIONS), reference)

    u, v = np.nan_to_num(FRAMES, nan=7).transpose(1, 2, 3, 0)
    fields = {"u": u, "v": v, "ok": u != 7}
    data = xr.Dataset({n: (("y", "x", "t"), f) for n, f in fields.items()}, {"x": X, "y": Y})
    catalog = eddycat.ingest(data, into=tmp_path / "b", invalid="ok == False", **OPTIONS)
    assert_alike(catalog, reference)

    hidden = np.ma.array(np.nan_to_num(FRAMES, nan=7), mask=np.isnan(FRAMES))
    catalog = eddycat.ingest(hidden, into=tmp_path / "c", coordinates=[X, Y], **OPTIONS)
    assert_alike(catalog, reference)


def test_text_is_parsed_once_and_again_only_if_its_copy_is_damaged(tmp_path, interrupt):
    calls = interrupt(table, "_parse", 0)
    folder = export(tmp_path / "piv", FRAMES)
    catalog = eddycat.ingest(folder, into=tmp_path / "catalog")
    assert len(calls) == len(FRAMES) + 1  # the first is looked at before the rest
    eddycat.ingest(folder, into=catalog, hole=2)
    before = [catalog.fluctuations(s) for s in range(len(FRAMES))]
    assert len(calls) == len(FRAMES) + 1

    first, second, *_ = (catalog.path / "parsed").iterdir()
    shutil.copy(first, second)
    first.write_bytes(b"")
    assert_allclose([catalog.fluctuations(s) for s in range(len(FRAMES))], before)
    assert len(calls) == len(FRAMES) + 3


def without_line(number):
    return lambda f: "".join(np.delete(plain(f).splitlines(keepends=True), number))


BAD = {
    "no column `v`; it has y, x, u": lambda f: text("x y u\n", [r[:3] for r in rows(f)], " "),
    "no column `x`": lambda f: text("a,b,c,d\n", rows(f), ","),
    "has 3 columns": lambda f: text("", [r[:3] for r in rows(f)], " "),
    "it has xpos, ypos, zpos": lambda f: text("Xpos Ypos Zpos U V\n", rows(f, flags=[(1, 1)]), " "),
    "has a `is_valid`": lambda f: text("x,y,u,v,is_valid\n", rows(f, flags=[(0, 0)]), ","),
    "not all numbers: `n/a 1": lambda f: plain(f).replace("\n3\t", "\nn/a\t", 1),
    "names 3 columns": lambda f: text("x,y,u\n", rows(f), ","),
    "6 columns and no names": lambda f: text("", rows(f, flags=[(1, 0)] * 2), " "),
    "uneven: its 307 rows do not fill a grid of 22 x 14": without_line(40),
    "come twice": lambda f: plain(f) + plain(f).partition("\n")[2],
    "uneven: the row `1\t2` has 2 fields": lambda f: plain(f) + "1\t2\n",
    "'oops', which is no number": lambda f: plain(f) + "1\t2\toops\t4\n",
    "no number with a decimal comma": lambda f: plain(f) + "1\t2\t1,000.5\t4\n",
    "announces 308 rows, but has 286": lambda f: "".join(
        DIALECTS["TSI Insight"](f).splitlines(keepends=True)[:-22]
    ),
    "does not say which of its values": lambda f: text(
        "x,y,u,v,flag\n", rows(f, flags=[(1, 0)]), ","
    ),
    "no rows of numbers": lambda f: "",
    "BLOCK form": lambda f: text("VARIABLES = x, y, u, v\nZONE F=BLOCK\n", rows(f), " "),
    "other x coordinates": lambda f: plain(f).replace("\n3\t", "\n2.9\t"),
    "velocity in mm/s": lambda f: plain(f).replace("m/s", "mm/s"),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_table_is_named_with_its_cause(cause, tmp_path):
    folder = export(tmp_path / "piv", FRAMES)
    (folder / "B00004.txt").write_text(BAD[cause](FRAMES[4]))
    before = contents(tmp_path)
    with pytest.raises(EddycatError, match=f"B00004.txt.*{cause}"):
        eddycat.ingest(folder, into=tmp_path / "new" / "catalog")
    assert contents(tmp_path) == before
    assert not (tmp_path / "new").exists()


def test_columns_with_other_names_can_be_named(reference, tmp_path):
    folder = export(tmp_path / "piv", FRAMES, lambda f: text("Xpos Z A B\n", rows(f), " "))
    (folder / "B00001_avg.txt").write_text(plain(FRAMES[0]))
    names = {"coordinates": "Xpos,Z", "variables": "A,B"}
    assert_alike(eddycat.ingest(folder, into=tmp_path / "catalog", **names, **OPTIONS), reference)


def test_a_single_frame_is_refused(tmp_path):
    with pytest.raises(EddycatError, match="is a single frame"):
        eddycat.ingest(export(tmp_path / "piv", FRAMES[:1]), into=tmp_path / "catalog")


def test_a_gap_splits_the_series_and_is_told(tmp_path, capsys):
    folder = export(tmp_path / "piv", FRAMES, numbers=[1, 2, 3, 5, 6, 7])
    series = eddycat.ingest(folder, into=tmp_path / "catalog").series
    assert series.pairs(range(6)) == [(0, 1), (1, 2), (3, 4), (4, 5)]
    assert "1 gap" in capsys.readouterr().err
    assert "6 in 1 run with 1 gap" in str(eddycat.inspect(folder))
