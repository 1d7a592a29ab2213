"""A case as it was read, before it is stored."""

from pathlib import Path
from typing import Any, NamedTuple


class Source(NamedTuple):
    name: str
    files: list[Path]
    re_tau: float | None
    """None for a field."""
    rows: dict[str, Any]
