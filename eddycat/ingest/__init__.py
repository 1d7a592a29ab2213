"""From velocity fields to structures: threshold, label, measure. Call it to run `ingest`."""

from typing import TYPE_CHECKING

from eddycat._lazy import publish

if TYPE_CHECKING:
    from eddycat.ingest.job import ingest

__all__ = ["ingest"]

publish(__name__, {"ingest": ".job"})
