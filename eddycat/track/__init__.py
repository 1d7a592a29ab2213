"""Following structures in time: links between snapshots, and tracks. Call it to run `track`."""

from typing import TYPE_CHECKING

from eddycat._lazy import publish

if TYPE_CHECKING:
    from eddycat.track.job import track

__all__ = ["track"]

publish(__name__, {"track": ".job"})
