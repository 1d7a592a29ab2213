from typing import Annotated

from typer import Argument, Option

import eddycat
from eddycat.cli.options import CatalogPath


def prune(
    catalog: CatalogPath,
    runs: Annotated[
        list[str] | None,
        Argument(metavar="[RUN]...", help="[default: the finished runs that are not current]"),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would go.")] = False,
) -> None:
    """Delete runs, with all that builds on them."""
    print(eddycat.prune(**locals()))
