import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import eddycat
from eddycat.cli.options import Device, Seed


def simulate(
    out: Annotated[Path, Argument(metavar="OUT", help="The folder for the snapshots.")],
    re_tau: Annotated[float, Option(metavar="R", help="Friction Reynolds number.")] = 125.0,
    grid: Annotated[tuple[int, int, int], Option(metavar="NX NY NZ", help="Points.")] = (
        64,
        65,
        48,
    ),
    box: Annotated[
        tuple[float, float],
        Option(metavar="LX LZ", help="In half-heights.  [default: 2 pi, pi]", show_default=False),
    ] = (2 * math.pi, math.pi),
    snapshots: Annotated[int, Option(metavar="N", help="How many to write.")] = 100,
    dt_plus: Annotated[float, Option(metavar="T", help="Viscous times between them.")] = 5.0,
    spin_up: Annotated[
        float, Option(metavar="T", help="Time before the first, in h/u_tau.")
    ] = 10.0,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Simulate a turbulent channel.

    Run it again to continue after an interrupt, or with more --snapshots to extend it.
    """
    eddycat.simulate(**locals())
