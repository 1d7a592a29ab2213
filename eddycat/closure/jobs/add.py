"""`closure add`: profiles of channels and RANS fields, as named cases."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from eddycat import progress
from eddycat.catalog import folder
from eddycat.catalog.catalog import Catalog
from eddycat.catalog.damage import for_a_job
from eddycat.catalog.runs import Run
from eddycat.closure.jobs.results import store
from eddycat.closure.rans.channel import require_re_tau
from eddycat.closure.reading import fields, openfoam, profiles, published
from eddycat.closure.reading.source import Source
from eddycat.errors import EddycatError
from eddycat.files import PathLike
from eddycat.flow.readers.formats import naming

_TABLES = (".parquet", ".csv", ".tsv", ".txt", ".dat")


def add(
    sources: PathLike | Iterable[PathLike],
    into: PathLike,
    *,
    name: str | None = None,
    re_tau: float | None = None,
) -> Catalog:
    """Store cases in the catalog `into`, new or existing. All are read before any is stored.

    A source is a table of profiles or of cells, an OpenFOAM case, a catalog of a channel, or a
    folder or glob of those. A case replaces any of the same name.
    """
    given = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    paths = list(dict.fromkeys(path for source in given for path in _expand(Path(source))))
    cases = list(_read(paths, None if re_tau is None else require_re_tau(re_tau)))
    if name is not None and len(cases) != 1:
        raise EddycatError(f"--name is for one case, and these files hold {len(cases)}.")
    names = [re.sub(r"\s*,\s*", "_", (name or case.name).strip()) for case in cases]
    if twice := [each for each in names if names.count(each) > 1]:
        raise EddycatError(f"Two cases would be `{twice[0]}`. Add them one by one, with --name.")
    root = Path(into).expanduser().resolve()
    folder.create(root)
    catalog = for_a_job(root)
    for title, case in zip(names, cases, strict=True):
        run = _run(catalog, title, case)
        store(catalog, run, lambda rows=case.rows: [rows])  # type: ignore[misc]
        if masked := np.sum(np.equal(case.rows.get("realizable", True), False)):
            progress.note(f"{title}: {masked:,} reference cells are unrealizable, and are masked.")
    return Catalog(root)


def _expand(source: Path) -> list[Path]:
    source = source.expanduser()
    if source.is_file() or openfoam.is_case(source) or folder.is_catalog(source):
        return [source.resolve()]
    if source.is_dir():
        inside = [path for path in sorted(source.iterdir()) if path.name[0] != "."]
        matches = [
            path
            for path in inside
            if (path.is_dir() and not folder.is_catalog(path) and any(path.iterdir()))
            or path.suffix.lower() in _TABLES
            or published.is_published(path)
        ]
    else:
        matches = [Path(match) for match in sorted(glob.glob(str(source)))]  # noqa: PTH207
    if not matches:
        raise EddycatError(f"{source} matches no table, OpenFOAM case or catalog. Check the path.")
    return [path for match in matches if match.exists() for path in _expand(match)]


def _read(paths: list[Path], re_tau: float | None) -> Iterator[Source]:
    known = list(filter(published.is_published, paths))
    yield from published.read_published(known, re_tau)
    for path in (path for path in paths if path not in known):
        with naming(path):
            if folder.is_catalog(path):
                yield Source(path.name, [path], *_own_profile(Catalog(path), re_tau))
            elif path.is_dir():
                yield Source(path.name, [path], None, fields.to_rows(*openfoam.read_case(path)))
            elif fields.is_field(columns := fields.read_table(path)):
                yield Source(
                    path.stem, [path], None, fields.to_rows(columns, fields.neighbours(columns))
                )
            else:
                yield Source(
                    path.stem, [path], *profiles.normalised(profiles.by_name(columns), re_tau)
                )


def _own_profile(catalog: Catalog, re_tau: float | None) -> tuple[float, dict[str, Any]]:
    series = catalog.series
    if not (series.grid.wall_units and series.grid.has_wall):
        raise EddycatError(f"{catalog.path} has no wall, or no wall units. Ingest it with both.")
    rows = catalog.sql("FROM profiles").to_dict()
    columns = profiles.by_name({name: values.to_numpy() for name, values in rows.items()})
    return profiles.normalised(columns, re_tau or series.scales.re_tau)


def _run(catalog: Catalog, name: str, case: Source) -> Run:
    """The same values from another place are the same run, and keep what was built on them."""
    kind = "field" if case.re_tau is None else "case"
    values = (np.ascontiguousarray(case.rows[column], float) for column in sorted(case.rows))
    settings = {
        "re_tau": case.re_tau,
        "digest": xxhash.xxh3_64_hexdigest(b"".join(column.tobytes() for column in values)),
        "has_reference": kind == "case" or bool(np.any(case.rows["realizable"])),
    }
    for run in catalog.runs.finished(kind):
        if run.name == name and run.settings.items() >= settings.items():
            return run
    return Run(kind, name, None, settings | {"files": list(map(str, case.files))})
