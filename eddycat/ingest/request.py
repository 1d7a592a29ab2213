"""Which structures an `ingest` is to find: as its options say, or else as the catalog has them."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from eddycat.catalog.runs import Run
from eddycat.errors import EddycatError
from eddycat.ingest.hole import Hole, parse_holes
from eddycat.ingest.recipes import BUILT_IN, Function, parse_families


class Request(NamedTuple):
    others: dict[str, Function | None]
    """The families besides Q events. A built-in one has None."""
    vortex: str | None
    holes: dict[str, Hole | None]
    small_below: float | None

    @classmethod
    def of(
        cls,
        families: Any,
        vortex: str | None,
        hole: Any,
        small_below: float | None,
        previous: Mapping[str, Run],
    ) -> Self:
        asked = parse_families(families)
        if vortex:
            asked.setdefault("vortex")
        holes = parse_holes(hole, asked)
        if small_below is not None and not 0 <= small_below < math.inf:
            raise EddycatError(f"--small-below must be zero or more, not {small_below}.")
        if q := previous.get("q"):
            holes["q"] = holes.get("q") or q.settings["hole"]
            small_below = q.settings["small_below"] if small_below is None else small_below
        # The built-in families that a catalog has are kept up to date with its Q events.
        others = dict.fromkeys(name for name in BUILT_IN if name in previous) | asked
        others.pop("q", None)
        if strangers := holes.keys() - {"q", *others}:
            raise EddycatError(
                f"--hole is given for `{min(strangers)}`, which is not among --families."
            )
        if vortex is None and "vortex" in previous:
            vortex = previous["vortex"].settings["definition"]
        return cls(others, vortex, holes, None if small_below is None else float(small_below))
