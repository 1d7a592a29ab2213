"""Finding damaged files in a catalog, and moving them out of the way of the job that mends them."""

import json
import os
import re
import uuid
from collections import defaultdict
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
from eddycat.catalog.schema import LABELS, RUN_LOG, TABLES
from eddycat.catalog.store import arrow_schema, listed_in, reading
from eddycat.errors import DamagedError, EddycatError
from eddycat.files import PathLike, replacing
from eddycat.flow.tensor_files import load_arrays

ASIDE = "damaged"
MIND_THE_RUNS = "See with `eddycat use` that the runs that you want are current."

_PART = re.compile(r"\d{6}\.parquet")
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
    twice = dict(doubled(cat)) if faulted else {}
    for file in stored_files(cat.path):
        name = str(file.relative_to(cat.path))
        with suppress(FileNotFoundError):  # another job has got there first
            if file in twice or fault_in(file, thorough=name in faulted):
                set_aside(cat.path, file)
                mind = f" {MIND_THE_RUNS}" if name.startswith(RUN_LOG.name) else ""
                progress.note(
                    f"{name} is damaged, and has been moved to {cat.path / ASIDE}. After this job, "
                    f"`eddycat check` says whether anything is still missing.{mind}"
                )
    if faulted:
        (cat.path / _FOUND).unlink(missing_ok=True)
    for entry in lost_entries(cat):
        if cat.store.write(RUN_LOG, "all", {column.name: [] for column in RUN_LOG.columns}, entry):
            progress.note(f"Entry {entry} of the log of runs is lost. {MIND_THE_RUNS}")
    return cat.pinned()


def lost_entries(catalog: Catalog) -> list[int]:
    numbers = {int(part.stem) for part in catalog.store.parts(RUN_LOG, "all")}
    return sorted(set(range(1, max(numbers, default=0))) - numbers)


def doubled(catalog: Catalog) -> Iterator[tuple[Path, str]]:
    """Parts that hold a snapshot that an earlier part of their run holds."""
    seen: dict[Path, set[int]] = defaultdict(set)
    for part in (file for file in stored_files(catalog.path) if file.suffix == ".parquet"):
        with suppress(DamagedError, FileNotFoundError), reading(part):
            listed = listed_in(pq.read_metadata(part)) if _PART.fullmatch(part.name) else []
            if seen[part.parent].isdisjoint(listed):
                seen[part.parent].update(listed)
            else:
                yield part, "it repeats the snapshots of another part"


def remember(root: Path, faulted: list[Path]) -> None:
    """Tell the next job which files to read through, if the catalog can be written to."""
    if faulted:
        with suppress(OSError), replacing(root / _FOUND) as draft:
            draft.write_text(json.dumps([str(file.relative_to(root)) for file in faulted]))


def set_aside(root: Path, file: Path) -> None:
    name = "-".join([*file.relative_to(root).parts, uuid.uuid4().hex[:6]])
    (root / ASIDE).mkdir(exist_ok=True)
    with suppress(FileNotFoundError):
        os.utime(file.rename(root / ASIDE / name))  # `prune` goes by this date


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
    last = last_segmented(catalog)  # first, since another job may be adding snapshots
    try:
        return last < len(catalog.series)
    except DamagedError:
        return False


def last_segmented(catalog: Catalog) -> int:
    families = [run for run in catalog.runs.all() if run.parent == catalog.series_run.id]
    return max((s for run in families for s in catalog.store.contents(LABELS, run.id)), default=0)


def _read_part(part: Path, table: Table, *, thorough: bool) -> None:
    if not _PART.fullmatch(part.name):
        raise ValueError("it is not named like a part, but queries read it")
    with pq.ParquetFile(part, page_checksum_verification=True) as file:
        listed = set(listed_in(file.metadata))
        if not file.schema_arrow.equals(arrow_schema(table)):
            raise ValueError("it has other columns than its table")
        for group in range(file.num_row_groups * thorough):
            rows = file.read_row_group(group)
            if listed and not listed.issuperset(pc.unique(rows["snapshot"]).to_pylist()):
                raise ValueError("it has other snapshots than its footer lists")
