"""From the files, folders and globs that a user names to a list of snapshot files."""

import glob
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from eddycat import progress
from eddycat.errors import EddycatError
from eddycat.files import PathLike
from eddycat.flow.readers.description import Description
from eddycat.flow.readers.formats import FORMATS, cans, format_of
from eddycat.flow.readers.recording import open_recording


def find_files(sources: PathLike | Iterable[PathLike], description: Description) -> list[Path]:
    """Every file that the sources name, once, as an absolute path, in natural order."""
    listed = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    if not listed:
        raise EddycatError("No source was given. Name a file, a folder or a glob.")
    named = [file for each in listed for file in _expand(Path(each).expanduser(), description)]
    # A shell's `*.bin` brings the grid and the other components along.
    named = [file for file in named if not _is_companion(file)] or named
    folders = {folder: folder.resolve() for folder in {file.parent for file in named}}
    # A link keeps its own name, since that carries the snapshot's number.
    return sorted({folders[file.parent] / file.name for file in named}, key=_natural_order)


def stem_of(path: Path) -> str:
    """A file's name without the endings that tell its format, whose digits are not its number."""
    stem = path.name
    while stem.lower().endswith(tuple(FORMATS)):
        stem = stem.rpartition(".")[0]
    return stem


def _expand(source: Path, description: Description) -> list[Path]:
    if source.is_file() or (source.is_dir() and format_of(source) == "zarr_store"):
        return [source]
    if source.is_dir():
        return _snapshots_in(source, description)
    matches = glob.glob(str(source), recursive=True)  # noqa: PTH207 - Path.glob takes no absolute pattern
    if not matches:
        raise EddycatError(f"{source} matches no file or folder. Check the path.")
    found = (Path(match) for match in matches if Path(match).exists())
    return [file for match in found for file in _expand(match, description)]


def _snapshots_in(folder: Path, description: Description) -> list[Path]:
    """The files of one ending, without the notes, grids and means that lie among them."""
    by_ending = defaultdict(list)
    for file in sorted(folder.iterdir(), key=_natural_order):
        if format_of(file) and file.name[0] != "." and not _is_companion(file):
            by_ending[file.suffix.lower()].append(file)
    if not by_ending:
        raise EddycatError(
            f"{folder} holds no snapshots: no name in it ends in {', '.join(FORMATS)}. "
            "Name the files themselves, or a glob."
        )
    groups = [(files, _numbered(files)) for files in by_ending.values()]
    if len(groups) > 1:
        ranks = [(_rank(kept[0], description), len(kept) > 1) for _, kept in groups]
        groups = [group for group, rank in zip(groups, ranks, strict=True) if rank == max(ranks)]
        if len(groups) > 1 and max(ranks)[0]:
            first, second = (kept[0] for _, kept in groups[:2])
            raise EddycatError(
                f"{folder} holds snapshots of more than one kind, such as {first.name} and "
                f"{second.name}. Name one kind, as in '{folder}/*{first.suffix}'."
            )
    files, kept = max(groups, key=lambda group: len(group[1]))
    if others := sorted(file.name for file in set(files) - set(kept)):
        progress.note(f"Leaving out {', '.join(others[:5])}: not named like the other files.")
    return kept


def _numbered(files: list[Path]) -> list[Path]:
    """Where some files are numbered alike, one that is named like no other is not a snapshot."""
    patterns = [re.sub("[0-9]+([.][0-9]+)?", "#", stem_of(file)) for file in files]
    alike = Counter(patterns)
    return [file for file, name in zip(files, patterns, strict=True) if alike[name] > 1] or files


def _rank(file: Path, description: Description) -> int:
    """XDMF says more than the files that it points to, unless their layout is a known one."""
    try:
        with open_recording(file, description) as recording:
            return 3 if recording.layout else 2 if format_of(file) == "xdmf" else 1
    except EddycatError:
        return 0


def _is_companion(file: Path) -> bool:
    return format_of(file) == "cans" and cans.is_companion(file)


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    pieces = re.split(r"([0-9]+)", str(path))
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)], str(path)
