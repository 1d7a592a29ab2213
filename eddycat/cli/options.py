"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

CatalogPath = Annotated[Path, Argument(metavar="CAT", help="The catalog's folder.")]
Sources = Annotated[list[str], Argument(metavar="SOURCE", help="Files, folders or globs.")]
Device = Annotated[str, Option(metavar="D", help="auto, cpu, cuda or cuda:N.")]
Workers = Annotated[
    int | None, Option(metavar="N", help="Processes on this machine.  [default: 1]")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler, whose workers do the work.")
]
Seed = Annotated[int, Option(metavar="S", help="Seeds the random numbers.")]
