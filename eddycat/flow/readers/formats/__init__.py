"""The formats that are read. Each is a module whose `contents(path)` yields the file's arrays."""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from eddycat.errors import EddycatError
from eddycat.flow.readers.contents import Contents, LayoutError

# The module for each ending. A file with any other ending is read if it is HDF5 or a table.
FORMATS = {
    **dict.fromkeys([".h5", ".hdf5", ".hdf", ".uvw"], "hdf5"),
    **dict.fromkeys([".nc", ".nc4", ".cdf"], "netcdf"),
    ".zarr": "zarr_store",
    ".mat": "matlab",
    **dict.fromkeys([".npy", ".npz"], "numpy_files"),
    **dict.fromkeys([".xdmf", ".xmf"], "xdmf"),
    ".vtk": "vtk_legacy",
    **dict.fromkeys([".vtr", ".vti"], "vtk_xml"),
    ".bin": "cans",
    **dict.fromkeys([".txt", ".dat", ".vec", ".v3d", ".csv", ".tsv", ".tab", ".tec"], "table"),
}
# These keep their data in other files, so their own size and date say nothing of it.
_SCATTERED = ("zarr_store", "xdmf", "cans")
_ARCHIVES = (".tar", ".gz", ".tgz", ".xz", ".bz2", ".zip", ".7z")
# What libraries raise on a damaged file.
_DAMAGE = (OSError, RuntimeError, ValueError, LookupError, EOFError, SyntaxError, TypeError)


def format_of(path: Path) -> str | None:
    return FORMATS.get(path.suffix.lower())


def is_scattered(path: Path) -> bool:
    return format_of(path) in _SCATTERED


def data_files(path: Path) -> list[Path]:
    """The other files that hold a source's data."""
    if not is_scattered(path):
        return []
    with naming(path):
        return list(import_module(f".{format_of(path)}", __name__).data_files(path))


@contextmanager
def open_contents(path: Path, coordinates: Mapping[str, Any] | None = None) -> Iterator[Contents]:
    """Open a file read-only. What is found wrong while it is open is an error that names it."""
    with naming(path):
        format = format_of(path) or _sniff(path)
        # A table has no shape until it is known which columns are its coordinates.
        arguments = (path, coordinates) if format == "table" else (path,)
        with import_module(f".{format}", __name__).contents(*arguments) as found:
            yield found


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except LayoutError as error:
        raise EddycatError(f"{path} {error}.") from error
    except PermissionError as error:
        raise EddycatError(f"{error.filename or path} may not be read. Check that.") from error
    except FileNotFoundError as error:
        raise EddycatError(f"{error.filename or path} cannot be found. Check that.") from error
    except (MemoryError, OverflowError) as error:
        raise EddycatError(
            f"{path} declares an array that does not fit in memory. If that is right, save it as "
            "HDF5, NetCDF, Zarr, XDMF or .npy, which are read in slabs."
        ) from error
    except (*_DAMAGE, BadZipFile, zlib.error) as error:
        raise EddycatError(
            f"{path} is cut short, damaged or not the kind of file that its name says: "
            f"{str(error).splitlines()[0] if str(error) else type(error).__name__}. "
            "Copy it again, or move it away."
        ) from error


def _sniff(path: Path) -> str:
    import h5py

    if path.suffix.lower() in _ARCHIVES:
        raise LayoutError("is an archive. Unpack it, and name the folder")
    return "hdf5" if h5py.is_hdf5(path) else "table"
