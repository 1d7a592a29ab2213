"""The one error that users are meant to see, and the checks on options that raise it."""

import math
from collections.abc import Collection


class EddycatError(Exception):
    """Something the user can put right. The message names the file, the cause and the remedy."""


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


def require_seed(seed: int) -> int:
    """Refuse a seed that the random generators would not take, and return it as a plain int."""
    if not 0 <= seed < 2**63:
        raise EddycatError(f"--seed must be a whole number from 0 to 2^63 - 1, not {seed}.")
    return int(seed)
