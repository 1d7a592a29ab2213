"""The tables of numbers in a text file, each with the names above it."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eddycat.flow.grid import Floats
from eddycat.flow.readers.contents import LayoutError

_MOST_BYTES = 2e9
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([ed][+-]?\d+)?|[+-]?(nan|inf)", re.IGNORECASE)


class Block(NamedTuple):
    names: list[str]
    """In lower case; none if no line above has as many."""
    rows: Floats


def blocks(path: Path) -> list[Block]:
    """Fields are parted by semicolons, tabs, commas or blanks. An empty one is NaN."""
    if path.stat().st_size > _MOST_BYTES:
        raise LayoutError(f"is over {_MOST_BYTES / 1e9:g} GB of text. Save it as Parquet")
    found: list[tuple[list[str], list[list[float]]]] = []
    above: list[str] = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        if not line.strip(' \t;,"\x1a'):
            continue
        values = next(filter(None, map(_numbers, _splits(line))), None)
        if values is None:
            above.append(line.lstrip(" \t#%"))
            if found and re.match(r'\s*"?[+-]?[\d.]', line) and len(above) == 1:
                raise LayoutError(f"has more than numbers in line {number}: {line[:60].strip()}")
            continue
        names = _names(above, len(values))
        if not found or (above and (names or len(values) != len(found[-1][1][0]))):
            found.append((names, []))
        elif len(values) != len(found[-1][1][0]):
            raise LayoutError(
                f"has {len(values)} numbers in line {number}, and {len(found[-1][1][0])} in the "
                "lines before. Write it again"
            )
        found[-1][1].append(values)
        above = []
    if not found:
        raise LayoutError("has no rows of numbers. Give a table, as plain or UTF-8 text")
    return [Block(names, np.array(rows)) for names, rows in found]


def _splits(line: str) -> list[list[str]]:
    """The ways in which it may be meant, the likeliest first."""
    ways = [next(csv.reader([line], delimiter=mark)) for mark in ";\t," if mark in line]
    return [[field.strip() for field in way] for way in (*ways, line.split())]


def _numbers(fields: list[str]) -> list[float] | None:
    fields = [field.replace(",", ".") or "nan" for field in fields]
    if len(fields) > 1 and all(map(_NUMBER.fullmatch, fields)):
        return [float(field.lower().replace("d", "e")) for field in fields]
    return None


def _names(lines: list[str], count: int) -> list[str]:
    """Of lines that fit, one that names a y comes before a row of units or a title."""
    fitting = [
        [name.lower() for name in way]
        for line in reversed(lines)
        for way in _splits(line)
        if len(way) == count
    ]
    return max(fitting, key=lambda names: any(n[:1] == "y" for n in names), default=[])
