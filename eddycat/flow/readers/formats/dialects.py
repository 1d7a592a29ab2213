"""What sets each program's PIV tables apart. All of them go through the one reader in `table`."""

import re
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Dialect:
    name: str
    signature: str
    """A pattern that its header holds, in lower case."""
    invalid: tuple[str, ...] = ()
    """Rules for invalid vectors. Each holds if the table has the columns that it names."""
    fifth: str = "column5"
    """The name of the column after x, y, u and v, where no line names them."""
    columns: str | None = None
    """A pattern for the units of x, y and velocity, where no line names the columns."""
    remark: str | None = None
    """A pattern for a column's name and unit, where these stand in comments."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.signature)


DIALECTS = (
    Dialect(
        "DaVis",
        r"#\s*davis",
        invalid=("u == 0 and v == 0",),
        columns=r'"[^"]*"\s+"([^"]*)"\s+"[^"]*"\s+"([^"]*)"\s+"[^"]*"\s+"([^"]*)"',
    ),
    Dialect("DaVis", r"\bisvalid\b", invalid=("isvalid == 0",)),
    Dialect("TSI Insight", r"\bchc\b", invalid=("chc <= 0",)),
    Dialect("PIVview", r"pivtec|pivview", invalid=("flag < 3",), remark=r"'(\w+)'.*\[(.*)\]"),
    # 0 is masked, and 2 was rejected and may have been filled in from its neighbours.
    Dialect(
        "PIVlab",
        r"pivlab|vector type",
        invalid=("vector type == 0", "vector type == 2"),
        fifth="vector type",
    ),
    Dialect(
        "Dantec",
        r">>\*data\*<<|dynamicstudio|dantec|\blength\b.*\bstatus\b",
        invalid=("status != 0", "status != valid"),
    ),
    Dialect("OpenPIV", r"#\W*x\W+y\W+u\W+v\b|\bflags\W+mask\b", ("flags != 0", "mask != 0")),
    Dialect("Tecplot", r"variables\s*="),
    Dialect("plain", ""),
)


def dialect_of(header: str) -> Dialect:
    return next(dialect for dialect in DIALECTS if dialect.pattern.search(header))
