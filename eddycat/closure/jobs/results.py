"""Runs of `eddycat closure`: each is made whole, once, and named by what it is of and for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from eddycat.catalog.catalog import Catalog
from eddycat.catalog.kinds import KINDS
from eddycat.catalog.runs import Run
from eddycat.catalog.store import Rows
from eddycat.closure.jobs.cases import Case
from eddycat.errors import EddycatError
from eddycat.files import creating
from eddycat.flow.tensor_files import Arrays, load_arrays, save_arrays

Target = Case | float | None
"""A case, or the Re_τ of a channel with no data."""

_NOTED: ContextVar[list[str]] = ContextVar("noted")


def run_of(
    kind: str,
    model: str,
    method: str,
    target: Target = None,
    *,
    trained_on: Sequence[Case | str] = (),
    builds_on: Iterable[Run] = (),
    **options: Any,
) -> Run:
    """It takes the place of any run that differs only in its `options`."""
    cases = [each for each in (target, *trained_on) if isinstance(each, Case)]
    needs = {case.run.id for case in cases}.union(*({run.id, *run.needs} for run in builds_on))
    names = [each if isinstance(each, str) else each.name for each in trained_on]
    is_case = isinstance(target, Case)
    settings = {
        "model": model,
        "method": method,
        "case": target.name if isinstance(target, Case) else None,
        "re_tau": target.run.settings.get("re_tau") if isinstance(target, Case) else target,
        "trained_on": names,
        "needs": sorted(needs),
        "options": options,
    }
    name = f"{model} {method}" + f" from {','.join(names)}" * bool(names)
    if target is not None:
        name += f" for {settings['case']}" if is_case else f" at Re_tau {target}"
    return Run(kind, name, None, settings)


def store(catalog: Catalog, run: Run, make: Callable[[], Sequence[Rows]]) -> None:
    """Fill the tables of the run's kind, unless they are there. If `make` fails, nothing is."""
    tables = KINDS[run.kind].once
    lacking = not all(catalog.store.parts(table, run.id) for table in tables)
    made = zip(tables, make(), strict=True) if lacking else ()
    with catalog.runs.running(run):
        for table, rows in made:
            catalog.store.write(table, run.id, rows)
    _NOTED.get([]).append(run.id)


@contextmanager
def noting_runs() -> Iterator[list[str]]:
    """The ids of the runs that the jobs within make, or find made."""
    token = _NOTED.set([])
    try:
        yield _NOTED.get()
    finally:
        _NOTED.reset(token)


def latest_model(catalog: Catalog, kind: str, remedy: str, **settings: str) -> Run:
    """Of the current models with these settings, the one that was last learned or chosen."""
    learned = Catalog(catalog.path).finished(kind).values()  # not pinned: this job's own count too
    runs = [run for run in learned if run.settings.items() >= settings.items()]
    if not runs:
        raise EddycatError(
            f"{catalog.path} has no learned `{min(settings.values())}` model, or a case that it "
            f"was trained on has been replaced. Run `eddycat closure {remedy}`."
        )
    return catalog.runs.latest(runs)


def make_latest(catalog: Catalog, run: Run) -> None:
    """Asking for a model that is stored already counts as choosing it."""
    alike = {name: run.settings[name] for name in ("model", "method")}
    if latest_model(catalog, run.kind, "", **alike).id != run.id:
        catalog.runs.append(run, "chosen")


def weights_of(
    catalog: Catalog, run: Run, fit: Callable[[], Arrays] | None = None
) -> dict[str, Any]:
    """A run's model, which is fitted first if it is not there."""
    path = catalog.weights_path(run)
    if fit is not None and not path.exists():
        with suppress(FileExistsError):
            save_arrays(path, fit(), {}, publish=creating)
    return load_arrays(path, remedy="Run `eddycat check`, and then the command that made it.")[0]
