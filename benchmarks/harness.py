"""What the benchmarks share: a clock, a table, and the name of the machine."""

import os
import platform
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


def timed(work):
    """The seconds that `work()` takes, and its result."""
    _finish_gpu_work()
    began = time.perf_counter()
    result = work()
    _finish_gpu_work()
    return time.perf_counter() - began, result


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def command(*words):
    """Run eddycat from a small process, since a child begins with its parent's peak memory."""
    launch = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    whole = [sys.executable, "-c", launch, sys.executable, "-m", "eddycat", *map(str, words)]
    seconds, output = timed(lambda: subprocess.check_output(whole))
    return Cost(seconds, int(output.split()[-1]) / 1e3)


def as_markdown(rows):
    """A table of dictionaries that have the same keys."""
    head, *body = (f"| {' | '.join(map(str, row))} |" for row in (rows[0], *map(dict.values, rows)))
    return "\n".join([head, f"|{'---|' * len(rows[0])}", *body])


def show(title, rows):
    print(f"\n{title}\n\n{as_markdown(rows)}", flush=True)


def machine():
    if cuda := _cuda():
        return cuda.get_device_name()
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    cores = len(os.sched_getaffinity(0)) if names else os.cpu_count()
    return f"{names[0] if names else platform.processor()}, {cores} core{'s' * (cores > 1)}"


def _cuda():
    torch = sys.modules.get("torch")
    return torch.cuda if torch and torch.cuda.is_available() else None


def _finish_gpu_work():
    if cuda := _cuda():
        cuda.synchronize()
