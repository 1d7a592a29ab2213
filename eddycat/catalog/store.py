"""Parquet parts that are written once and never changed.

The parts of a run are numbered, and a number can be taken only once. A writer that loses the race
for one looks again at what is there, so two jobs never store the same snapshot twice.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from eddycat.catalog.declaring import Table
from eddycat.errors import DamagedError
from eddycat.files import creating, sync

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
        self._footers: dict[Path, tuple[int, list[int]]] = {}
        """When each part was written, and its snapshots."""
        self._last_read: dict[str, tuple[Path, dict[str, NDArray[Any]]]] = {}
        self._holders: dict[tuple[str, str], dict[int, Path]] = {}

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Store, (self.root,)

    def parts(self, table: Table, run: str) -> list[Path]:
        return sorted((self.root / table.name / run).glob(f"{'[0-9]' * 6}.parquet"))

    def next_number(self, table: Table, run: str) -> int:
        return max((int(part.stem) for part in self.parts(table, run)), default=0) + 1

    def contents(self, table: Table, run: str) -> dict[int, Path]:
        """The part that holds each stored snapshot. Only footers are read, and each only once."""
        parts = self.parts(table, run)
        return {snapshot: part for part in parts for snapshot in self._snapshots_in(part)}

    def holder(self, table: Table, run: str, snapshot: int) -> Path | None:
        """The part that holds a snapshot."""
        part = self._holders.get((table.name, run), {}).get(snapshot)
        if part and _written(part) != self._footers[part][0]:  # pruned or repaired since
            self._footers, self._last_read, self._holders, part = {}, {}, {}, None
        if part is None:
            self._holders[table.name, run] = self.contents(table, run)
        return self._holders[table.name, run].get(snapshot)

    def write(self, table: Table, run: str, rows: Rows, number: int = 1) -> bool:
        """Store rows as the part `number`, and say whether that number was still free."""
        batch = as_arrow(table, {"run": run, **rows})
        return self._write(run, [_Part(table, number, [batch], [])])

    def write_empty(self, table: Table) -> None:
        """A part with no rows, so that the table can be read before any job has filled it."""
        nothing = pa.RecordBatch.from_pylist([], arrow_schema(table))
        self._write("empty", [_Part(table, 0, [nothing], [])])

    def publish(
        self, tables: Sequence[Table], run: str, snapshots: Mapping[int, Sequence[pa.RecordBatch]]
    ) -> None:
        """Store, as one part of each table, the snapshots that it does not have yet."""
        while snapshots:
            parts = []
            for i, table in enumerate(tables):
                number = self.next_number(table, run)
                if new := sorted(snapshots.keys() - self.contents(table, run).keys()):
                    parts.append(_Part(table, number, [snapshots[s][i] for s in new], new))
            if self._write(run, parts):
                return

    def read(self, table: Table, run: str, snapshot: int) -> dict[str, NDArray[Any]]:
        """One stored snapshot's rows, as a NumPy array for each column."""
        part = self.holder(table, run, snapshot)
        if part is None:
            raise DamagedError(self.root / table.name / run, f"it lacks snapshot {snapshot}")
        if table.bulky:
            return _read(part, table, self._snapshots_in(part).index(snapshot))
        last = self._last_read.get(table.name)
        if last is None or last[0] != part:  # jobs mostly go on to a snapshot of the same part
            last = self._last_read[table.name] = part, _read(part, table)
        rows = slice(*np.searchsorted(last[1]["snapshot"], [snapshot, snapshot + 1]))
        return {name: column[rows] for name, column in last[1].items()}

    def read_whole(self, table: Table, run: str) -> dict[str, NDArray[Any]]:
        """All rows of a run that wrote them at once."""
        if not (parts := self.parts(table, run)):
            raise DamagedError(self.root / table.name / run)
        return _read(parts[0], table)

    def _snapshots_in(self, part: Path) -> list[int]:
        if part not in self._footers:
            with reading(part):
                self._footers[part] = _written(part), listed_in(pq.read_metadata(part))
        return self._footers[part][1]

    def _write(self, run: str, parts: Sequence["_Part"]) -> bool:
        """All are on disk before the first is published, so a full disk leaves out all or none."""
        try:
            with ExitStack() as publishing:
                for part in reversed(parts):
                    path = self.root / part.table.name / run / f"{part.number:06}.parquet"
                    part.write(publishing.enter_context(creating(path)))
        except FileExistsError:
            return False
        return True


class _Part(NamedTuple):
    table: Table
    number: int
    batches: list[pa.RecordBatch]
    snapshots: list[int]

    def write(self, path: Path) -> None:
        table = self.table
        schema = arrow_schema(table).with_metadata({_SNAPSHOTS_KEY: json.dumps(self.snapshots)})
        few_values = [c.name for c in table.columns if c.type in ("VARCHAR", "UTINYINT")]
        whole = [column.name for column in table.columns if column.type in ("INTEGER", "BIGINT")]
        with pq.ParquetWriter(
            path,
            schema,
            compression="zstd",
            use_dictionary=few_values,
            column_encoding=dict.fromkeys(whole, "DELTA_BINARY_PACKED"),
            write_statistics=["snapshot"] if table.bulky else True,
            write_page_checksum=True,
        ) as writer:
            for group in ([batch] for batch in self.batches) if table.bulky else [self.batches]:
                rows = pa.Table.from_batches(group, schema)
                writer.write_table(rows, row_group_size=max(1, len(rows)))
        sync(path)  # now, since a full disk may show only here, and no sibling is published yet


def listed_in(footer: pq.FileMetaData) -> list[int]:
    """The snapshots of a part, those with no rows too."""
    return list(map(int, json.loads(footer.metadata[_SNAPSHOTS_KEY])))


def _written(part: Path) -> int:
    return part.stat().st_mtime_ns if part.exists() else 0


def _read(part: Path, table: Table, group: int | None = None) -> dict[str, NDArray[Any]]:
    names = [column.name for column in table.columns if column.name != "run"]
    with reading(part):
        footer = _footer(part, part.stat().st_ctime_ns)
        with pq.ParquetFile(part, metadata=footer, page_checksum_verification=True) as file:
            rows = file.read(names) if group is None else file.read_row_group(group, names, False)
    return {name: rows[name].to_numpy() for name in names}


@lru_cache(maxsize=8)
def _footer(part: Path, _changed: int) -> pq.FileMetaData:
    """With a row group for each snapshot, it takes as long to parse as one of them to read."""
    return pq.read_metadata(part)


@cache
def arrow_schema(table: Table) -> pa.Schema:
    return pa.schema(
        pa.field(name, _ARROW_TYPES[kind], metadata={"description": meaning, "unit": unit})
        for name, kind, meaning, unit in table.columns
    )


def as_arrow(table: Table, rows: Rows) -> pa.RecordBatch:
    schema = arrow_schema(table)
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
def reading(part: Path) -> Iterator[None]:
    """Tell damage from trouble with the file system, which has an error number."""
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        raise DamagedError(part, error) from error
