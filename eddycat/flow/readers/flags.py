"""Rules that tell invalid vectors, such as `u == 0 and v == 0 or mask != 0`."""

import operator
import re
from collections.abc import Callable
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eddycat.errors import EddycatError

# Columns and arrays of these names are flags. Which of their values is the good one differs from
# program to program, so it is never guessed.
FLAG_NAME = re.compile(
    r"(?:^|[/_ ])(?:is)?(?:mask|flag|status|(?:in)?valid|outlier|chc|typevector)(?:s|ed)?$", re.I
)

_OPERATORS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}


class Test(NamedTuple):
    name: str
    operator: str
    value: float | str

    def __call__(self, values: NDArray[Any]) -> NDArray[np.bool_]:
        if not self.suits(values):
            raise EddycatError(f"--invalid cannot compare `{self.name}` with `{self.value}`.")
        return _OPERATORS[self.operator](values, self.value)

    def suits(self, values: NDArray[Any]) -> bool:
        """Words go with words, and numbers with numbers."""
        return (values.dtype.kind == "U") == isinstance(self.value, str)


Rule = tuple[tuple[Test, ...], ...]
"""A vector is invalid if it passes every test of any one group."""


@cache
def parse_rule(rule: str) -> Rule:
    if rule.lower() == "none":
        return ()
    return tuple(tuple(map(_test, group.split(" and "))) for group in rule.split(" or "))


def apply_rule(rule: Rule, read: Callable[[str], NDArray[Any]]) -> NDArray[np.bool_]:
    """Where vectors are invalid, given a way to read each variable that the rule names."""
    groups = (reduce(operator.and_, (test(read(test.name)) for test in tests)) for tests in rule)
    return reduce(operator.or_, groups)


def _test(text: str) -> Test:
    match = re.fullmatch(rf"\s*([^<>=!]+?)\s*({'|'.join(_OPERATORS)})\s*([\w.+-]+)\s*", text)
    if match is None:
        raise ValueError("write tests such as `flag != 0`, joined by `and` and `or`")
    name, sign, value = match.groups()
    value = {"true": "1", "false": "0"}.get(value.lower(), value)
    return Test(name, sign, value.lower() if value[0].isalpha() else float(value))
