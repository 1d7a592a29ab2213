"""`check`: whether a catalog's files are as they were written, and its inputs as they were read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from eddycat import progress
from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.damage import (
    MIND_THE_RUNS,
    doubled,
    fault_in,
    is_whole,
    lost_entries,
    remember,
    stored_files,
)
from eddycat.catalog.database import fetch
from eddycat.catalog.kinds import KINDS, command_for
from eddycat.catalog.runs import Run
from eddycat.catalog.schema import TALLIES
from eddycat.catalog.workers import each, hired
from eddycat.errors import EddycatError
from eddycat.files import PathLike
from eddycat.flow.series import Series

_MOST_INPUTS_SHOWN = 10
_ALL_AGAIN = f"Run the jobs that made the catalog again. {MIND_THE_RUNS}"


@dataclass(frozen=True)
class Findings:
    files: int
    snapshots: int
    """How many were read from their inputs."""
    problems: list[str]
    """Each names a file or a run, what is wrong with it, and what to do."""
    unfinished: list[str]
    """Runs whose jobs were stopped, or are still at work. They are no damage."""

    def __repr__(self) -> str:
        read = f"{progress.count(self.files, 'file')} of the catalog"
        read += f" and {progress.count(self.snapshots, 'input snapshot')}" * bool(self.snapshots)
        found = progress.count(len(self.problems), "problem") if self.problems else "no damage"
        return "\n".join([*self.problems, *self.unfinished, f"Checked {read}: {found}."])


def check(
    catalog: PathLike,
    *,
    inputs: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Findings:
    """Read every stored file against its checksums, and every input against its fingerprint."""
    cat = open(catalog)
    files, snapshots = list(stored_files(cat.path)), 0
    unfinished: list[str] = []
    with hired(workers, scheduler):
        faults = each(partial(fault_in, thorough=True), files, title="Checking")
        damaged = {file: fault for file, fault in zip(files, faults, strict=True) if fault}
        damaged |= doubled(cat)
        remember(cat.path, list(damaged))
        problems = [
            f"{file} is damaged: {fault}. {_remedy(cat, file)}" for file, fault in damaged.items()
        ]
        try:
            problems += _unlogged(cat)
            cat = cat.pinned()
            unfinished = [
                f"The {run.kind} run `{run.name}`, {run.id}, is not finished."
                for run in cat.runs.all()
                if not cat.runs.is_finished(run)
            ]
            faulted = {file.parent.name for file in damaged}
            problems += _incomplete(cat, lambda run: run.id not in faulted)
            if inputs and cat.current("series") and is_whole(cat):
                snapshots = len(cat.series)
                problems += _changed_inputs(cat.series)
        except EddycatError as error:  # what is damaged may keep the rest from being read
            problems = problems or [str(error)]
    return Findings(len(files), snapshots, problems, unfinished)


def _remedy(catalog: Catalog, file: Path) -> str:
    try:
        run = next(run for run in catalog.runs.all() if run.id == file.parent.name)
    except (EddycatError, StopIteration):
        return _ALL_AGAIN
    return _run_again(run)


def _run_again(run: Run) -> str:
    return (
        f"Run `eddycat {command_for(run)}` again with the sources and options of the run {run.id}, "
        "which `eddycat use` lists."
    )


def _unlogged(catalog: Catalog) -> Iterator[str]:
    if lost := lost_entries(catalog):
        yield f"The log of runs lacks {progress.count(len(lost), 'part')}. {_ALL_AGAIN}"
    tallied = {folder.name for folder in catalog.path.glob(f"{TALLIES.name}/*")} - {"empty"}
    logged = {row["run"] for row in fetch(catalog.path, "SELECT DISTINCT run FROM stored_run_log")}
    for run in sorted(tallied - logged):
        yield f"The run {run} has rows, but the log of runs lacks it. {_ALL_AGAIN}"


def _incomplete(catalog: Catalog, wanted: Callable[[Run], bool]) -> Iterator[str]:
    """Finished runs that have lost files."""
    store, current = catalog.store, {run.id for run in catalog.runs.current()}
    for run in filter(wanted, catalog.runs.finished()):
        kind, lacks = KINDS[run.kind], []
        tally = max((int(part.stem) for part in store.parts(TALLIES, run.id)), default=0)
        held = {table.name: store.contents(table, run.id).keys() for table in kind.by_snapshot}
        expected = set().union(*held.values())
        if run.id in current and run.kind == "series" and not is_whole(catalog):
            lacks.append("some of its snapshots or moments")
        elif run.id in current and run.name == "q" and run.kind == "structures":
            expected |= set(range(len(catalog.series) if is_whole(catalog) else 0))
        for table in (*kind.by_snapshot, *kind.once):
            if absent := expected - held.get(table.name, expected):
                lacks.append(f"{progress.count(len(absent), 'snapshot')} of `{table.name}`")
            elif not store.parts(table, run.id):
                lacks.append(f"its `{table.name}`")
        if not lacks and tally > len(expected):
            lacks.append(f"{tally - len(expected):,} of the {tally:,} snapshots that it had")
        if kind.has_weights and not catalog.weights_path(run).exists():
            lacks.append("its weights")
        if lacks:
            yield f"The {run.kind} run `{run.name}` lacks {', '.join(lacks)}. {_run_again(run)}"


def _changed_inputs(series: Series) -> list[str]:
    def complaint(snapshot: int) -> str | None:
        try:
            series.verify(snapshot)
        except EddycatError as error:
            return str(error)
        return None

    found = list(filter(None, each(complaint, range(len(series)), title="Inputs")))
    if more := len(found[_MOST_INPUTS_SHOWN:]):
        found[_MOST_INPUTS_SHOWN:] = [f"So are {more:,} more inputs gone, changed or unreadable."]
    return found
