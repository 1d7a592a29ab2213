"""VTK's XML formats for a rectilinear grid (`.vtr`) and an evenly spaced one (`.vti`)."""

import base64
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from eddycat.flow.grid import cell_centres
from eddycat.flow.readers.contents import Contents, LayoutError, Variable
from eddycat.flow.readers.description import Description
from eddycat.flow.readers.limits import even_points


@contextmanager
def contents(path: Path) -> Iterator[Contents]:
    # Appended data may be raw bytes, which are not XML.
    markup, tag, appended = path.read_bytes().partition(b"<AppendedData")
    root = ElementTree.fromstring(markup + b"</VTKFile>" * bool(tag))
    opening, _, appended = appended.partition(b"_")
    pieces = list(root.iter("Piece"))
    if len(pieces) != 1:
        raise LayoutError(f"has its grid in {len(pieces)} pieces. Write it as one")
    if root.get("compressor", "vtkZLibDataCompressor") != "vtkZLibDataCompressor":
        raise LayoutError(f"is packed by {root.get('compressor')}. Save it with zlib, or unpacked")
    starts = sorted(int(item.attrib["offset"]) for item in root.iterfind(".//*[@offset]"))
    ends = dict(zip(starts, [*starts[1:], appended.rfind(b"</AppendedData")], strict=False))

    def read(item: Element) -> NDArray[Any]:
        if item.get("format") == "ascii":
            values = np.array((item.text or "").split(), np.float64)
        elif item.get("format") == "appended":
            start = int(item.attrib["offset"])
            data = appended[start : ends[start]]
            values = _unpack(data if b"raw" in opening else _decode(data), root, item)
        else:
            values = _unpack(_decode((item.text or "").encode()), root, item)
        return values.reshape(-1, int(item.get("NumberOfComponents", 1)))

    points = [read(item).ravel() for item in pieces[0].iterfind("Coordinates/DataArray")]
    if not points:
        origin, spacing = (
            np.array(root[0].attrib[k].split(), float) for k in ("Origin", "Spacing")
        )
        extent = np.array(pieces[0].attrib["Extent"].split(), int).reshape(3, 2)
        points = [
            even_points(start + step * a, step, b + 1 - a)
            for start, step, (a, b) in zip(origin, spacing, extent, strict=True)
        ]
    items = [
        item
        for group in ("FieldData", "Piece/PointData", "Piece/CellData")
        for item in root[0].iterfind(f"{group}/DataArray")
    ]
    arrays = {item.attrib["Name"]: read(item) for item in items}
    yield grid_contents(points, arrays, text=any(item.get("format") == "ascii" for item in items))


def grid_contents(
    nodes: list[NDArray[Any]], arrays: dict[str, NDArray[Any]], *, text: bool
) -> Contents:
    """From the nodes along x, y and z, and arrays of (node or cell, component) with x fastest."""
    centres = [cell_centres(line) for line in nodes]
    # The velocity is among the widest arrays, and lies on the nodes unless it is too short.
    rows = max(arrays.values(), key=lambda array: array.shape[::-1], default=np.empty((0, 0)))
    points = nodes if len(rows) == math.prod(map(len, nodes)) else centres
    shape = tuple(map(len, points[::-1]))
    variables = {axis: Variable(line) for axis, line in zip("xyz", points, strict=True)}
    for name, array in arrays.items():
        if len(array) == math.prod(shape):
            variables[name] = Variable(
                array.reshape(shape + array.shape[1:] * (array.shape[1] > 1))
            )
        elif name.lower() in ("time", "timevalue"):
            variables["time"] = Variable(array)
    return Contents("VTK", variables, known=Description(order="zyx"), text=text)


def _decode(data: bytes) -> bytes:
    """The header and the data are encoded apart, so padding may come between them."""
    return b"".join(map(base64.b64decode, re.findall(rb"[^=]+=*", b"".join(data.split()))))


def _unpack(data: bytes, root: Element, item: Element) -> NDArray[Any]:
    """The header is the length or, for packed blocks, their number, two sizes and each length."""
    endian = ">" if root.get("byte_order") == "BigEndian" else "<"
    word, dtype = (
        np.dtype(name.lower()).newbyteorder(endian)  # type: ignore[arg-type]
        for name in (root.get("header_type", "UInt32"), item.attrib["type"])
    )
    first = int(np.frombuffer(data, word, 1)[0])
    if root.get("compressor") is None:
        return np.frombuffer(data, dtype, first // dtype.itemsize, word.itemsize)
    lengths = np.frombuffer(data, word, first, 3 * word.itemsize).tolist()
    edges = np.cumsum([(3 + first) * word.itemsize, *lengths]).tolist()
    blocks = (zlib.decompress(data[a:b]) for a, b in pairwise(edges))
    return np.frombuffer(b"".join(blocks), dtype)
