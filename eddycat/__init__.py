"""A queryable catalog of coherent structures in turbulence, each with its SHAP value."""

from typing import TYPE_CHECKING

from eddycat._lazy import export
from eddycat._version import __version__
from eddycat.errors import EddycatError

if TYPE_CHECKING:
    from eddycat._demo import demo
    from eddycat.catalog.catalog import Catalog, open, sql
    from eddycat.catalog.summary import info
    from eddycat.explain.training import train
    from eddycat.flow.channel.simulation import simulate
    from eddycat.ingest.inspection import inspect

__all__ = [
    "Catalog",
    "EddycatError",
    "__version__",
    "demo",
    "info",
    "inspect",
    "open",
    "simulate",
    "sql",
    "train",
]

export(
    __name__,
    {
        "Catalog": ".catalog.catalog",
        "demo": "._demo",
        "explain": ".explain",
        "info": ".catalog.summary",
        "ingest": ".ingest",
        "inspect": ".ingest.inspection",
        "open": ".catalog.catalog",
        "simulate": ".flow.channel.simulation",
        "sql": ".catalog.catalog",
        "train": ".explain.training",
    },
)
