from pathlib import Path
from typing import Annotated

from typer import Option

import eddycat
from eddycat.cli.options import CatalogPath


def export(
    catalog: CatalogPath,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the files.")],
    snapshots: Annotated[str, Option(metavar="N|START:STOP", help="A number or a Python slice.")],
    velocity: Annotated[bool, Option(help="Add the fluctuations, from the original files.")] = True,
) -> None:
    """Write snapshots' structures and SHAP values for ParaView."""
    eddycat.export(**locals())
