"""`closure solve`: one model in one channel."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eddycat.closure.rans.channel import POINTS, Channel, Solution, require_re_tau
from eddycat.closure.rans.models import MODELS, assignments
from eddycat.closure.rans.newton import NoSolutionError
from eddycat.errors import EddycatError, require_choice
from eddycat.files import PathLike
from eddycat.flow.grid import Floats

_POINTS = range(30, 20_001)


def solve(
    *,
    model: str = "sst",
    re_tau: float,
    coefficients: Mapping[str, float] | Iterable[str] | str | None = None,
    beta: Callable[[Floats], Floats] | ArrayLike | None = None,
    points: int = POINTS,
    learned: PathLike | None = None,
    into: PathLike | None = None,
) -> Solution:
    """Solve fully developed channel flow, in wall units.

    `coefficients` replace the published ones, as a mapping or as `name=value`. `beta` multiplies
    production, and is a function of y⁺ or a value for each point. `learned` is a catalog whose
    latest learned β to use instead. With `into`, the profile is also stored there.
    """
    require_choice("model", model.lower(), MODELS)
    if points not in _POINTS:
        raise EddycatError(f"--points must be from {_POINTS[0]} to {_POINTS[-1]:,}, not {points}.")
    changed = {name: value for name, (value,) in assignments(coefficients, 1).items()}
    is_changed = beta is not None or bool(changed)
    if learned is not None and is_changed:
        raise EddycatError("A --learned β goes only with the coefficients that it was learned for.")
    if not (beta is None or callable(beta) or np.shape(beta) in ((), (points,))):
        raise EddycatError(
            f"`beta` is a function of y+, a number, or one for each of {points} points."
        )
    chosen = MODELS[model.lower()]
    chosen.coefficients(changed)
    try:
        solution = Channel(chosen, require_re_tau(re_tau), points=points).solve()
        if is_changed:
            multiplier = beta(solution.y_plus) if callable(beta) else 1.0 if beta is None else beta
            solution = solution.moved_to(changed, np.asarray(multiplier, float))
        if learned is not None:
            from eddycat.closure.jobs.invert import latest_correction

            solution = latest_correction(learned, chosen).solve(solution)
    except NoSolutionError:
        raise EddycatError(
            f"`{chosen.name}` has no turbulent solution at Re_tau {re_tau:g} with these settings. "
            "Keep the coefficients and β nearer to the published ones."
        ) from None
    if into is not None:
        _store(
            solution,
            into,
            "learned" if learned else "changed" if is_changed or points != POINTS else "standard",
        )
    return solution


def _store(solution: Solution, into: PathLike, method: str) -> None:
    """The catalog is imported only here, so that a plain solve does not wait for it."""
    from eddycat.catalog import folder
    from eddycat.catalog.damage import for_a_job
    from eddycat.catalog.runs import digest
    from eddycat.closure.jobs.profiles import rows_of
    from eddycat.closure.jobs.results import run_of, store

    folder.create(root := Path(into).expanduser().resolve())
    problem = solution.problem
    options: dict[str, Any] = {**problem.coefficients, "points": problem.points}
    options["digest"] = digest(solution.profiles["beta"].tolist())
    run = run_of("solution", problem.model.name, method, problem.re_tau, **options)
    store(for_a_job(root), run, lambda: rows_of(solution, None))
