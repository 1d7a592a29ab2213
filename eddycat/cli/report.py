from pathlib import Path
from typing import Annotated

from typer import Option

import eddycat
from eddycat.cli.options import CatalogPath


def report(
    catalog: CatalogPath, out: Annotated[Path, Option(metavar="FILE", help="Ends in .html.")]
) -> None:
    """Write the paper's figures for a catalog to one HTML file."""
    eddycat.report(catalog, out)
