"""The views and table macros in `eddycat/sql`, and what their comments say of them.

A file begins with a comment. In it, `-- * name: meaning [unit]` describes a column; the others are
described by the view or table that they come from. Use CASE, not `if`, which DuckDB 1.2 cannot
read back from `catalog.duckdb`.
"""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path

from eddycat.catalog.schema import TABLES

STORED = {f"stored_{table.name}": table for table in TABLES}

_COLUMN = re.compile(r"\* (\w+): (.*?)(?: \[(.*)\])?")
_ENDS = {"low": "lower", "high": "upper"}


@dataclass(frozen=True)
class View:
    name: str
    text: str

    @cached_property
    def parameters(self) -> str | None:
        """Those of a macro, as they are declared."""
        declared = re.search(r"^CREATE MACRO \w+\((.*)\) AS TABLE", self.text, re.MULTILINE)
        return declared[1] if declared else None

    @property
    def call(self) -> str | None:
        """What follows `FROM` to select from it; None for a macro that must be given a table."""
        if self.parameters is None:
            return self.name
        return None if "query_table(" in self.text else f"{self.name}()"

    @property
    def statement(self) -> str:
        return f"CREATE VIEW {self.name} AS {self.text}" if self.parameters is None else self.text

    @cached_property
    def needs(self) -> list[str]:
        named = re.findall(r"\b(?:FROM|JOIN)\s+(\w+)", re.sub("--.*", "", self.text))
        return [n for n in dict.fromkeys(named) if n != self.name and (n in STORED or n in views())]

    @property
    def meaning(self) -> str:
        return " ".join(line for line in self._comment if not line.startswith("* "))

    @cached_property
    def own_columns(self) -> dict[str, tuple[str, str]]:
        described = filter(None, map(_COLUMN.fullmatch, self._comment))
        return {match[1]: (match[2], match[3] or "") for match in described}

    @property
    def _comment(self) -> list[str]:
        lines = takewhile(lambda line: line.startswith("--"), self.text.splitlines())
        return [line.removeprefix("-- ") for line in lines]


@cache
def views() -> dict[str, View]:
    files = sorted((Path(__file__).parents[1] / "sql").glob("*.sql"))
    return {file.stem: View(file.stem, file.read_text("utf-8")) for file in files}


def in_order(names: list[str]) -> list[str]:
    """Some views and tables, each after all that it needs."""
    needed = (
        [*in_order(views()[name].needs), name] if name in views() else [name] for name in names
    )
    return list(dict.fromkeys(name for chain in needed for name in chain))


def describe(name: str, column: str) -> tuple[str, str]:
    """The meaning and the unit of a column, from the nearest view or table that declares it."""
    sources = [name]
    for source in sources:
        if source in STORED:
            declared = {each.name: (each.meaning, each.unit) for each in STORED[source].columns}
        else:
            declared = views()[source].own_columns
            sources += views()[source].needs
        if column in declared:
            return declared[column]
    share, _, end = column.rpartition("_")
    if end in _ENDS:
        return f"The {_ENDS[end]} end of the 95% interval of `{share}`; NULL if too short", ""
    return "", ""
