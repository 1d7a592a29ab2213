"""What makes a folder a catalog: a marker file that gives the version of its format."""

import json
import os
from contextlib import suppress
from pathlib import Path

from eddycat.errors import EddycatError
from eddycat.files import creating

FORMAT = 1
_MARKER = "eddycat.json"


def is_catalog(root: Path) -> bool:
    return (root / _MARKER).is_file()


def locate(path: str | os.PathLike[str]) -> Path:
    """The absolute folder of an existing catalog in a format that this version reads."""
    root = Path(path).expanduser().resolve()
    if not is_catalog(root):
        raise EddycatError(
            f"{path} is not a catalog: it has no {_MARKER}. "
            "Check the path, or make one with `eddycat ingest` or `eddycat demo`."
        )
    try:
        newer = json.loads((root / _MARKER).read_bytes())["format"] > FORMAT
    except (ValueError, KeyError, TypeError) as error:
        raise EddycatError(
            f'{root / _MARKER} is damaged. Restore it: this version writes {{"format": {FORMAT}}}.'
        ) from error
    if newer:
        raise EddycatError(
            f"{path} was written by a newer eddycat, in a format after {FORMAT}. "
            "Upgrade eddycat to open it."
        )
    return root


def require_vacant(root: Path) -> None:
    """Refuse to start a catalog among someone's files."""
    vacant = not root.exists() or (root.is_dir() and all(p.name[0] == "." for p in root.iterdir()))
    if not vacant and not is_catalog(root):  # another job may have made it one just now
        raise EddycatError(f"{root} is in use and is not a catalog. Name a new or empty folder.")


def create(root: Path) -> None:
    """Make `root` a catalog, unless it is one."""
    from eddycat.catalog.shell_file import furnish  # a query should not wait for pyarrow to load

    require_vacant(root)
    if not is_catalog(root):
        with suppress(FileExistsError), creating(root / _MARKER) as draft:
            draft.write_text(json.dumps({"format": FORMAT}) + "\n")
    furnish(root)
