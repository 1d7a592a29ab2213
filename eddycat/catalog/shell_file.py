"""What lets other tools read a catalog: `catalog.duckdb`, and a part with no rows in each table.

eddycat itself never opens `catalog.duckdb`.
"""

from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import xxhash

from eddycat.catalog.database import define, quote
from eddycat.catalog.declaring import Table
from eddycat.catalog.schema import TABLES
from eddycat.catalog.store import Store
from eddycat.catalog.views import STORED, describe, views
from eddycat.files import creating, replacing

_NAME = "catalog.duckdb"
# A relative path in a view would be taken from the client's working folder. The default folder for
# temporary files is the only setting that tells where the database itself is.
_FOLDER = r"""CREATE MACRO catalog_folder() AS current_setting('temp_directory')
    .replace('.tmp?', '?')  -- DuckDB puts its ending before any question mark
    .regexp_replace('[^/\\]*$', '')
    .regexp_replace('([*?\[])', '[\1]', 'g')"""


def furnish(root: Path) -> None:
    """Write what `root` lacks, and `catalog.duckdb` anew if the views have changed since."""
    edition = xxhash.xxh3_64_hexdigest(repr([views(), TABLES]).encode())
    note = root / ".views"
    needed = [note, root / _NAME, *(root / t.name / "empty" / "000000.parquet" for t in TABLES)]
    if all(path.exists() for path in needed) and note.read_text() == edition:
        return
    for name, data in _files().items():
        publish = replacing if name == Path(_NAME) else creating
        with suppress(FileExistsError), publish(root / name) as draft:
            draft.write_bytes(data)
    with replacing(note) as draft:
        draft.write_text(edition)


@cache
def _files() -> dict[Path, bytes]:
    """They hold no path, so they are the same for every catalog."""
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        for table in TABLES:
            Store(root).write_empty(table)
        # An old storage version, or older shells could not open it.
        config = {"storage_compatibility_version": "v1.2.0", "default_block_size": 16384}
        with duckdb.connect(root / _NAME, config=config) as connection:  # type: ignore[arg-type]
            connection.execute(f"SET parquet_metadata_cache = true; BEGIN; {_FOLDER}")
            define(connection, _scan)
            connection.execute(";".join(_comments(connection)) + "; COMMIT")
        return {f.relative_to(root): f.read_bytes() for f in root.rglob("*") if f.is_file()}


def _scan(table: Table) -> str:
    pattern = f"catalog_folder() || '{table.name}/*/*.parquet'"
    return f"FROM read_parquet({pattern}, hive_partitioning = false)"


def _comments(connection: duckdb.DuckDBPyConnection) -> list[str]:
    listed = "SELECT table_name, column_name FROM duckdb_columns() WHERE NOT internal"
    comments = {}
    for name, column in connection.sql(listed).fetchall():
        meaning, unit = describe(name, column)
        comments[f"VIEW {name}"] = (STORED.get(name) or views()[name]).meaning
        comments[f'COLUMN {name}."{column}"'] = meaning + f" [{unit}]" * bool(unit)
    return [f"COMMENT ON {what} IS {quote(text)}" for what, text in comments.items()]
