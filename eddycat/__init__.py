"""A queryable catalog of coherent structures in turbulence, each with its SHAP value."""

from typing import TYPE_CHECKING

from eddycat._lazy import publish
from eddycat._version import __version__
from eddycat.errors import EddycatError

if TYPE_CHECKING:
    from eddycat._demo import demo
    from eddycat.app import figures
    from eddycat.app.paraview import export
    from eddycat.app.report import report
    from eddycat.catalog.catalog import Catalog, open, sql
    from eddycat.catalog.checking import check
    from eddycat.catalog.choosing import use
    from eddycat.catalog.pruning import prune
    from eddycat.catalog.summary import info
    from eddycat.explain.training import train
    from eddycat.flow.channel.simulation import simulate
    from eddycat.ingest.averages import conditional_average
    from eddycat.ingest.inspection import inspect

__all__ = [
    "Catalog",
    "EddycatError",
    "__version__",
    "check",
    "conditional_average",
    "demo",
    "export",
    "figures",
    "info",
    "inspect",
    "open",
    "prune",
    "report",
    "simulate",
    "sql",
    "train",
    "use",
]

publish(
    __name__,
    {
        "Catalog": ".catalog.catalog",
        "app": ".app",
        "check": ".catalog.checking",
        "closure": ".closure",
        "conditional_average": ".ingest.averages",
        "demo": "._demo",
        "explain": ".explain",
        "export": ".app.paraview",
        "figures": ".app.figures",
        "info": ".catalog.summary",
        "ingest": ".ingest",
        "inspect": ".ingest.inspection",
        "open": ".catalog.catalog",
        "prune": ".catalog.pruning",
        "report": ".app.report",
        "simulate": ".flow.channel.simulation",
        "sql": ".catalog.catalog",
        "track": ".track",
        "train": ".explain.training",
        "use": ".catalog.choosing",
    },
)
