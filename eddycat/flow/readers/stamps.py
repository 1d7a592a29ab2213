"""What the file system says of a source. While that stands, its contents need no checking."""

from pathlib import Path
from typing import NamedTuple, Self

from eddycat.flow.readers.formats import data_files


class Stamp(NamedTuple):
    """Of a file together with any others that hold its data."""

    bytes: int
    modified_ns: int

    @classmethod
    def of(cls, path: Path) -> Self:
        statuses = [file.stat() for file in (path, *data_files(path))]
        # A sum, since the latest would hide a file that was swapped for an older one.
        modified = sum(status.st_mtime_ns for status in statuses) % 2**63
        return cls(sum(status.st_size for status in statuses), modified)
