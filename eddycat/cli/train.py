from typing import Annotated

from typer import Option

import eddycat
from eddycat.cli.options import CatalogPath, Device, Seed
from eddycat.cli.sql import sql


def train(
    catalog: CatalogPath,
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="For the model.  [default: the architecture]"),
    ] = None,
    architecture: Annotated[
        str, Option(metavar="residual|paper", help="Which U-net.")
    ] = "residual",
    minutes: Annotated[float, Option(metavar="M", help="How long to train.")] = 5.0,
    lag: Annotated[int, Option(metavar="N", help="How many snapshots ahead to predict.")] = 1,
    test_share: Annotated[
        float, Option(metavar="S", help="The share of the series, at its end, to test on.")
    ] = 0.33,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Train a U-net to predict the next snapshot.

    Run it again with the same options to continue after an interrupt.
    """
    eddycat.train(**locals())
    sql(
        catalog,
        """SELECT model, component, printf('%.2f%%', 100 * error) AS error,
                  printf('%.1f%%', 100 * relative_l2) AS relative_l2
           FROM prediction_errors""",
    )
