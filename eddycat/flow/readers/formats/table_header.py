"""The lines above a table's numbers: where they end, and what they say of its columns."""

import csv
import math
import re
from functools import lru_cache
from typing import NamedTuple

from eddycat.flow.readers import units
from eddycat.flow.readers.contents import LayoutError
from eddycat.flow.readers.formats.dialects import Dialect, dialect_of
from eddycat.flow.readers.limits import MOST_HEADER_BYTES

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|[+-]?(nan|inf)", re.IGNORECASE)
_LINE = re.compile(rb"[^\r\n]+")
# A name, then perhaps its unit: `x (mm)[mm]`, `U m/s`, `Vector type [-]`.
_LABEL = re.compile(r"(.*?)\s*(?:\([^)]*\))?\s*[\[(]([^\])]*)[\])]|([a-z]+)[\s_/]+(\S+)")
_BLANK_SEPARATED = re.compile(r'"[^"]*"|(?:vector type|[^\s"\[(]+)(?:\s*[\[(][^\])]*[\])])*')
_SPELLINGS = re.compile(
    r"(?:(?:position|velocity)[\s_]+)?([xyzuvw])(?:[\s_-](?:pix|position|velocity|component))?"
)


class Start(NamedTuple):
    """The first row of numbers."""

    offset: int
    separator: str
    numeric: tuple[bool, ...]
    """For each of its fields."""
    decimal_comma: bool


class Header(NamedTuple):
    dialect: Dialect
    columns: dict[str, tuple[int, str | None]]
    """The position and the unit of each, by its name in lower case."""
    rows: int | None
    """How many it announces."""

    def renamed(self, names: dict[str, str]) -> "Header":
        """With the column that each of `names` maps to under that name."""
        new = {old.lower(): name for name, old in names.items()}
        kept = {n: c for n, c in self.columns.items() if n not in names and n not in new}
        return self._replace(
            columns=kept | {new[n]: c for n, c in self.columns.items() if n in new}
        )


def find_start(data: bytes) -> Start:
    """The first line with three numbers in a row, and what separates them."""
    for line in _LINE.finditer(data, 0, MOST_HEADER_BYTES):
        text = line[0].decode("latin-1")
        for separator in (";", "\t", ",", " "):
            fields = text.split() if separator == " " else _split(text, separator)
            numeric = tuple(bool(_NUMBER.fullmatch(field)) or not field for field in fields)
            if len(fields) > 2 and all(numeric[:3]) and all(fields[:2]):
                return Start(line.start(), separator, numeric, any("," in f for f in fields[:4]))
    raise LayoutError(
        "is in no format that is read, and has no rows of numbers"
        + f" in its first {MOST_HEADER_BYTES:,} bytes" * (len(data) > MOST_HEADER_BYTES)
        + ". A table needs x, y, u and v, as plain or UTF-8 text"
    )


@lru_cache(maxsize=4)
def read_header(header: bytes, separator: str, widths: range) -> Header:
    """`widths` counts the columns, without and with any empty ones at the end."""
    width = widths[0]
    text = header.decode("utf-8", "replace").lower().replace("\ufffd", "µ")
    dialect = dialect_of(text)
    if re.search(r"(?:f|datapacking)\s*=\s*block", text):
        raise LayoutError("is in Tecplot's BLOCK form. Export it as POINT")
    labels = _labels(text, separator, dialect, width)
    if len(labels) not in widths:
        names = ", ".join(name for name, _ in labels)
        raise LayoutError(f"names {len(labels)} columns ({names}), but its first row has {width}")
    remarks = dict(re.findall(dialect.remark, text)) if dialect.remark else {}
    columns: dict[str, tuple[int, str | None]] = {}
    for at, (name, unit) in enumerate(labels):
        unit = unit or remarks.get(name)
        # Dantec gives a position as an index, in pixels and in mm.
        if name not in columns or _rank(unit) > _rank(columns[name][1]):
            columns[name] = at, unit
    zone = re.search(r"\bzone\b(.*)", re.sub('"[^"]*"', "", text), re.DOTALL)
    sizes = re.findall(r"\b[ijk]\s*=\s*(\d+)", zone[1]) if zone else []
    return Header(dialect, columns, math.prod(map(int, sizes)) if sizes else None)


def _labels(
    text: str, separator: str, dialect: Dialect, width: int
) -> list[tuple[str, str | None]]:
    if listed := re.search(r"variables\s*=(.*?)(?:\bzone\b|datasetauxdata|$)", text, re.DOTALL):
        quoted = re.findall(r'"([^"]*)"', listed[1])
        return list(map(_label, quoted or re.split(r"[\s,]+", listed[1].strip())))
    if dialect.columns and (stated := re.search(dialect.columns, text)) and width == 4:
        x, y, speed = stated.groups()
        return [("x", x), ("y", y), ("u", speed), ("v", speed)]
    lines = [_fields(line, separator) for line in text.splitlines()]
    lines = [fields for fields in lines if any(fields)]
    for at in reversed(range(len(lines))):
        labels = list(map(_label, lines[at]))
        names = {name for name, _ in labels}
        if len(labels) == width and sum(map(bool, map(_NUMBER.fullmatch, lines[at]))) > width / 2:
            raise LayoutError(f"has a row that is not all numbers: `{' '.join(lines[at])}`")
        fits, known = len(labels) == width, len(names & set("xyuv"))
        # Names that are not known must not pass for a title, or the columns would be guessed.
        unknown = fits and at == len(lines) - 1 and not _are_units(lines[at])
        if known > 2 or (fits and known == 2) or (unknown and not dialect.columns):
            below = lines[at + 1] if at + 1 < len(lines) and _are_units(lines[at + 1]) else []
            stated_below = {i: unit.strip("[]()") for i, unit in enumerate(below)}
            return [(name, unit or stated_below.get(i)) for i, (name, unit) in enumerate(labels)]
    if width < 4:
        raise LayoutError(f"has {width} columns. A table needs x, y, u and v")
    if width > (4 if dialect.columns else 5):
        raise LayoutError(
            f"has {width} columns and no names. Add a line such as `x y u v snr mask`"
        )
    return [(name, None) for name in [*"xyuv", dialect.fifth][:width]]


def _split(line: str, separator: str) -> list[str]:
    fields = next(csv.reader([line.replace("\0", "?")], delimiter=separator, skipinitialspace=True))
    return [field.strip() for field in fields]


def _fields(line: str, separator: str) -> list[str]:
    line = line.strip().lstrip("#%").strip()
    # A header is often typed with other separators than its rows have.
    separator = next((s for s in (separator, ";", "\t", ",") if s != " " and s in line), " ")
    fields = _BLANK_SEPARATED.findall(line) if separator == " " else _split(line, separator)
    fields = [field.strip('"').lstrip("#").strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _label(text: str) -> tuple[str, str | None]:
    name, unit = text.strip(), None
    if (match := _LABEL.fullmatch(name)) and (match[1] or _rank(match[4]) == 2):
        name, unit = match[1] or match[3], match[2] or match[4]
    plain = _SPELLINGS.fullmatch(name)
    return plain[1] if plain else name, unit


def _are_units(fields: list[str]) -> bool:
    return sum(_rank(field.strip("[]()")) == 2 for field in fields) > 1


def _rank(unit: str | None) -> int:
    """2 for a physical unit, 1 for any other, and 0 for none."""
    return 2 if units.metres(unit) or units.metres_per_second(unit) else int(bool(unit))
