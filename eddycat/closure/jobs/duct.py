"""`closure duct`: a duct's mean flow, solved with SST or with stresses learned on other cases."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.damage import for_a_job
from eddycat.catalog.store import Rows
from eddycat.closure.jobs.cases import Case, Names, named, training
from eddycat.closure.jobs.profiles import converging
from eddycat.closure.jobs.results import run_of, store
from eddycat.closure.rans.duct import solve_sst
from eddycat.closure.rans.secondary import solve_with
from eddycat.closure.rans.section import Section, Side
from eddycat.closure.stresses.cells import Cells
from eddycat.closure.stresses.learner import METHODS, Learner
from eddycat.errors import EddycatError, require_choice, require_seed
from eddycat.files import PathLike
from eddycat.flow.grid import Floats

_MOST_CELLS = 40_000


def duct(
    catalog: PathLike, *, test: Names, method: str = "gp", train: Names = None, seed: int = 0
) -> Catalog:
    """Solve the `test` ducts, with stresses learned on `train` or else on the other ducts.

    The method `sst` learns nothing, and solves SST from cold.
    """
    require_choice("method", method, ("sst", *METHODS))
    cat = for_a_job(catalog)
    tests, cases = named(cat, "field", test), []
    for case in tests:
        if _section(case.cells) is None:
            raise EddycatError(
                f"`{case.name}` is not a quarter of a duct: one layer of up to {_MOST_CELLS:,} "
                "cells, with planes of symmetry at y = 0 and z = 0, and walls opposite them."
            )
    if method != "sst":
        cases = training(cat, "field", train, tests)
        cases = [case for case in cases if train or _section(case.cells)]
        if not cases or any(np.isnan(case.cells.velocity_dns).all() for case in cases):
            raise EddycatError("Give --train some other ducts, each with its reference velocity.")
    for case in tests:
        run = run_of("duct", "sst", method, case, trained_on=cases, seed=require_seed(seed))
        with converging(f"`{case.name}` under `{method}`", "Try another --method, or --train."):
            store(cat, run, partial(_rows, case.cells, method, cases, seed))
    return open(catalog)


def _section(cells: Cells) -> tuple[Section, NDArray[np.int64]] | None:
    """The mesh, and the (z, y) array of its cells' numbers, if it is a duct's."""
    sides, indices = [], []
    for along in cells.position.T[:0:-1]:
        ordered = np.sort(along)
        centres = ordered[np.diff(ordered, prepend=-np.inf) > 0.1 * cells.wall_distance.min()]
        indices.append(np.searchsorted(centres, along, "right") - 1)
        # Each centre is midway between its faces. From the wall inward, so that rounding adds up
        # where cells are wide.
        faces = [(along + cells.wall_distance)[along >= centres[-1]].max()]
        for centre in centres[::-1]:
            faces.append(2 * centre - faces[-1])
        if abs(faces[-1]) > 0.05 * centres[0]:
            return None
        sides.append(Side(np.array([0, *faces[-2::-1]])))
    section, (nz, ny) = Section(*sides), (len(side.widths) for side in sides)
    if nz * ny != len(cells) or min(nz, ny) < 4 or len(cells) > _MOST_CELLS:
        return None
    numbers = np.argsort(indices[0] * ny + indices[1]).reshape(nz, ny)
    fits = np.allclose(section.wall_distance, cells.wall_distance[numbers], rtol=0.05, atol=0)
    return (section, numbers) if fits else None


def _for_the_solver(cells: Cells) -> Cells:
    """With the stress that, beside the implicit eddy viscosity, gives the reference's flow.

    The reference stress holds the turbulence's response to the reference strain. The solver adds
    its own, -2 ν_t (S - baseline's S), so that is taken out. Left in, it would count twice, and the
    corner vortices would come out half as strong.
    """
    change = cells.gradient_dns - cells.gradient
    response = cells.nut[:, None, None] * (change + change.mT)
    return replace(cells, stress_dns=cells.stress_dns + response)


def _rows(cells: Cells, method: str, cases: list[Case], seed: int) -> list[Rows]:
    found = _section(cells)
    assert found is not None
    section, numbers = found
    nu, bulk = cells.nu[0], section.mean(cells.velocity[numbers, 0])
    velocity = np.zeros_like(cells.velocity)
    if method == "sst":
        velocity[numbers, 0] = solve_sst(section, nu, bulk).u
    else:
        paired = _for_the_solver(Cells.joined([case.cells for case in cases]))
        learned = Learner.fit(method, paired, seed).predict(cells).stress
        extra = learned + 2 * cells.nut[:, None, None] * cells.strain
        solved = solve_with(section, nu, bulk, cells.nut[numbers], extra[numbers])
        velocity[numbers] = np.stack(solved, axis=-1)

    known = np.isfinite(cells.velocity_dns).all(axis=1)

    def dot(a: Floats, b: Floats) -> float:
        return float(cells.volume[known] @ np.sum(a * b, axis=1)[known])

    def size(a: Floats) -> float:
        return dot(a, a) ** 0.5 or np.nan

    reference = cells.velocity_dns
    ours, theirs = velocity[:, 1:], reference[:, 1:]
    scores = {
        "error_baseline": size(cells.velocity - reference) / size(reference),
        "error": size(velocity - reference) / size(reference),
        "from_baseline": np.abs(velocity[:, 0] / cells.velocity[:, 0] - 1).max(),
        "strength": dot(ours, ours) ** 0.5 / size(theirs),
        "correlation": dot(ours, theirs) / (size(ours) * size(theirs)),
    }
    return [{"cell": np.arange(len(cells)), **dict(zip("uvw", velocity.T, strict=True))}, scores]
