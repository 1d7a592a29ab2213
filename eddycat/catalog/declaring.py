"""How a stored table is declared."""

from dataclasses import dataclass
from typing import NamedTuple


class Column(NamedTuple):
    name: str
    type: str
    meaning: str
    unit: str = ""


@dataclass(frozen=True)
class Table:
    """Rows stored in `<catalog>/<name>/<run>/*.parquet`, and known to SQL as `stored_<name>`."""

    name: str
    meaning: str
    columns: tuple[Column, ...]
    bulky: bool = False
    """Large, and read one snapshot at a time."""


RUN = Column("run", "VARCHAR", "The run that wrote the row")
LENGTH, VOLUME, VELOCITY, STRESS = "ν/u_τ", "(ν/u_τ)³", "u_τ", "u_τ²"
