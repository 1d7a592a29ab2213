"""From the files, folders and globs that a user names to a list of snapshot files."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from eddycat.errors import EddycatError

PathLike = str | os.PathLike[str]

_SUFFIXES = (".h5", ".hdf5", ".hdf", ".uvw")


def find_files(sources: PathLike | Iterable[PathLike]) -> list[Path]:
    """Every file that the sources name, once, as an absolute path, in natural order."""
    listed = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    if not listed:
        raise EddycatError("No source was given. Name a file, a folder or a glob.")
    files = {_absolute(file) for source in listed for file in _expand(Path(source).expanduser())}
    return sorted(files, key=_natural_order)


def stem_of(path: Path) -> str:
    """A file's name without the endings that tell its format, whose digits are not its number."""
    stem = path.name
    while stem.lower().endswith(_SUFFIXES):
        stem = stem.rpartition(".")[0]
    return stem


def _expand(source: Path) -> list[Path]:
    if source.is_file():
        return [source]
    if source.is_dir():
        files = [file for file in source.iterdir() if _is_snapshot(file)]
        if not files:
            raise EddycatError(
                f"{source} holds no snapshots: no name in it ends in {', '.join(_SUFFIXES)}. "
                "Name the files themselves, or a glob."
            )
        return files
    matches = glob.glob(str(source), recursive=True)  # noqa: PTH207 - Path.glob takes no absolute pattern
    if not matches:
        raise EddycatError(f"{source} matches no file or folder. Check the path.")
    return [file for match in matches if Path(match).exists() for file in _expand(Path(match))]


def _is_snapshot(file: Path) -> bool:
    return file.suffix.lower() in _SUFFIXES and not file.name.startswith(".") and not file.is_dir()


def _absolute(file: Path) -> Path:
    """A link keeps its own name, since that carries the snapshot's number."""
    return file.parent.resolve() / file.name


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    pieces = re.split(r"([0-9]+)", str(path))
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)], str(path)
