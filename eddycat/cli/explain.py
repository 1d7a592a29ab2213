from typing import Annotated

from typer import Option

from eddycat.cli.options import CatalogPath, Device, Scheduler, Seed, Workers


def explain(
    catalog: CatalogPath,
    model: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="A trained model, persistence or advection.  [default: the last trained]",
        ),
    ] = None,
    method: Annotated[
        str, Option(metavar="M", help="fast, permutation, kernel or pointwise.")
    ] = "fast",
    loss: Annotated[
        str, Option(metavar="energy|points", help="The value of a coalition.")
    ] = "energy",
    snapshots: Annotated[
        str | None,
        Option(
            metavar="N|START:STOP",
            help="A number or a Python slice.  [default: the test snapshots]",
        ),
    ] = None,
    family: Annotated[str, Option(metavar="F", help="Whose structures are the players.")] = "q",
    tolerance: Annotated[
        float, Option(metavar="T", help="The relative error to sample down to.")
    ] = 0.02,
    seed: Seed = 0,
    lag: Annotated[
        int | None, Option(metavar="N", help="For a baseline: snapshots ahead.  [default: 1]")
    ] = None,
    shifted: Annotated[
        bool, Option("--shifted", help="Control: the same shapes, shifted at random.")
    ] = False,
    deletion: Annotated[
        bool, Option("--deletion", help="Control: the loss as structures are removed.")
    ] = False,
    hole: Annotated[
        str | None, Option(metavar="H|auto", help="For pointwise: the threshold.  [default: auto]")
    ] = None,
    keep_fields: Annotated[
        bool, Option("--keep-fields", help="For pointwise: keep every point's values.")
    ] = False,
    device: Device = "auto",
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Give each structure its SHAP value for a model's prediction.

    Run it again with the same options to continue after an interrupt.
    """
    options = dict(locals())
    from eddycat.explain import job

    job.explain(**options)
