from typing import Annotated

from typer import Option

from eddycat.cli.options import CatalogPath, Scheduler, Workers


def track(
    catalog: CatalogPath,
    family: Annotated[str, Option(metavar="F", help="Whose structures to follow.")] = "q",
    carry: Annotated[bool, Option(help="Carry structures with the flow before comparing.")] = True,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Follow structures from snapshot to snapshot, through splits and merges."""
    options = dict(locals())
    from eddycat.track import job

    job.track(**options)
