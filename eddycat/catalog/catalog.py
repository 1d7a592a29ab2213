"""A catalog, as Python sees it."""

import copy
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from eddycat.catalog import database, folder, reference, summary
from eddycat.catalog.declaring import Column
from eddycat.catalog.labels import Labels
from eddycat.catalog.runs import Run, RunLog
from eddycat.catalog.schema import LABELS, SNAPSHOTS
from eddycat.catalog.store import Store
from eddycat.catalog.stored_series import load_series
from eddycat.catalog.views import views
from eddycat.errors import EddycatError
from eddycat.flow.grid import Field
from eddycat.flow.series import Series

if TYPE_CHECKING:
    import polars as pl


class Catalog:
    """A catalog folder. It always answers from what is in the folder now."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = folder.locate(path)
        self.store = Store(self.path)
        self.runs = RunLog(self.store)
        self._pinned: list[Run] | None = None
        self._loaded: tuple[tuple[str, int], Series] | None = None

    def __repr__(self) -> str:
        return f"Catalog({str(self.path)!r})"

    def _repr_html_(self) -> str:
        return summary.as_html(self.path)

    def __fspath__(self) -> str:
        return str(self.path)

    def sql(self, query: str, parameters: Any = None) -> "pl.DataFrame":
        """Run a query, with a list of `parameters` for its `?` or a dictionary for its `$name`.

        >>> cat.sql("FROM q_events WHERE type = ? LIMIT 5", ["sweep"])  # doctest: +SKIP
        """
        with database.run_query(folder.locate(self.path), query, parameters) as result:
            return result.pl()

    def table(self, name: str) -> "pl.LazyFrame":
        """Any table or view, as a lazy frame: only the columns and rows asked for are read."""
        source = views()[name].call if self._require(name) in views() else name
        if source is None:
            raise EddycatError(f"`{name}` takes a table. Call it in a query.")
        return (
            database.Database(folder.locate(self.path))
            .cursor(name)
            .sql(f"FROM {source}")
            .pl(lazy=True)
        )

    def columns(self, name: str) -> "pl.DataFrame":
        """The name, type, meaning and unit of each column of a table or view."""
        import polars as pl

        return pl.DataFrame(reference.columns()[self._require(name)], Column._fields, orient="row")

    def _require(self, name: str) -> str:
        if name not in database.names():
            raise EddycatError(f"There is no table {name!r}. Try {', '.join(views())}.")
        return name

    def labels(self, snapshot: int, family: str = "q") -> NDArray[np.int32]:
        """The (y, z, x) array of each point's structure_id; 0 is the background."""
        return self.stretches(snapshot, family).to_array(self.series.grid.shape)

    def fluctuations(self, snapshot: int) -> Field:
        """The (component, y, z, x) velocity fluctuations in wall units, from the original file."""
        return self.series.fluctuations(snapshot)

    def pointwise(self, snapshot: int) -> Field:
        """The (component, y, z, x) SHAP values behind the `shap` family, if they were kept."""
        source = self.family_run("shap").settings["fields"]
        path = self.fields_folder(source) / f"{snapshot}.npz"
        if not path.exists():
            raise EddycatError(
                f"The pointwise values of snapshot {snapshot} were not kept. "
                "Run `eddycat explain` on it with --method pointwise --keep-fields."
            )
        with np.load(path) as stored:
            values: Field = stored["values"]
        return values

    def fields_folder(self, run: str) -> Path:
        return self.path / "fields" / run

    def weights_path(self, run: Run) -> Path:
        return self.path / "models" / run.id / "weights.safetensors"

    def stretches(self, snapshot: int, family: str | Run = "q") -> Labels:
        """A snapshot's labels in the compact form in which they are stored."""
        run = family if isinstance(family, Run) else self.family_run(family)
        self.series.require(snapshot)
        if self.store.holder(LABELS, run.id, snapshot) is None:
            job = "explain --method pointwise" if run.name == "shap" else "ingest"
            raise EddycatError(
                f"Snapshot {snapshot} has no `{run.name}` structures. Run `eddycat {job}` on it."
            )
        rows = self.store.read(LABELS, run.id, snapshot)
        return Labels(*(rows[name] for name in Labels._fields))

    def current(self, kind: str) -> dict[str, Run]:
        """The current runs of a kind, by name."""
        runs = self.runs.current() if self._pinned is None else self._pinned
        return {run.name: run for run in runs if run.kind == kind}

    def finished(self, kind: str) -> dict[str, Run]:
        """Those of the current runs of a kind that have finished."""
        return {name: run for name, run in self.current(kind).items() if self.runs.is_finished(run)}

    def pinned(self) -> Self:
        """This catalog as it is now, for a job that must not follow what other jobs switch to."""
        fixed = copy.copy(self)
        if self._pinned is None:
            fixed.store = Store(self.path)
            fixed.runs = RunLog(fixed.store)
            fixed._pinned = fixed.runs.current()
        return fixed

    def family_run(self, family: str) -> Run:
        """The run that holds a family's current structures."""
        families = self.current("structures")
        if family not in families:
            have = ", ".join(families) or "none; run `eddycat ingest`"
            raise EddycatError(f"{self.path} has no family {family!r}. It has: {have}.")
        return families[family]

    @property
    def series_run(self) -> Run:
        for run in self.current("series").values():
            return run
        raise EddycatError(f"{self.path} has no snapshots yet. Add some with `eddycat ingest`.")

    @property
    def series(self) -> Series:
        """The grid, scales, statistics and snapshots."""
        run = self.series_run
        state = run.id, 0 if self._pinned else self.store.next_number(SNAPSHOTS, run.id)
        if self._loaded is None or self._loaded[0] != state:
            self._loaded = state, load_series(self.store, run)
        return self._loaded[1]


def open(catalog: str | os.PathLike[str]) -> Catalog:
    """Open an existing catalog."""
    return catalog if isinstance(catalog, Catalog) else Catalog(catalog)


def sql(catalog: str | os.PathLike[str], query: str, parameters: Any = None) -> "pl.DataFrame":
    """Run one query on a catalog."""
    return open(catalog).sql(query, parameters)
