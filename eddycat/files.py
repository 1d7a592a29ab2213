"""Writing a file so that a reader, or a job that was killed, never finds half of it."""

import errno
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

PathLike = str | os.PathLike[str]

# What link(2) answers on a file system that has no hard links.
_NO_LINKS = (errno.EPERM, errno.EOPNOTSUPP, errno.ENOTSUP, errno.ENOSYS, errno.EINVAL)


def replacing(path: Path) -> AbstractContextManager[Path]:
    """Yield a draft to write, which then takes the place of whatever is at `path`."""
    return _drafting(path, os.replace)


def creating(path: Path) -> AbstractContextManager[Path]:
    """Yield a draft to write, which then becomes `path`, or raises FileExistsError."""
    return _drafting(path, _link)


def sync(file: Path) -> None:
    with file.open("r+b") as opened:
        os.fsync(opened.fileno())


@contextmanager
def _drafting(path: Path, publish: Callable[[Path, Path], None]) -> Iterator[Path]:
    new_folders = [folder for folder in path.parents if not folder.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
        sync(draft)
        publish(draft, path)
    except OSError as error:
        if error.errno and not error.filename:  # a failed write does not say where
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
        raise
    finally:
        draft.unlink(missing_ok=True)
    for name in (path, *new_folders):
        _sync_names(name.parent)


def _sync_names(folder: Path) -> None:
    """So that files survive a power cut in the order in which they were published."""
    with suppress(OSError):  # not every file system lets a folder be synced
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _link(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)
    except OSError as error:
        if error.errno not in _NO_LINKS:
            raise
        _claim(draft, path)


def _claim(draft: Path, path: Path) -> None:
    """Publish without a hard link, and without a lock that a killed job would leave behind.

    Renaming a folder fails if one that is not empty has the name, so only one draft at a time gets
    into the claim. Whoever finds it there moves it into place, its own or not.
    """
    own, claim = draft.with_suffix(".claim"), path.with_name(f".{path.name}.claim")
    own.mkdir()
    try:
        draft.rename(own / draft.name)
        try:
            own.rename(claim)
        except OSError as error:
            if error.errno not in (errno.EEXIST, errno.ENOTEMPTY):
                raise
        with suppress(FileNotFoundError):
            # In this order: a draft that is listed before `path` is missed is the first one.
            for first in list(claim.iterdir()):
                if not path.exists():
                    first.rename(path)
        if (own / draft.name).exists() or (claim / draft.name).exists():
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
    finally:
        shutil.rmtree(own, ignore_errors=True)
        with suppress(OSError):
            if path.exists():
                (claim / draft.name).unlink(missing_ok=True)
            claim.rmdir()
