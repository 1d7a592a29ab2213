"""The cases of a catalog, by name."""

from collections.abc import Iterable
from functools import cached_property

from eddycat.catalog.catalog import Catalog
from eddycat.catalog.closure_schema import CASE_CELLS, CASE_PROFILES
from eddycat.catalog.runs import Run
from eddycat.closure.measured import Measured
from eddycat.closure.reading.fields import to_cells
from eddycat.closure.stresses.cells import Cells
from eddycat.errors import EddycatError

Names = str | Iterable[str] | None


class Case:
    def __init__(self, catalog: Catalog, run: Run) -> None:
        self.name, self.run, self._store = run.name, run, catalog.store

    @cached_property
    def measured(self) -> Measured:
        rows = self._store.read_whole(CASE_PROFILES, self.run.id)
        return Measured(self.run.settings["re_tau"], rows["y_plus"], rows["u_plus"])

    @cached_property
    def cells(self) -> Cells:
        return to_cells(self._store.read_whole(CASE_CELLS, self.run.id))


def listed(names: Names) -> list[str]:
    """From one name, several, or several with commas between them."""
    given = [names] if isinstance(names, str) else list(names or ())
    return list(dict.fromkeys(name.strip() for each in given for name in each.split(",")))


def named(catalog: Catalog, kind: str, names: Names) -> list[Case]:
    """`kind` is `case` for channels, and `field` for solutions on meshes."""
    runs = catalog.finished(kind)
    if unknown := [name for name in listed(names) if name not in runs]:
        raise EddycatError(f"{catalog.path} has no case {unknown[0]!r}. {_choice(kind, runs)}")
    return [Case(catalog, runs[name]) for name in sorted(listed(names))]


def training(catalog: Catalog, kind: str, names: Names, tests: list[Case]) -> list[Case]:
    """Those named, or else all with a reference but the `tests`. A whole case is in or out."""
    runs = catalog.finished(kind)
    # The same values under another name are the same case.
    tested = {case.run.settings["digest"] for case in tests}
    held_out = {name for name, run in runs.items() if run.settings["digest"] in tested}
    if both := held_out.intersection(listed(names)):
        raise EddycatError(
            f"`{min(both)}` cannot be both trained and tested on. Leave it out once."
        )
    usable = [name for name, run in runs.items() if run.settings["has_reference"]]
    cases = named(catalog, kind, listed(names) or [name for name in usable if name not in held_out])
    if bare := [case.name for case in cases if case.name not in usable]:
        raise EddycatError(f"`{bare[0]}` has no reference stresses, so it cannot be trained on.")
    if not cases:
        raise EddycatError(f"{catalog.path} has no case left to fit to. {_choice(kind, runs)}")
    return cases


def _choice(kind: str, runs: dict[str, Run]) -> str:
    what = "channel profiles" if kind == "case" else "RANS fields"
    return f"Its {what} are: {', '.join(sorted(runs)) or 'none'}. `eddycat closure add` adds more."
