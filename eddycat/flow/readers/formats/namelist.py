"""The Fortran parameter files that CaNS and Xcompact3d are run with."""

import re
from pathlib import Path


def beside(path: Path, name: str) -> Path | None:
    """A file in the folder of `path`, or in the one above, from which the solver was started."""
    return next((file for up in path.parents[:2] if (file := up / name).is_file()), None)


def read_namelist(path: Path) -> dict[str, list[str]]:
    """The values that follow each name, from its first mention. Indices are left out of names."""
    text = re.sub("!.*", "", path.read_text("latin-1").lower())
    pairs = re.findall(r"^\s*(\w+)(?:\([^)]*\))?\s*=(.*)", text, re.MULTILINE)
    return {name: re.findall(r"[\w.+-]+", values) for name, values in reversed(pairs)}


def real(text: str) -> float:
    return float(text.replace("d", "e"))
