from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import eddycat
from eddycat.cli.options import Device


def demo(
    directory: Annotated[Path, Argument(metavar="DIR", help="Becomes the catalog.")] = Path(
        "eddycat-demo"
    ),
    snapshots: Annotated[int, Option(metavar="N", help="How many to simulate.")] = 120,
    minutes: Annotated[float, Option(metavar="M", help="How long to train.")] = 0.5,
    device: Device = "auto",
) -> None:
    """Run the whole job on a small simulated channel."""
    eddycat.demo(**locals())
