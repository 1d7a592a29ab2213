import eddycat
from eddycat.cli.options import CatalogPath


def info(catalog: CatalogPath) -> None:
    """Show what a catalog holds."""
    print(eddycat.info(catalog))
