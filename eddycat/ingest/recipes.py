"""Families that are a function of the flow: streaks, vortices, and a user's own."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np
import xxhash

from eddycat.catalog.catalog import Catalog
from eddycat.catalog.runs import digest
from eddycat.catalog.workers import each
from eddycat.errors import EddycatError, require_choice
from eddycat.files import creating
from eddycat.flow.gradients import gradient
from eddycat.flow.grid import Axis, Field, Floats, Grid
from eddycat.flow.readers.description import listed
from eddycat.flow.series import Series
from eddycat.ingest import vortices
from eddycat.ingest.families import Classes, Family, with_margins

BUILT_IN = ("q", "streak", "vortex")
_VORTICES = {
    "discriminant": vortices.discriminant,
    "q": vortices.q_criterion,
    "lambda2": vortices.lambda2,
}
_GRADIENT_POINTS = 25_000


@dataclass(frozen=True)
class Flow:
    """One snapshot, in the catalog's units. Arrays are (component, y, z, x), and NaN if invalid."""

    fluctuations: Field
    mean: Floats
    grid: Grid

    @cached_property
    def velocity(self) -> Field:
        return self.fluctuations + self.mean.astype(np.float32)

    @cached_property
    def gradient(self) -> Field:
        """(i, j, y, z, x): ∂uᵢ/∂xⱼ of the whole velocity, with j over x, y and z."""
        return gradient(self.velocity, self.grid)


Function = Callable[[Flow], Any]
"""Returns a (y, z, x) field, or that and each point's class: booleans, or 0 to 254."""


@dataclass(frozen=True)
class Recipe:
    function: Function
    definition: str
    """Differs whenever the field may."""
    scale: float | None = None
    """What H multiplies. By default, the field's rms over time and the homogeneous axes."""
    usual_hole: float = 1.0
    margin: int | None = None
    """The rows of y that it needs on either side of a point; None for all."""

    def evaluate(self, name: str, flow: Flow) -> tuple[Field, Classes]:
        result = self.function(flow)
        is_pair = isinstance(result, tuple) and len(result) == 2
        field, classes = (
            (np.asarray(result[0]), np.asarray(result[1]))
            if is_pair
            else (np.asarray(result), np.zeros((), int))
        )
        whole = classes.dtype.kind in "biu" and 0 <= classes.min() <= classes.max() < 255
        if field.shape != flow.grid.shape or classes.shape not in ((), field.shape) or not whole:
            raise EddycatError(
                f"The function for `{name}` must return an array of shape {flow.grid.shape}, not "
                f"{field.shape}, and may add classes of that shape: booleans, or 0 to 254."
            )
        return field.astype(np.float32), np.add(
            classes, np.ones(field.shape, np.uint8), dtype=np.uint8, casting="unsafe"
        )


def streak(flow: Flow) -> tuple[Field, Any]:
    """√(u² + w²), or in a plane |u|, split by the sign of u."""
    u = flow.fluctuations[0]
    return np.abs(u) if flow.grid.is_plane else np.sqrt(u * u + flow.fluctuations[2] ** 2), u > 0


def _vortex(criterion: Callable[[Field], Field], flow: Flow) -> Field:
    """A few rows at a time, so that their gradient stays in the cache."""
    ny, nz, nx = flow.grid.shape
    height = max(1, _GRADIENT_POINTS // (nz * nx))
    pieces = (slice(first, first + height) for first in range(0, ny, height))
    return np.concatenate([criterion(gradient(flow.velocity, flow.grid, rows)) for rows in pieces])


def parse_families(families: Any) -> dict[str, Function | None]:
    """From names, functions, or a mapping of names to functions. A built-in one has None."""
    if isinstance(families, Mapping):
        named = dict(families)
    else:
        items = [] if families is None else listed(families)
        named = {getattr(f, "__name__", str(f).lower()): f if callable(f) else None for f in items}
    for name, function in named.items():
        if function is None:
            require_choice("families", name, BUILT_IN)
        elif name in (*BUILT_IN, "shap") or not re.fullmatch(r"[a-z]\w{0,31}", name, re.ASCII):
            raise EddycatError(
                f"{name!r} cannot name a family of your own. Pass {{'name': function}}, with up to "
                "32 letters, digits and `_`, beginning in lower case."
            )
    return named


def recipe_for(name: str, function: Function | None, series: Series, vortex: str | None) -> Recipe:
    grid = series.grid
    if function is not None:
        # Code has no fingerprint that could be trusted, but what it returns has.
        arrays = Recipe(function, "").evaluate(name, _flow(series, series.fluctuations(0)))
        return Recipe(function, xxhash.xxh3_64_hexdigest(arrays[0].tobytes() + arrays[1].tobytes()))
    if name == "streak":
        rms = float(series.statistics.volume_rms(grid)[0])
        return Recipe(streak, "streak", 1.0 if grid.wall_units else rms, margin=0)
    choices = {"swirl": vortices.swirling_strength} if grid.is_plane else _VORTICES
    vortex = vortex or next(iter(choices))
    require_choice("vortex", vortex, choices)
    # A sixth power of the gradient has an rms far above its usual values.
    usual_hole = 0.1 if vortex == "discriminant" else 1.0
    return Recipe(partial(_vortex, choices[vortex]), vortex, usual_hole=usual_hole, margin=2)


def family_of(catalog: Catalog, name: str, recipe: Recipe) -> Family:
    series = catalog.series

    def criterion(_snapshot: int, rows: slice, velocity: list[Field]) -> tuple[Field, Classes]:
        return recipe.evaluate(name, _flow(series, np.array(velocity), rows))

    scale = (
        _rms(catalog, name, recipe) if recipe.scale is None else np.full((1, 1, 1), recipe.scale)
    )
    return Family(
        name, criterion, scale, series.grid, margin=recipe.margin, usual_hole=recipe.usual_hole
    )


def _flow(series: Series, fluctuations: Field, rows: slice = slice(None)) -> Flow:
    grid = series.grid
    if len(fluctuations[0]) < len(grid.y):
        grid = replace(grid, y=Axis(grid.y.points[rows]))
    return Flow(fluctuations, series.mean_flow[:, rows], grid)


def _rms(catalog: Catalog, name: str, recipe: Recipe) -> Floats:
    """About zero. It is taken once, so that snapshots that are added later share the threshold."""
    series, axes = catalog.series, catalog.series.grid.homogeneous
    folder = catalog.path / "moments" / catalog.series_run.id
    path = folder / f"{digest([name, recipe.definition])}.npy"

    def sums(snapshot: int) -> Floats:
        """Of the squares, and of the points where the field is known."""
        found = np.zeros((2, *series.statistics.uv.shape))
        for rows, given, slab in with_margins(series.slabs(snapshot), series.grid, recipe.margin):
            field, _ = recipe.evaluate(name, _flow(series, np.array(slab), given))
            field = field[rows.start - given.start : rows.stop - given.start]
            known = np.isfinite(field)
            found[0, rows] = np.square(field, dtype=np.float64).sum(
                axes, keepdims=True, where=known
            )
            found[1, rows] = known.sum(axes, keepdims=True)
        return found

    if not path.exists():
        squares, samples = reduce(np.add, each(sums, range(len(series)), title="Scaling"))
        with suppress(FileExistsError), creating(path) as draft, draft.open("wb") as file:
            np.save(file, np.sqrt(squares / np.maximum(samples, 1)))
    return np.load(path, allow_pickle=False)
