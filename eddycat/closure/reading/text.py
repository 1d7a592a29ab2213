"""The tables of numbers in a text file, each with the names above it."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eddycat.flow.grid import Floats
from eddycat.flow.readers.contents import LayoutError

_MOST_BYTES = 2e9
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([ed][+-]?\d+)?|[+-]?(nan|inf)")


class Block(NamedTuple):
    names: list[str]
    """In lower case; none if no line above has as many."""
    rows: Floats


def blocks(path: Path) -> list[Block]:
    """Fields are parted by semicolons, tabs, commas or blanks. Columns of words come out as NaN."""
    if path.stat().st_size > _MOST_BYTES:
        raise LayoutError(f"is over {_MOST_BYTES / 1e9:g} GB of text. Save it as Parquet")
    found: list[tuple[list[str], dict[int, list[str]]]] = []
    above: list[str] = []
    width = 0
    text = path.read_text("utf-8-sig", "replace").replace("−", "-")
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip(' \t;,"\x1a'):
            continue
        is_remark = line.lstrip()[0] in "#%"
        fields = None if is_remark else next(filter(_are_numbers, _splits(line)), None)
        if fields is None:
            if found and not above and re.match(r'\s*"?[+-]?[\d.]', line):
                raise LayoutError(f"has more than numbers in line {number}: {line[:60].strip()}")
            above.append(line.lstrip(" \t#%"))
            continue
        names = _names(above, len(fields))
        if not found or (above and (names or len(fields) != width)):
            found.append((names, {}))
        elif len(fields) != width:
            raise LayoutError(
                f"has {len(fields)} numbers in line {number}, and {width} in the lines before. "
                "Write it again"
            )
        found[-1][1][number], above, width = fields, [], len(fields)
    if not found:
        raise LayoutError("has no rows of numbers. Give a table, as plain or UTF-8 text")
    return [Block(names, _values(lines)) for names, lines in found]


def _values(lines: dict[int, list[str]]) -> Floats:
    columns = []
    for fields in zip(*lines.values(), strict=True):
        numbers = [_number(field) for field in fields]
        if None in numbers and np.isfinite(np.array(numbers, float)).any():
            at = numbers.index(None)
            raise LayoutError(
                f"has more than numbers in line {list(lines)[at]}: {fields[at][:40]}. Correct that"
            )
        columns.append(numbers)
    return np.array(columns, float).T


def _splits(line: str) -> list[list[str]]:
    """The ways in which it may be meant, the likeliest first."""
    ways = [next(csv.reader([line], delimiter=mark)) for mark in ";\t," if mark in line]
    return [[field.strip() for field in way] for way in (*ways, line.split())]


def _are_numbers(fields: list[str]) -> bool:
    """Whether most of those that are filled in are."""
    filled = [_number(field) is not None for field in fields if field]
    return len(fields) > 1 and 2 * sum(filled) > len(filled)


def _number(field: str) -> float | None:
    field = field.lower().replace(",", ".")
    if field in ("", "na", "n/a", "null"):
        return np.nan
    return float(field.replace("d", "e")) if _NUMBER.fullmatch(field) else None


def _names(lines: list[str], count: int) -> list[str]:
    """Of lines that fit, one that names a y comes before a row of units or a title."""
    fitting = [
        [name.lower() for name in way]
        for line in reversed(lines)
        for way in _splits(line)
        if len(way) == count
    ]
    return max(fitting, key=lambda names: any(n[:1] == "y" for n in names), default=[])
