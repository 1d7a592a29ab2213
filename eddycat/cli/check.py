from typing import Annotated

from typer import Exit, Option

import eddycat
from eddycat.cli.options import CatalogPath, Scheduler, Workers


def check(
    catalog: CatalogPath,
    inputs: Annotated[bool, Option(help="Also read every snapshot from its file.")] = True,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Verify a catalog and its inputs, and name what is damaged."""
    findings = eddycat.check(**locals())
    print(findings)
    raise Exit(bool(findings.problems))
