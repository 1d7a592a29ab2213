"""Writing a file so that a reader, or a job that was killed, never finds half of it."""

import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]


def replacing(path: Path) -> AbstractContextManager[Path]:
    """Yield a draft to write, which then takes the place of whatever is at `path`."""
    return _drafting(path, os.replace)


def creating(path: Path) -> AbstractContextManager[Path]:
    """Yield a draft to write, which then becomes `path`, or raises FileExistsError."""
    return _drafting(path, os.link)


@contextmanager
def _drafting(path: Path, publish: Callable[[Path, Path], None]) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        publish(draft, path)
    finally:
        draft.unlink(missing_ok=True)
