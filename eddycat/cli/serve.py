from contextlib import suppress
from typing import Annotated

from typer import Option

from eddycat.cli.options import CatalogPath


def app(
    catalog: CatalogPath, port: Annotated[int, Option(metavar="P", help="On 127.0.0.1.")] = 8501
) -> None:
    """Explore a catalog in the browser. Only this machine can connect."""
    from eddycat.app import launch

    with suppress(KeyboardInterrupt):  # it is how the app is meant to end
        launch.app(catalog, port=port)
