"""A predicted profile of a channel, as rows of `closure_profiles` and `closure_errors`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from eddycat.catalog.catalog import Catalog
from eddycat.catalog.closure_schema import PROFILES
from eddycat.catalog.store import Rows
from eddycat.closure.jobs.cases import Case, Names, listed, named
from eddycat.closure.jobs.results import Target, run_of, store
from eddycat.closure.rans.channel import Channel, Solution, require_re_tau
from eddycat.closure.rans.models import MODELS, Model
from eddycat.closure.rans.newton import NoSolutionError
from eddycat.errors import EddycatError, require_choice
from eddycat.flow.grid import Floats

COMPARED_ROWS = 60


def models_named(names: Names) -> list[Model]:
    wanted = sorted({name.lower() for name in listed(names)})
    for name in wanted or [""]:
        require_choice("model", name, MODELS)
    return [MODELS[name] for name in wanted]


def targets(catalog: Catalog, cases: Names, re_tau: float | None) -> list[Case | float]:
    return [*named(catalog, "case", cases), *([] if re_tau is None else [require_re_tau(re_tau)])]


def re_tau_of(target: Target) -> float:
    return target.measured.re_tau if isinstance(target, Case) else float(target or 0)


@contextmanager
def converging(what: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except NoSolutionError:
        raise EddycatError(f"{what} has no converged solution. {remedy}") from None


def standard(catalog: Catalog, model: Model, target: Case | float) -> Solution:
    """The model as published, which is stored for every other result to be seen beside."""
    solution = Channel(model, re_tau_of(target)).solve()
    store(
        catalog,
        run_of("solution", model.name, "standard", target),
        lambda: rows_of(solution, target),
    )
    return solution


def rows_of(
    solution: Solution,
    target: Target,
    *,
    interval: tuple[Floats, Floats] | Floats | None = None,
    failures: int = 0,
    **instead: Any,
) -> list[Rows]:
    """Some of the solution's profiles may be given `instead`."""
    grid = solution.problem.line
    profile = dict.fromkeys(column.name for column in PROFILES.columns[1:])
    profile |= solution.profiles | instead
    if interval is not None:
        profile["u_low"], profile["u_high"] = interval
    u: Any = profile["u_plus"]
    summary: dict[str, Any] = dict.fromkeys(["error", "width", "coverage"])
    summary |= {"bulk_plus": grid.bulk(u), "centre_plus": grid.at(u, [grid.re_tau])[0]}
    if isinstance(target, Case):
        _, y, measured = target.measured.thinned(COMPARED_ROWS)
        summary["error"] = np.sqrt(np.mean((grid.at(u, y) - measured) ** 2))
        if interval is not None:
            low, high = (grid.at(end, y) for end in interval)
            summary["width"] = np.mean(high - low)
            summary["coverage"] = np.mean((low <= measured) & (measured <= high))
    return [profile, summary | {"failures": failures}]
