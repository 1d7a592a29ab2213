"""Public names that are imported on first use: torch and numba take a second each to load."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any


class _LazyPackage(ModuleType):
    _homes: dict[str, str]

    def __getattr__(self, name: str) -> Any:
        if name not in self._homes:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        home = import_module(self._homes[name], self.__name__)
        is_package = hasattr(home, "__path__")
        return home if is_package and home.__name__.endswith(f".{name}") else getattr(home, name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._homes})


class _CommandPackage(_LazyPackage):
    """A subpackage named after its command, so that `eddycat.explain(...)` runs the command
    while `eddycat.explain.Game` still reaches inside."""

    def __call__(self, *args: Any, **options: Any) -> Any:
        return getattr(self, self.__name__.rpartition(".")[2])(*args, **options)


def publish(package: str, homes: dict[str, str]) -> None:
    """Give `package` the names in `homes`, each with the relative module that defines it."""
    module = sys.modules[package]
    module.__dict__["_homes"] = homes
    module.__class__ = _CommandPackage if package.rpartition(".")[2] in homes else _LazyPackage
