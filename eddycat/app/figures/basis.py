"""What a figure rests on: the runs that it shows, or the job that has yet to run."""

import shlex
from typing import TYPE_CHECKING

from eddycat import progress
from eddycat.catalog.catalog import Catalog
from eddycat.errors import EddycatError

if TYPE_CHECKING:
    import polars as pl


class NotRun(EddycatError):
    """There is nothing to show until a job has run."""

    def __init__(self, what: str, command: str) -> None:
        super().__init__(f"There are no {what} yet. Run `eddycat {command} CAT`.")
        self.what, self._command = what, command

    def command_for(self, catalog: Catalog) -> str:
        return f"eddycat {self._command} {shlex.quote(str(catalog.path))}"


def shap_basis(catalog: Catalog) -> str:
    """What the SHAP values of Q events rest on, as a sentence; or nothing."""
    if (run := catalog.current("explain").get("q")) is None:
        return ""
    explained = catalog.sql("SELECT count(*) FROM explanations WHERE family = 'q'").item()
    return "SHAP is of the model {model} under the loss {loss}, in {}.".format(
        progress.count(explained, "snapshot"), **run.settings
    )


def same_explain(catalog: Catalog) -> str:
    """The command of the current explain run. With other options it would take that run's place."""
    settings = getattr(catalog.current("explain").get("q"), "settings", {})
    names = [
        name for name in ("model", "method", "loss", "tolerance", "seed", "lag") if name in settings
    ]
    return shlex.join(["explain", *(f"--{name}={settings[name]}" for name in names)])


def require_rows(catalog: Catalog, query: str, what: str, command: str) -> "pl.DataFrame":
    rows = catalog.sql(query)
    if rows.is_empty():
        raise NotRun(what, command)
    return rows
