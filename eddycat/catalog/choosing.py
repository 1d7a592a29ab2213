"""`use`: listing a catalog's runs, and making an earlier one current again."""

from collections.abc import Iterable, Iterator

from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.kinds import command_for
from eddycat.catalog.runs import Run
from eddycat.errors import EddycatError
from eddycat.files import PathLike

_LONGEST_SETTING = 24
_HASHES = (
    "statistics",
    "frames",
    "run_b",
    "fields",
    "carrying",
    "snapshots",
    "model_digest",
    "digest",
)


def use(catalog: PathLike, run: str | None = None) -> str:
    """Make a finished run current, with those that it builds on. Returns a list of all runs.

    `run` is an id, or its first letters. With none, nothing is changed.
    """
    cat = open(catalog)
    if run is not None:
        chosen = find_run(cat, run)
        if not cat.runs.is_finished(chosen):
            raise EddycatError(
                f"The run {chosen.id} is not finished. Run `eddycat {command_for(chosen)}` again."
            )
        current = {each.id for each in cat.runs.current()}
        # The deepest first, so that the views switch once, with the last entry.
        for each in with_needs(cat, [chosen])[::-1]:
            if each.id not in current or each == chosen:
                cat.runs.append(each, "chosen")
        _choose_overlaps(cat)
    return "\n".join(listing(cat, cat.runs.all())) or f"{cat.path} has no runs yet."


def find_run(catalog: Catalog, start: str) -> Run:
    found = [run for run in catalog.runs.all() if start and run.id.startswith(start.lower())]
    if len(found) != 1:
        raise EddycatError(
            f"{'Several runs' if found else 'No runs'} of {catalog.path} have an id that begins "
            f"with {start!r}. `eddycat use` with no run lists them."
        )
    return found[0]


def with_needs(catalog: Catalog, runs: Iterable[Run]) -> list[Run]:
    """Some runs and all that they cannot do without, in the order in which they started."""
    wanted = {run.id for run in runs}
    everything = catalog.runs.all()
    while more := {need for run in everything if run.id in wanted for need in run.needs} - wanted:
        wanted |= more
    return [run for run in everything if run.id in wanted]


def listing(catalog: Catalog, runs: list[Run]) -> Iterator[str]:
    """A line for each run, under the one that it builds on. A star marks those that are current."""
    current, among = {run.id for run in catalog.runs.current()}, {run.id for run in runs}

    def lines(run: Run, depth: int) -> Iterator[str]:
        title = f"{'  ' * depth}{run.kind} {run.name}"
        state = "" if catalog.runs.is_finished(run) else "(unfinished) "
        star = "*" if run.id in current else " "
        yield f"{star} {run.id}  {title:<28} {state}{_brief(run)}".rstrip()
        for child in runs:
            if child.parent == run.id:
                yield from lines(child, depth + 1)

    for run in runs:
        if run.parent not in among:
            yield from lines(run, 0)


def _brief(run: Run) -> str:
    settings = run.settings.get("options", run.settings)
    settings = run.settings["scales"] if run.kind == "series" else settings
    shown = {
        name: f"{value:.4g}" if isinstance(value, float) else str(value)
        for name, value in settings.items()
        if isinstance(value, str | int | float) and name not in _HASHES
    }
    return ", ".join(f"{name} {text[:_LONGEST_SETTING]}" for name, text in shown.items())


def _choose_overlaps(catalog: Catalog) -> None:
    """The overlap of two families follows both of them."""
    current = {run.id for run in catalog.runs.current()}
    for run in catalog.runs.finished("overlap"):
        if run.id not in current and run.needs <= current:
            catalog.runs.append(run, "chosen")
