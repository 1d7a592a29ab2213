"""The files of published channel statistics, known by their names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from eddycat.closure.reading.profiles import Columns, by_name, normalised
from eddycat.closure.reading.source import Source
from eddycat.closure.reading.text import blocks
from eddycat.flow.readers.contents import LayoutError
from eddycat.flow.readers.formats import naming

# Copies of these files have lost or changed their headers, so columns go by place. `-` is skipped.
_PUBLISHED = {
    r"chan(\d+)\.means": ("moser-kim-mansour", "eta y u"),
    r"chan(\d+)\.reystress": ("moser-kim-mansour", "eta - uu vv ww uv"),
    r"chan(\d+)\.kbal": ("moser-kim-mansour", "eta - dissipation"),
    r"re(\d+)\.prof": ("hoyas-jimenez", "eta y u u_rms v_rms w_rms - - - - uv"),
    r"re(\d+)\.bal\.kbal": ("hoyas-jimenez", "eta - dissipation"),
    r"lm_channel_(\d+)_mean_prof\.dat": ("lee-moser", "eta y u"),
    r"lm_channel_(\d+)_vel_fluc_prof\.dat": ("lee-moser", "eta y uu vv ww uv"),
    r"lm_channel_(\d+)_rste_k_prof\.dat": ("lee-moser", "eta y - - - - - dissipation"),
    r"lm_channel_retau(\d+)\.txt": (
        "lee-moser",
        f"y - dissipation {'- ' * 9}uu uv - - vv - - - ww u",
    ),
}
_IWAMOTO = re.compile(r"ch\d+_+pg\.wl\d", re.IGNORECASE)


def is_published(path: Path) -> bool:
    return bool(_IWAMOTO.fullmatch(path.name) or _published(path))


def read_published(paths: list[Path], re_tau: float | None) -> Iterator[Source]:
    """The files of one case are joined, row by row."""
    cases: dict[str, list[Path]] = defaultdict(list)
    for path in paths:
        cases[(_published(path) or [str(path)])[0]].append(path)
    for name, files in cases.items():
        joined: Columns = {}
        for path in sorted(files, key=lambda file: "retau" in file.name.lower()):  # a copy, so last
            with naming(path):
                joined = _join(joined, _read(path))
        with naming(files[0]):
            found, columns = normalised(joined, re_tau)
        is_iwamoto = _IWAMOTO.fullmatch(files[0].name)
        yield Source(f"iwamoto-{round(found, -1):g}" if is_iwamoto else name, files, found, columns)


def _published(path: Path) -> tuple[str, list[str]] | None:
    """Its case, and its columns."""
    for pattern, (authors, columns) in _PUBLISHED.items():
        if match := re.fullmatch(pattern, path.name.lower()):
            return f"{authors}-{int(match[1])}", columns.split()
    return None


def _read(path: Path) -> Columns:
    tables = blocks(path)
    if published := _published(path):
        if len(tables) > 1 or tables[0].rows.shape[1] < len(published[1]):
            raise LayoutError("has other columns than the published file of that name. Rename it")
        return {n: c for n, c in zip(published[1], tables[0].rows.T, strict=False) if n != "-"}
    joined: Columns = {}
    for names, rows in tables:
        # Of its five budgets, k's comes last.
        if names[:3] == ["j", "y/delta", "y+"] and len(rows) >= len(joined.get("y", ())):
            joined |= by_name(dict(zip(names, rows.T, strict=True)))
    return joined


def _join(joined: Columns, more: Columns) -> Columns:
    """By row, since one case's files may differ a little in y⁺."""
    for name in joined.keys() & more.keys() & {"eta", "y"}:
        if len(more[name]) != len(joined[name]) or not np.allclose(
            more[name], joined[name], 0.01, 1e-6
        ):
            raise LayoutError(
                "has other heights than the other files of its case. Fetch them again"
            )
    return more | joined
