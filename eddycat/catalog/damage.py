"""Finding damaged files in a catalog, and moving them out of the way of the job that mends them."""

import json
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

from eddycat import progress
from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.declaring import Table
from eddycat.catalog.schema import LABELS, TABLES
from eddycat.catalog.store import arrow_schema, listed_in, reading
from eddycat.errors import DamagedError, EddycatError
from eddycat.files import PathLike, replacing
from eddycat.flow.tensor_files import load_arrays

ASIDE = "damaged"
_FOUND = Path("scratch", "damaged.json")
_TABLES = {table.name: table for table in TABLES}


def for_a_job(catalog: PathLike) -> Catalog:
    """The catalog, pinned, and without the files that cannot be opened or that `check` faulted.

    A job then finds their rows missing, and makes them again under the same run.
    """
    cat = open(catalog)
    faulted = set()
    with suppress(FileNotFoundError, ValueError, TypeError):
        faulted = set(json.loads((cat.path / _FOUND).read_text()))
    for file in stored_files(cat.path):
        name = str(file.relative_to(cat.path))
        with suppress(FileNotFoundError):  # another job has got there first
            if fault_in(file, thorough=name in faulted):
                set_aside(cat.path, file)
                progress.note(f"{name} is damaged. It has been moved to {cat.path / ASIDE}.")
    if faulted:
        (cat.path / _FOUND).unlink(missing_ok=True)
    return cat.pinned()


def remember(root: Path, faulted: list[Path]) -> None:
    """Tell the next job which files to read through, if the catalog can be written to."""
    if faulted:
        with suppress(OSError), replacing(root / _FOUND) as draft:
            draft.write_text(json.dumps([str(file.relative_to(root)) for file in faulted]))


def set_aside(root: Path, file: Path) -> None:
    name = "-".join([*file.relative_to(root).parts, uuid.uuid4().hex[:6]])
    (root / ASIDE).mkdir(exist_ok=True)
    with suppress(FileNotFoundError):
        file.rename(root / ASIDE / name)


def stored_files(root: Path) -> Iterator[Path]:
    """Every file that results depend on."""
    for name in _TABLES:
        yield from sorted(root.glob(f"{name}/*/*.parquet"))
    for pattern in ("moments/*/*.np[yz]", "fields/*/*.npz", "models/*/*.safetensors"):
        yield from sorted(root.glob(pattern))


def fault_in(file: Path, *, thorough: bool) -> str | None:
    """What is wrong with it. Unless it is to be `thorough`, only a part's footer is read."""
    try:
        if file.suffix == ".parquet":
            with reading(file):
                _read_part(file, _TABLES[file.parents[1].name], thorough=thorough)
        elif thorough and file.suffix == ".safetensors":
            load_arrays(file, remedy="")
        elif thorough:
            with file.open("rb") as opened:
                arrays = np.load(opened, allow_pickle=False)
                for name in getattr(arrays, "files", ()):
                    arrays[name]
    except DamagedError as error:
        return str(error.args[1])
    except (EddycatError, ValueError, EOFError, BadZipFile):
        return "it is cut short, or its checksum is wrong"
    return None


def is_whole(catalog: Catalog) -> bool:
    """Whether the current series can be loaded, with every snapshot that has been segmented."""
    run = catalog.series_run
    families = [each for each in catalog.runs.all() if each.parent == run.id]
    last = max((s for each in families for s in catalog.store.contents(LABELS, each.id)), default=0)
    try:
        return last < len(catalog.series)
    except DamagedError:
        return False


def _read_part(part: Path, table: Table, *, thorough: bool) -> None:
    with pq.ParquetFile(part, page_checksum_verification=True) as file:
        listed = set(listed_in(file.metadata))
        if not file.schema_arrow.equals(arrow_schema(table)):
            raise ValueError("it has other columns than its table")
        for group in range(file.num_row_groups * thorough):
            rows = file.read_row_group(group)
            if listed and not listed.issuperset(pc.unique(rows["snapshot"]).to_pylist()):
                raise ValueError("it has other snapshots than its footer lists")
