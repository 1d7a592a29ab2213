"""`eddycat closure ...`. After a job, each command shows the view that it fills."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from eddycat import closure
from eddycat.cli.closure_tables import Results
from eddycat.cli.options import CatalogPath, Seed
from eddycat.cli.sql import sql
from eddycat.errors import require_choice

app = Typer(
    help="Bound, calibrate and correct RANS models against data.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


def _names(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, show_default=False)


Models = Annotated[str, Option(metavar="sa|k-omega|sst", help="One, or several with commas.")]
Cases = Annotated[list[str] | None, _names("CASE,...", "[default: all that are not tested on]")]
Tests = Annotated[list[str] | None, _names("CASE,...", "The cases to hold out, and to predict.")]
OneOrMoreTests = Annotated[list[str], _names("CASE,...", "The cases to hold out, and to predict.")]
ReTau = Annotated[float | None, Option(metavar="R", help="For a channel with no data.")]
Noise = Annotated[float, Option(metavar="E", help="Of a measured U+, relative to it.")]


@app.command()
def add(
    sources: Annotated[
        list[str], Argument(metavar="FILES", help="Tables, OpenFOAM cases, catalogs or folders.")
    ],
    into: Annotated[Path, Option(metavar="CAT", help="The catalog, new or existing.")],
    name: Annotated[str | None, Option("--name", metavar="NAME", help="For one case.")] = None,
    re_tau: Annotated[float | None, Option(metavar="R", help="If a profile has no y/h.")] = None,
) -> None:
    """Store profiles of channels, or RANS fields with their DNS, as named cases."""
    closure.add(**locals())
    sql(into, "SELECT * EXCLUDE (source) REPLACE (round(re_tau, 2) AS re_tau) FROM cases")


@app.command()
def solve(
    re_tau: Annotated[float, Option(metavar="R", help="Friction Reynolds number.")],
    model: Annotated[str, Option(metavar="sa|k-omega|sst", help="The model.")] = "sst",
    coefficients: Annotated[
        list[str] | None, _names("NAME=VALUE,...", "In place of the published ones.")
    ] = None,
    points: Annotated[int, Option(metavar="N", help="From the wall to the centre.")] = 200,
    learned: Annotated[Path | None, Option(metavar="CAT", help="Use its latest learned β.")] = None,
    into: Annotated[Path | None, Option(metavar="CAT", help="Also store the profile.")] = None,
    format: Annotated[str, Option(metavar="F", help="table; or json or csv, in full.")] = "table",
) -> None:
    """Solve fully developed channel flow."""
    options = dict(locals())
    require_choice("format", options.pop("format"), ("table", "json", "csv"))
    solution = closure.solve(**options)
    profiles = {n: values.tolist() for n, values in solution.profiles.items() if values is not None}
    summary = {"model": solution.problem.model.name, "re_tau": re_tau, "points": points}
    summary |= {name: getattr(solution, name) for name in ("bulk_plus", "centre_plus")}
    summary["skin_friction"] = 2 / solution.bulk_plus**2
    if format == "json":
        print(json.dumps(summary | {"coefficients": solution.coefficients} | profiles))
    elif format == "csv":
        for row in (profiles, *zip(*profiles.values(), strict=True)):
            print(*row, sep=",")
    else:
        for name, value in summary.items():
            print(f"{name:<15}{value:{'.5g' * isinstance(value, float)}}")


@app.command()
def bound(
    catalog: CatalogPath,
    model: Models = "sst",
    method: Annotated[
        str, Option(metavar="M", help="eigenspace, random-matrix or coefficients.")
    ] = "eigenspace",
    case: Annotated[
        list[str] | None, _names("CASE,...", "[default: all, without --re-tau]")
    ] = None,
    re_tau: ReTau = None,
    strength: Annotated[
        float | None, Option(metavar="S", help="For eigenspace: up to 1.  [default: 0.1]")
    ] = None,
    dispersion: Annotated[
        float | None, Option(metavar="D", help="For random-matrix.  [default: 0.2]")
    ] = None,
    ranges: Annotated[
        list[str] | None, _names("NAME=LOW:HIGH,...", "For coefficients.  [default: ±10%]")
    ] = None,
    samples: Annotated[
        int | None, Option(metavar="N", help="For the last two methods.  [default: 200]")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Bound a channel's velocity, with no use of data."""
    Results.of(closure.bound, locals()).show_bounds()


@app.command()
def calibrate(
    catalog: CatalogPath,
    model: Models = "sst",
    case: Cases = None,
    method: Annotated[str, Option(metavar="M", help="least-squares, map or mcmc.")] = "mcmc",
    coefficients: Annotated[
        list[str] | None, _names("NAME,...", "[default: those that matter in a channel]")
    ] = None,
    noise: Noise = 0.005,
    test: Tests = None,
    re_tau: ReTau = None,
    seed: Seed = 0,
) -> None:
    """Infer a model's coefficients from each case, and predict with them."""
    results = Results.of(closure.calibrate, locals())
    results.show_coefficients()
    results.show_errors()


@app.command()
def invert(
    catalog: CatalogPath,
    model: Models = "sst",
    case: Cases = None,
    method: Annotated[str, Option(metavar="adjoint|ensemble", help="How to invert.")] = "adjoint",
    points: Annotated[int, Option(metavar="N", help="The most rows of a case to use.")] = 60,
    noise: Noise = 0.001,
    learn: Annotated[
        bool, Option("--learn", help="Then learn β from the flow. --test and --re-tau imply it.")
    ] = False,
    test: Tests = None,
    re_tau: ReTau = None,
    seed: Seed = 0,
) -> None:
    """Find the multiplier β(y) on production that fits each case."""
    Results.of(closure.invert, locals()).show_errors()


@app.command()
def learn(
    catalog: CatalogPath,
    method: Annotated[
        str, Option(metavar="forest|gp|tbnn|symbolic", help="One, or several with commas.")
    ] = "forest",
    test: Tests = None,
    train: Cases = None,
    seed: Seed = 0,
) -> None:
    """Learn Reynolds stresses from RANS fields and their DNS."""
    results = Results.of(closure.learn, locals())
    if "symbolic" in method:
        print(closure.formula(catalog))
    if test:
        results.show_scores("closure_scores", "rmse_baseline|rmse|k_error|outside_share")


@app.command()
def apply(
    catalog: CatalogPath,
    case: Annotated[str, Option("--case", metavar="CASE", help="It needs no DNS.")],
    method: Annotated[str, Option(metavar="M", help="Whose latest model to use.")] = "forest",
    openfoam: Annotated[Path | None, Option(metavar="FILE", help="A new field to write.")] = None,
) -> None:
    """Give a case the stresses of a stored model."""
    results = Results.of(closure.apply, locals())
    results.show_scores("closure_scores", "rmse_baseline|rmse|outside_share")


@app.command()
def mark(catalog: CatalogPath, test: OneOrMoreTests, train: Cases = None, seed: Seed = 0) -> None:
    """Mark where the RANS model is likely to fail."""
    Results.of(closure.mark, locals()).show_scores("marker_scores", ".*accuracy.*|marked_share")


@app.command()
def duct(
    catalog: CatalogPath,
    test: OneOrMoreTests,
    method: Annotated[str, Option(metavar="M", help="sst, forest, gp, tbnn or symbolic.")] = "gp",
    train: Annotated[list[str] | None, _names("CASE,...", "[default: the other ducts]")] = None,
    seed: Seed = 0,
) -> None:
    """Solve a duct's mean flow with learned stresses."""
    results = Results.of(closure.duct, locals())
    results.show_scores("duct_scores", "error.*|from_baseline|strength|correlation")
