from pathlib import Path
from typing import Annotated, Any

from typer import Option

from eddycat.cli.describing import with_file_options
from eddycat.cli.options import Scheduler, Sources, Workers


@with_file_options
def ingest(
    sources: Sources,
    into: Annotated[Path, Option(metavar="CAT", help="The catalog, new or existing.")],
    families: Annotated[
        str | None, Option(metavar="q,streak,vortex", help="Those to find, besides Q events.")
    ] = None,
    vortex: Annotated[
        str | None, Option(metavar="discriminant|q|lambda2", help="The criterion, in a volume.")
    ] = None,
    hole: Annotated[
        str | None,
        Option(
            metavar="H|auto",
            help="The threshold, or each family's: vortex=0.02,streak=3.  "
            "[default: 1.75 for Q events in 3-D, else auto]",
        ),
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
    workers: Workers = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Find the Q events in snapshots, and store them in a catalog.

    Run it again to continue after an interrupt, or to add snapshots.
    """
    own = {name: value for name, value in locals().items() if name != "options"}
    from eddycat.ingest import job

    job.ingest(**own, **options)
