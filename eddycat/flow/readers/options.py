"""A user's account of their files: options, over those in a TOML file."""

import tomllib
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from eddycat.errors import EddycatError
from eddycat.files import PathLike
from eddycat.flow.readers.arrangement import read_coordinate
from eddycat.flow.readers.contents import LayoutError
from eddycat.flow.readers.description import BASE_FLOWS, OPTIONS, Description, listed
from eddycat.flow.readers.formats import format_of, open_contents
from eddycat.flow.scales import Scales

_SCALES = tuple(each.name for each in fields(Scales))


class Options(TypedDict, total=False):
    """Those of `Scales` and of `Description`, and a TOML file that may hold any of them."""

    re_tau: float | None
    u_tau: float | None
    nu: float | None
    box: tuple[float, float] | None
    dt_plus: float | None
    dt: float | None
    layout: PathLike | None
    variables: str | Sequence[str] | None
    coordinates: Any
    order: str | None
    units: str | Sequence[str] | None
    invalid: str | None
    streamwise: str | None
    wall_normal: str | None
    periodic: str | None
    walls: str | None
    wall_at: float | Sequence[float] | None
    base_flow: Any
    advection: str | None
    unchecked: bool | None


def read_options(layout: PathLike | None = None, **options: Any) -> tuple[Scales, Description]:
    """Files that the options name are read here, so that nothing later depends on them."""
    said = _with_files_read(
        {k: v for k, v in options.items() if v is not None and v is not False}, Path()
    )
    if layout is not None:
        path = Path(layout).expanduser()
        try:
            stored = tomllib.loads(path.read_text("utf-8-sig"))
        except (OSError, ValueError) as error:
            raise EddycatError(f"{path} cannot be read as TOML: {error}.") from error
        stored = {name.lower().replace("-", "_"): value for name, value in stored.items()}
        said = _with_files_read(stored, path.parent) | said
    if unknown := said.keys() - {*_SCALES, *OPTIONS}:
        raise EddycatError(
            f"`{min(unknown)}`{f' in {layout}' if layout else ''} is not an option. "
            f"They are {', '.join([*_SCALES, *OPTIONS])}."
        )
    try:
        scales = Scales(**{name: said.pop(name) for name in _SCALES if name in said})
    except (TypeError, ValueError) as error:
        raise EddycatError(f"A scale is not a number: {error}.") from error
    return scales, Description.of(**said)


def _with_files_read(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    read = dict(options)
    if "coordinates" in options:
        named = _by_axis(options["coordinates"])
        read["coordinates"] = {axis: _points(axis, given, folder) for axis, given in named.items()}
    base_flow = options.get("base_flow")
    if isinstance(base_flow, str | Path) and str(base_flow).lower() not in BASE_FLOWS:
        read["base_flow"] = _numbers_in(folder / base_flow, "--base-flow")
    return read


def _by_axis(given: Any) -> dict[str, Any]:
    """From a mapping, from `Xo,Yo,Zo`, from `y=height,t=clock`, or from one file with them all."""
    if hasattr(given, "keys"):
        return dict(given)
    items = listed(str(given) if isinstance(given, Path) else given)
    if len(items) == 1 and format_of(Path(str(items[0]))) and "=" not in items[0]:
        return {axis: f"{items[0]}:{axis}" for axis in "xyz"}
    pairs = (
        item.split("=", 1) if isinstance(item, str) and "=" in item else (axis, item)
        for axis, item in zip("xyzt", items, strict=False)
    )
    return {axis.strip(): item for axis, item in pairs}


def _points(axis: str, given: Any, folder: Path) -> Any:
    """`grid.h5:y` is a variable of another file, and `y.npy` or `y.txt` a file of numbers."""
    if not isinstance(given, str | Path):
        return given
    if format_of(Path(given)):
        return _numbers_in(folder / given, "--coordinates")
    file, _, name = str(given).rpartition(":")
    if not format_of(Path(file)):
        return given
    if not (folder / file).exists():
        raise EddycatError(f"{folder / file} does not exist. Check --coordinates.")
    with open_contents(folder / file) as contents:
        if (variable := contents.get(name)) is None:
            raise LayoutError(f"has no `{name}`; it holds {contents.listing()}")
        return read_coordinate(variable, axis).values


def _numbers_in(path: Path, option: str) -> Any:
    try:
        if path.suffix == ".npy":
            return np.load(path, allow_pickle=False)
        return np.loadtxt(path, comments=("#", "%"), encoding="utf-8-sig")
    except (OSError, ValueError, EOFError) as error:
        other = f" Or give {' or '.join(BASE_FLOWS)}." if option == "--base-flow" else ""
        raise EddycatError(
            f"{path}, given as {option}, is not a .npy file or text with numbers between blanks: "
            f"{str(error).rstrip('.')}.{other}"
        ) from error
