"""Which device torch runs on, and how much memory it has."""

import getpass
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path

import psutil
import torch
from filelock import BaseFileLock, FileLock, Timeout

from eddycat.errors import EddycatError


def choose_device(name: str | torch.device = "auto") -> torch.device:
    """`auto` is CUDA where there is a GPU, and otherwise the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    gpus = torch.cuda.device_count()
    present = ["cpu", *(["cuda"] if gpus else []), *(f"cuda:{i}" for i in range(gpus))]
    if str(name) not in present:
        raise EddycatError(f"There is no device {name} here. Use --device {' or '.join(present)}.")
    return torch.device(name)


def own_device(name: str) -> torch.device:
    """As `choose_device`, but the workers of one machine take its GPUs in turn."""
    device = choose_device(name)
    if device.type == "cuda" and device.index is None:
        device = torch.device("cuda", _seat()[0] % torch.cuda.device_count())
        torch.cuda.set_device(device)
    return device


@cache
def _seat() -> tuple[int, BaseFileLock]:
    """The lowest number that no other living worker has, and the lock that holds it."""
    for number in count():
        name = f"eddycat-{getpass.getuser()}-{socket.gethostname()}-{number}.lock"
        lock = FileLock(Path(tempfile.gettempdir(), name), blocking=False, thread_local=False)
        with suppress(Timeout):
            lock.acquire()
            break
    return number, lock


def free_memory(device: torch.device) -> int:
    """The bytes that a job on `device` can still take."""
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + cached
    return int(psutil.virtual_memory().available)


def require_memory(needed: float, device: torch.device, work: str) -> None:
    """Refuse `work` before it starts if its estimated bytes will not fit."""
    free = free_memory(device)
    if needed > free:
        raise EddycatError(
            f"{work} needs about {needed / 1e9:,.1f} GB, but {device} has {free / 1e9:,.1f} GB "
            "free. Use a --device with more memory, or a coarser grid."
        )


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return torch.cpu._is_avx512_bf16_supported()


def half_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that `device` computes in faster than in float32, if it has one."""
    if device.type == "cuda":
        return torch.float16 if torch.cuda.get_device_capability(device) >= (7, 0) else None
    return torch.bfloat16 if has_bfloat16(device) else None


@contextmanager
def explained_out_of_memory() -> Iterator[None]:
    """For what no estimate foresees: another job on the same GPU, or a user's own model."""
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise EddycatError(
            "The device ran out of memory. What was finished is kept: run the same command "
            "again on a --device with more memory free."
        ) from error
