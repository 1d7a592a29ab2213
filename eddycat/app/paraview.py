"""`export`: snapshots as VTK rectilinear grids, with their structures and SHAP values."""

import base64
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement

import numpy as np
from numpy.typing import NDArray

from eddycat import progress
from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.schema import LABELS
from eddycat.errors import EddycatError
from eddycat.files import PathLike, replacing
from eddycat.flow.series import Snapshots

_COLUMNS = {
    "quadrant": np.int8,
    "small": np.int8,
    "shap": np.float32,
    "shap_per_volume": np.float32,
}


def export(
    catalog: PathLike, out: PathLike, *, snapshots: Snapshots, velocity: bool = True
) -> list[Path]:
    """Write `out/snapshot_<number>.vtr` for a snapshot, a slice of them, or some numbers.

    Each family gives the point arrays `<family>_id`, `_quadrant`, `_small`, `_shap` and
    `_shap_per_volume`. Without `velocity`, the original files are not needed.
    """
    cat, folder = open(catalog).pinned(), Path(out).expanduser()
    files = {s: folder / f"snapshot_{s:06}.vtr" for s in sorted(cat.series.choose(snapshots))}
    if not files or files.keys() - range(len(cat.series)):
        raise EddycatError(f"There is no such snapshot: they run 0 to {len(cat.series) - 1}.")
    inputs = {record.path.resolve() for record in cat.series.snapshots}
    if taken := inputs & {file.resolve() for file in files.values()}:
        raise EddycatError(f"{min(taken)} is one of the catalog's inputs. Give another --out.")
    with progress.bar("Exporting", len(files)) as update:
        for done, (snapshot, file) in enumerate(files.items(), 1):
            document = _document(cat, snapshot, velocity=velocity)
            with replacing(file) as draft:
                ElementTree(document).write(draft, "utf-8", xml_declaration=True)
            update(done)
    progress.note(f"Wrote {progress.count(len(files), 'file')} to {folder}.")
    return list(files.values())


def _document(cat: Catalog, snapshot: int, *, velocity: bool) -> Element:
    grid, time = cat.series.grid, cat.series.require(snapshot).time_plus
    extent = " ".join(f"0 {len(axis) - 1}" for axis in (grid.x, grid.y, grid.z))
    coding = {"header_type": "UInt64", "compressor": "vtkZLibDataCompressor"}
    root = Element(
        "VTKFile", coding, type="RectilinearGrid", version="1.0", byte_order="LittleEndian"
    )
    whole = SubElement(root, "RectilinearGrid", WholeExtent=extent)
    if time is not None:
        _array(SubElement(whole, "FieldData"), "time_plus", np.array([time]))
    piece = SubElement(whole, "Piece", Extent=extent)
    points, coordinates = SubElement(piece, "PointData"), SubElement(piece, "Coordinates")
    for name, field in _fields(cat, snapshot):
        _array(points, name, field.transpose(1, 0, 2).ravel())
    if velocity:
        vectors = np.pad(
            cat.fluctuations(snapshot), [(0, 3 - cat.series.components)] + [(0, 0)] * 3
        )
        _array(points, "fluctuations", vectors.transpose(2, 1, 3, 0).reshape(-1, 3))
    for name in "xyz":
        _array(coordinates, name, getattr(grid, name).points)
    return root


def _fields(cat: Catalog, snapshot: int) -> Iterator[tuple[str, NDArray[Any]]]:
    """The background has zeros, and a structure that has not been explained has NaN."""
    query = f"SELECT family, {', '.join(_COLUMNS)} FROM structures WHERE snapshot = {snapshot:d}"
    structures = cat.sql(f"{query} ORDER BY structure_id")
    for family, run in cat.current("structures").items():
        if cat.store.holder(LABELS, run.id, snapshot):
            labels, rows = cat.labels(snapshot, family), structures.filter(family=family)
            yield f"{family}_id", labels
            for name, dtype in _COLUMNS.items():
                yield f"{family}_{name}", np.r_[0, rows[name].to_numpy()].astype(dtype)[labels]


def _array(parent: Element, name: str, values: NDArray[Any]) -> None:
    """As one zlib block, after a header with the number of blocks and their sizes."""
    packed = zlib.compress(values.astype(values.dtype.newbyteorder("<")).tobytes(), 1)
    header = np.array([1, values.nbytes, values.nbytes, len(packed)], "<u8").tobytes()
    shape = {"NumberOfTuples": str(len(values)), "NumberOfComponents": str(values[0].size)}
    element = SubElement(parent, "DataArray", shape, Name=name, format="binary")
    element.set("type", values.dtype.name.capitalize())
    element.text = (base64.b64encode(header) + base64.b64encode(packed)).decode()
