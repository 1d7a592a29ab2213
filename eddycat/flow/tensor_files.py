"""Tensors with a note in JSON, as safetensors: loading one never runs code."""

import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from eddycat.errors import EddycatError
from eddycat.files import replacing


def save_tensors(
    path: Path,
    tensors: Mapping[str, Tensor],
    note: Any,
    *,
    publish: Callable[[Path], AbstractContextManager[Path]] = replacing,
) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with publish(path) as draft:
        draft.write_bytes(save(plain, {"eddycat": json.dumps(note)}))


def load_tensors(path: Path, *, remedy: str) -> tuple[dict[str, Tensor], Any]:
    try:
        with safe_open(path, "pt") as file:
            names = file.keys()
            tensors = {name: file.get_tensor(name).clone() for name in names}
            return tensors, json.loads(file.metadata()["eddycat"])
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise EddycatError(f"{path} is missing or damaged ({error}). {remedy}") from error
