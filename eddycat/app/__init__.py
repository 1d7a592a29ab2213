"""Showing a catalog: figures, the report, files for ParaView, and the app. Call it to run `app`."""

from typing import TYPE_CHECKING

from eddycat._lazy import publish

if TYPE_CHECKING:
    from eddycat.app.launch import app

__all__ = ["app"]

publish(__name__, {"app": ".launch"})
