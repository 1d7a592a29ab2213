"""XDMF on a rectilinear grid, with raw, HDF5 or inline data, as Xcompact3d and others write it."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import h5py
import numpy as np

from eddycat.flow.grid import cell_centres
from eddycat.flow.readers.contents import Contents, LayoutError, Variable
from eddycat.flow.readers.description import Description
from eddycat.flow.readers.formats.namelist import beside, read_namelist
from eddycat.flow.readers.formats.raw import RawArray, RawVariable
from eddycat.flow.readers.limits import even_points


def data_files(path: Path) -> Iterator[Path]:
    items = ElementTree.fromstring(path.read_bytes().strip()).iter("DataItem")
    names = {_location(item)[0] for item in items if item.get("Format", "XML").upper() != "XML"}
    return filter(None, (beside(path, name) for name in names))


def _location(item: Element) -> tuple[str, str]:
    """The file that an item's data is in and, if that is HDF5, the dataset."""
    text = (item.text or "").strip()
    name, _, dataset = (
        text.rpartition(":") if item.get("Format", "").upper() == "HDF" else (text, "", "")
    )
    return name.strip(), dataset


@contextmanager
def contents(path: Path) -> Iterator[Contents]:
    root = ElementTree.fromstring(path.read_bytes().strip())
    grids = [grid for grid in root.iter("Grid") if grid.find("Attribute") is not None]
    if not grids:
        raise LayoutError("has no grid with data on it")
    if any(grid.get("CollectionType") == "Spatial" for grid in root.iter("Grid")):
        raise LayoutError("has its grid in several blocks. Write it as one")
    with ExitStack() as opened:
        document = _Document(path, root, opened)
        on_cells = next(grids[0].iter("Attribute")).get("Center") == "Cell"
        points = document.points(grids[0], on_cells=on_cells)
        variables = {axis: Variable(values) for axis, values in points.items()}
        shape = tuple(len(points[axis]) for axis in sorted(points, reverse=True))
        times = document.times(grids)
        for number, grid in enumerate(grids):
            group = f"{number}/" if len(grids) > 1 else ""
            for attribute in grid.findall("Attribute"):
                data = document.array(attribute.findall("DataItem")[0], shape)
                kind = RawVariable if isinstance(data, RawArray) else Variable
                variables[group + attribute.attrib["Name"]] = kind(data)
            if times:
                variables[f"{group}time"] = Variable(np.array(times[number]))
        known = Description(order="zyx"[-len(shape) :]).over(_xcompact3d(path))
        yield Contents("XDMF", variables, known=known, absent=document.absent)


class _Document:
    def __init__(self, path: Path, root: Element, opened: ExitStack) -> None:
        self._path, self._root, self._opened = path, root, opened
        self._files: dict[Path, h5py.File] = {}
        self.absent: list[str] = []

    def points(self, grid: Element, *, on_cells: bool) -> dict[str, Any]:
        topology, geometry = (self._part(grid, tag) for tag in ("Topology", "Geometry"))
        sizes = (topology.get("Dimensions") or topology.attrib["NumberOfElements"]).split()
        kind = (geometry.get("GeometryType") or geometry.get("Type", "XYZ")).upper()
        lists = [np.ravel(self.array(item)[()]) for item in geometry.findall("DataItem")]
        if kind.startswith("ORIGIN_"):  # these run z, y, x, as the sizes do
            slowest_first = zip(*lists, sizes, strict=True)
            lists = [even_points(start, step, int(n)) for start, step, n in slowest_first][::-1]
        elif not kind.startswith("VXVY"):
            raise LayoutError(f"has a {kind} geometry. Only rectilinear grids are read")
        if on_cells:
            lists = [cell_centres(nodes) for nodes in lists]
        return dict(zip("xyz", lists, strict=False))

    def times(self, grids: list[Element]) -> list[float] | None:
        """A start and a stride are not trusted: Xcompact3d gives its solver's step there."""
        listed = self._root.find(".//Time[@TimeType='List']/DataItem")
        if listed is not None:
            return np.ravel(self.array(listed)[()]).tolist()
        stated = [time.attrib["Value"] for grid in grids for time in grid.findall("Time[@Value]")]
        return list(map(float, stated)) if len(stated) == len(grids) else None

    def array(self, item: Element, grid: tuple[int, ...] = ()) -> Any:
        """The data of an item. A flat list takes the shape of the `grid`."""
        item = self._follow(item)
        if (kind := item.get("ItemType", "Uniform")) != "Uniform":
            raise LayoutError(f"builds an array as a {kind}. Name the data file itself")
        text, format = (item.text or "").strip(), item.get("Format", "XML").upper()
        shape = tuple(map(int, item.attrib["Dimensions"].split()))
        if grid and shape[0] == math.prod(grid):
            shape = grid + shape[1:]
        if format == "XML":
            values = np.array(text.split(), np.float64)
            return values.reshape(shape) if grid else values
        name, dataset = _location(item)
        file = beside(self._path, name)
        if file is None:
            self.absent.append(name)
        elif format == "HDF":
            if file not in self._files:
                self._files[file] = self._opened.enter_context(h5py.File(file, "r", locking=False))
            return self._files[file][dataset]
        number = (item.get("NumberType") or item.get("DataType", "Float"))[0].lower()
        endian = ">" if item.get("Endian", "").lower() == "big" else "<"
        dtype = np.dtype(f"{endian}{number.replace('c', 'i')}{item.get('Precision', '4')}")
        return RawArray(file or self._path.parent / name, shape, dtype, int(item.get("Seek", 0)))

    def _part(self, grid: Element, tag: str) -> Element:
        """A grid's own, or else the first in the document, which is what it includes."""
        return self._follow([*grid.findall(tag), *self._root.iter(tag)][0])

    def _follow(self, element: Element) -> Element:
        reference = element.get("Reference")
        if reference is None:
            return element
        target = (element.text or "").strip() if reference == "XML" else reference
        return self._root.findall("." + target.removeprefix("/Xdmf"))[0]


def _xcompact3d(path: Path) -> Description:
    """The boundary conditions of the run, if its parameters are there: 0 periodic, 2 a wall."""
    parameters = beside(path, "input.i3d")
    if parameters is None:
        return Description()
    values = read_namelist(parameters)
    periodic = "".join(axis for axis in "xz" if values.get(f"ncl{axis}1") == ["0"])
    lower, upper = (values.get(f"ncly{end}") == ["2"] for end in "1n")
    walls = ("both" if upper else "lower") if lower else ("upper" if upper else "none")
    return Description(periodic=periodic, walls=walls)
