"""The one error that users are meant to see, and the checks on options that raise it."""

import math
from collections.abc import Collection


class EddycatError(Exception):
    """Something the user can put right. The message names the file, the cause and the remedy."""


class DamagedError(EddycatError):
    """A file of a catalog is not as it was written."""

    def __init__(self, path: object, cause: object = "") -> None:
        super().__init__(path, (str(cause).strip().splitlines() or [""])[0].rstrip("."))

    def __str__(self) -> str:
        path, cause = self.args
        return (
            f"{path} is missing or damaged{f' ({cause})' * bool(cause)}. "
            "Run `eddycat check` on the catalog, which says how to rebuild it."
        )


def flag(name: str) -> str:
    """The command-line spelling of a Python option."""
    return "--" + name.replace("_", "-")


def require_positive(**options: float | None) -> None:
    """Refuse any option that is given and is not a finite number above zero."""
    for name, value in options.items():
        if value is not None and not (math.isfinite(value) and value > 0):
            raise EddycatError(f"{flag(name)} must be above zero, not {value}.")


def require_choice(name: str, value: str, choices: Collection[str]) -> None:
    """Refuse an option that is not one of `choices`."""
    if value not in choices:
        raise EddycatError(f"{flag(name)} must be one of {', '.join(choices)}, not {value!r}.")


def require_absent(remark: str, **options: object) -> None:
    """Refuse options that would have no effect. `remark` says when they have one."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise EddycatError(f"{flag(name)} has no effect here: it is {remark}. Leave it out.")


def require_room(needed: float, work: str) -> None:
    """Refuse `work` before it starts if its estimated bytes exceed this machine's memory."""
    import psutil

    if needed > (total := psutil.virtual_memory().total):
        raise EddycatError(
            f"{work} takes about {needed / 1e9:,.0f} GB, and this machine has {total / 1e9:,.0f}. "
            "See the limits in docs/clusters.md."
        )


def require_seed(seed: int) -> int:
    """Refuse a seed that the random generators would not take, and return it as a plain int."""
    if not 0 <= seed < 2**63:
        raise EddycatError(f"--seed must be a whole number from 0 to 2^63 - 1, not {seed}.")
    return int(seed)
