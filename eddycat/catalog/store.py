"""Parquet parts that are written once and never changed.

The parts of a run are numbered, and a number can be taken only once. A writer that loses the race
for one looks again at what is there, so two jobs never store the same snapshot twice.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from eddycat.catalog.schema import Table
from eddycat.errors import EddycatError
from eddycat.files import creating

Rows = Mapping[str, Any]
"""Columns by name. A single value stands for a whole column of it; None and NaN are NULL."""

_ARROW_TYPES = {
    "BIGINT": pa.int64(),
    "BOOLEAN": pa.bool_(),
    "DOUBLE": pa.float64(),
    "FLOAT": pa.float32(),
    "INTEGER": pa.int32(),
    "TIMESTAMP": pa.timestamp("us"),
    "TINYINT": pa.int8(),
    "UTINYINT": pa.uint8(),
    "VARCHAR": pa.string(),
}
_SNAPSHOTS_KEY = b"eddycat.snapshots"


class Store:
    """The tables of one catalog folder."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._footers: dict[Path, list[int]] = {}
        self._last_read: dict[str, tuple[Path, dict[str, NDArray[Any]]]] = {}
        self._holders: dict[tuple[str, str], dict[int, Path]] = {}

    def parts(self, table: Table, run: str) -> list[Path]:
        return sorted((self.root / table.name / run).glob("[0-9]*.parquet"))

    def next_number(self, table: Table, run: str) -> int:
        return max((int(part.stem) for part in self.parts(table, run)), default=0) + 1

    def contents(self, table: Table, run: str) -> dict[int, Path]:
        """The part that holds each stored snapshot. Only footers are read, and each only once."""
        parts = self.parts(table, run)
        for part in parts:
            if part not in self._footers:
                with _reading(part):
                    self._footers[part] = json.loads(
                        pq.read_metadata(part).metadata[_SNAPSHOTS_KEY]
                    )
        return {snapshot: part for part in parts for snapshot in self._footers[part]}

    def holder(self, table: Table, run: str, snapshot: int) -> Path | None:
        """The part that holds a snapshot. Parts never change, so one that was found is known."""
        if snapshot not in self._holders.get((table.name, run), {}):
            self._holders[table.name, run] = self.contents(table, run)
        return self._holders[table.name, run].get(snapshot)

    def write(self, table: Table, run: str, rows: Rows, number: int = 1) -> bool:
        """Store rows as the part `number`, and say whether that number was still free."""
        return self._write(table, run, number, [_batch(table, {"run": run, **rows})], [])

    def write_empty(self, table: Table) -> None:
        """A part with no rows, so that the table can be read before any job has filled it."""
        self._write(table, "empty", 0, [pa.RecordBatch.from_pylist([], _schema(table))], [])

    def publish(self, table: Table, run: str, snapshots: Mapping[int, Rows]) -> None:
        """Store, as one part, the rows of those snapshots that the run does not have yet."""
        while True:
            number = self.next_number(table, run)
            new = sorted(snapshots.keys() - self.contents(table, run).keys())
            batches = (_batch(table, {"run": run, "snapshot": s, **snapshots[s]}) for s in new)
            if not new or self._write(table, run, number, batches, new):
                return

    def read(self, table: Table, run: str, snapshot: int) -> dict[str, NDArray[Any]]:
        """One stored snapshot's rows, as a NumPy array for each column."""
        part = self.holder(table, run, snapshot)
        assert part is not None
        if table.bulky:
            return _read(part, table, self._footers[part].index(snapshot))
        last = self._last_read.get(table.name)
        if last is None or last[0] != part:  # jobs mostly go on to a snapshot of the same part
            last = self._last_read[table.name] = part, _read(part, table)
        rows = slice(*np.searchsorted(last[1]["snapshot"], [snapshot, snapshot + 1]))
        return {name: column[rows] for name, column in last[1].items()}

    def _write(
        self,
        table: Table,
        run: str,
        number: int,
        batches: Iterable[pa.RecordBatch],
        snapshots: list[int],
    ) -> bool:
        path = self.root / table.name / run / f"{number:06}.parquet"
        schema = _schema(table).with_metadata({_SNAPSHOTS_KEY: json.dumps(snapshots)})
        few_values = [c.name for c in table.columns if c.type in ("VARCHAR", "UTINYINT")]
        whole = [column.name for column in table.columns if column.type in ("INTEGER", "BIGINT")]
        try:
            with (
                creating(path) as draft,
                pq.ParquetWriter(
                    draft,
                    schema,
                    compression="zstd",
                    use_dictionary=few_values,
                    column_encoding=dict.fromkeys(whole, "DELTA_BINARY_PACKED"),
                    write_statistics=["snapshot"] if table.bulky else True,
                    write_page_checksum=True,
                ) as writer,
            ):
                for group in ([batch] for batch in batches) if table.bulky else [list(batches)]:
                    rows = pa.Table.from_batches(group, schema)
                    writer.write_table(rows, row_group_size=max(1, len(rows)))
        except FileExistsError:
            return False
        return True


def _read(part: Path, table: Table, group: int | None = None) -> dict[str, NDArray[Any]]:
    names = [column.name for column in table.columns if column.name != "run"]
    with _reading(part), pq.ParquetFile(part, page_checksum_verification=True) as file:
        rows = file.read(names) if group is None else file.read_row_group(group, names, False)
    return {name: rows[name].to_numpy() for name in names}


@cache
def _schema(table: Table) -> pa.Schema:
    return pa.schema(
        pa.field(name, _ARROW_TYPES[kind], metadata={"description": meaning, "unit": unit})
        for name, kind, meaning, unit in table.columns
    )


def _batch(table: Table, rows: Rows) -> pa.RecordBatch:
    schema = _schema(table)
    lengths = [len(values) for values in rows.values() if isinstance(values, list | np.ndarray)]
    length = max(lengths, default=1)
    columns = [
        pa.array(values, field.type, from_pandas=True)
        if isinstance(values := rows[field.name], list | np.ndarray)
        else pa.repeat(pa.scalar(values, field.type, from_pandas=True), length)
        for field in schema
    ]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


@contextmanager
def _reading(part: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowInvalid, OSError) as error:
        raise EddycatError(f"{part} is damaged: {error}. Restore it from a copy.") from error
