from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def ingest(
    sources: Annotated[list[str], Argument(metavar="SOURCE", help="Files, folders or globs.")],
    into: Annotated[Path, Option(metavar="CAT", help="The catalog, new or existing.")],
    re_tau: Annotated[float | None, Option(metavar="R", help="Friction Reynolds number.")] = None,
    u_tau: Annotated[
        float | None, Option(metavar="U", help="Friction velocity, in the data's units.")
    ] = None,
    nu: Annotated[
        float | None, Option("--nu", metavar="NU", help="Viscosity, in the data's units.")
    ] = None,
    box: Annotated[
        tuple[float, float] | None, Option(metavar="LX LZ", help="The periods, in half-heights.")
    ] = None,
    dt_plus: Annotated[
        float | None, Option(metavar="T", help="Viscous times between snapshots.")
    ] = None,
    dt: Annotated[float | None, Option(metavar="T", help="The same, in the data's units.")] = None,
    hole: Annotated[
        str | None, Option(metavar="H|auto", help="The threshold.  [default: 1.75; auto in 2-D]")
    ] = None,
    small_below: Annotated[
        float | None,
        Option(
            metavar="V",
            help="Volume, in wall units, under which a structure is small.  [default: 30^3]",
        ),
    ] = None,
    percolation: Annotated[
        bool, Option("--percolation", help="Store a sweep of H, whatever H is used.")
    ] = False,
    rebuild: Annotated[
        bool, Option("--rebuild", help="Take new statistics and segment everything again.")
    ] = False,
    keep_statistics: Annotated[
        bool, Option("--keep-statistics", help="Keep the statistics, however the new files differ.")
    ] = False,
) -> None:
    """Find the Q events in snapshots, and store them in a catalog.

    Run it again to continue after an interrupt, or to add snapshots.
    """
    options = dict(locals())
    from eddycat.ingest import job

    job.ingest(**options)
