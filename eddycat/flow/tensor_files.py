"""Tensors with a note in JSON, as safetensors: loading one never runs code."""

import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xxhash
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from eddycat.errors import EddycatError
from eddycat.files import replacing

if TYPE_CHECKING:
    from torch import Tensor

Arrays = Mapping[str, NDArray[Any]]
Publish = Callable[[Path], AbstractContextManager[Path]]


def save_arrays(path: Path, arrays: Arrays, note: Any, *, publish: Publish = replacing) -> None:
    plain = {name: array.copy(order="C") for name, array in arrays.items()}
    metadata = {"eddycat": json.dumps(note)}
    with publish(path) as draft:
        draft.write_bytes(save(plain, metadata | {"checksum": _checksum(plain, metadata)}))


def load_arrays(path: Path, *, remedy: str) -> tuple[dict[str, NDArray[Any]], Any]:
    try:
        with safe_open(path, "np") as file:
            names, metadata = file.keys(), file.metadata()
            arrays = {name: file.get_tensor(name).copy() for name in names}
        if metadata.get("checksum") not in (None, _checksum(arrays, metadata)):
            raise ValueError("its checksum is wrong")
        return arrays, json.loads(metadata["eddycat"])
    except (SafetensorError, OSError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise EddycatError(f"{path} is missing or damaged ({error}). {remedy}") from error


def save_tensors(
    path: Path, tensors: Mapping[str, "Tensor"], note: Any, *, publish: Publish = replacing
) -> None:
    arrays = {name: tensor.numpy(force=True) for name, tensor in tensors.items()}
    save_arrays(path, arrays, note, publish=publish)


def load_tensors(path: Path, *, remedy: str) -> tuple[dict[str, "Tensor"], Any]:
    import torch

    arrays, note = load_arrays(path, remedy=remedy)
    return {name: torch.from_numpy(array) for name, array in arrays.items()}, note


def _checksum(arrays: Arrays, metadata: Mapping[str, str]) -> str:
    running = xxhash.xxh3_64(metadata["eddycat"].encode())
    for name in sorted(arrays):
        running.update(name.encode() + arrays[name].tobytes())
    return running.hexdigest()
