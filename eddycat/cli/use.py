from typing import Annotated

from typer import Argument

import eddycat
from eddycat.cli.options import CatalogPath


def use(
    catalog: CatalogPath,
    run: Annotated[
        str | None, Argument(metavar="[RUN]", help="Its id, or the first letters of that.")
    ] = None,
) -> None:
    """Make a run the current one. With no RUN, list them."""
    print(eddycat.use(catalog, run))
