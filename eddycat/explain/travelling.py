"""A model that is sent to workers as the way to load it, so that each does so on its own device."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from torch import nn

from eddycat.catalog.catalog import Catalog
from eddycat.explain.models import Model, load_model
from eddycat.flow.devices import own_device

# In a worker: the one model that it has loaded, under a key for the call that asked for it.
_loaded: dict[str, Model] = {}


@dataclass(frozen=True, eq=False)
class _Travelling(Model):
    arrive: Callable[[], Model] = field(kw_only=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.arrive, ()


def load_for_workers(
    catalog: Catalog, model: str | nn.Module | None, *, device: str, **options: Any
) -> Model:
    """The driver's own copy stays on its CPU, and is never run: a login node has no GPU."""
    idle = load_model(catalog, model, device="cpu", idle=True, **options)
    source = idle.predictor if isinstance(model, nn.Module) else idle.name
    arrive = partial(_arrive, uuid.uuid4().hex, catalog, source, device, options)
    return _Travelling(**vars(idle), arrive=arrive)


def _arrive(key: str, catalog: Catalog, model: Any, device: str, options: dict[str, Any]) -> Model:
    if key not in _loaded:
        _loaded.clear()
        _loaded[key] = load_model(catalog, model, device=own_device(device), **options)
    return _loaded[key]
