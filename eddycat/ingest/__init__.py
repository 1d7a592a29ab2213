"""From velocity fields to structures: threshold, label, measure. Call it to run `ingest`."""

from typing import TYPE_CHECKING

from eddycat._lazy import export

if TYPE_CHECKING:
    from eddycat.ingest.job import ingest

__all__ = ["ingest"]

export(__name__, {"ingest": ".job"})
