"""Other processes that take work: some that are started here, or those of a Dask cluster."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol

from eddycat import progress
from eddycat.errors import EddycatError

_CONNECT_SECONDS = 30
_PATIENCE_SECONDS = 10
_KEEP_DYING = (
    "Workers keep dying on the same snapshots, most likely for lack of memory. What was finished "
    "is kept: run this again with fewer workers, or with more memory for each."
)


class LostError(Exception):
    """A worker died, and the work must be handed in again."""


class StrandedError(EddycatError):
    """The workers are gone, through no fault of the data."""


class Pool(Protocol):
    def size(self) -> int: ...

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
        """Returns a function that waits for the result."""

    def close(self) -> None: ...


class LocalPool:
    """It talks through pipes: on a shared machine, any user could send code to a Dask port."""

    _MOST_DEATHS_IN_A_ROW = 3

    def __init__(self, workers: int) -> None:
        self._workers, self._deaths = workers, 0
        self._executor: Any = None

    def size(self) -> int:
        return self._workers

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
        import loky

        if self._executor is None:
            threads = str(max(1, loky.cpu_count() // self._workers))
            self._executor = loky.ProcessPoolExecutor(
                self._workers,
                initializer=_follow,
                initargs=(os.getpid(),),
                env=dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], threads),
            )
        executor = self._executor
        try:
            wait = executor.submit(function, *arguments).result
        except loky.BrokenProcessPool:
            self._bury(executor)
            return self.submit(function, *arguments)

        def result() -> Any:
            try:
                value = wait()
            except loky.BrokenProcessPool as error:
                self._bury(executor)
                raise LostError from error
            self._deaths = 0
            return value

        return result

    def close(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None

    def _bury(self, executor: Any) -> None:
        if executor is self._executor:
            self.close()
            self._deaths += 1
        if self._deaths > self._MOST_DEATHS_IN_A_ROW:
            raise StrandedError(_KEEP_DYING)


class Cluster:
    """The scheduler itself gives a dead worker's share to another."""

    def __init__(self, address: str) -> None:
        from distributed import Client

        self._address = address
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise EddycatError(
                f"No Dask scheduler answers at {address}: {str(error).splitlines()[0]}. "
                "Start one with `dask scheduler`, and give the address that it prints."
            ) from error

    def size(self) -> int:
        return max(1, len(self._guarded(self._client.nthreads)))

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
        future = self._guarded(lambda: self._client.submit(function, *arguments, pure=False))
        return lambda: self._guarded(lambda: self._wait(future))

    def close(self) -> None:
        self._client.close()

    def _wait(self, future: Any) -> Any:
        idle = False
        while True:
            with suppress(TimeoutError):
                return future.result(_PATIENCE_SECONDS)
            was_idle, idle = idle, not self._client.nthreads()
            if idle and not was_idle:
                progress.note(f"Waiting for a worker to join {self._address}.")

    def _guarded(self, call: Callable[[], Any]) -> Any:
        from distributed import KilledWorker

        try:
            return call()
        except KilledWorker as error:
            raise StrandedError(_KEEP_DYING) from error
        except ModuleNotFoundError as error:
            raise EddycatError(
                f"A worker or the scheduler has no module `{error.name}`. Start them in the "
                "environment that this job runs in."
            ) from error
        except Exception as error:
            raise StrandedError(
                f"The scheduler at {self._address} was lost ({type(error).__name__}). What was "
                "finished is kept: start it and run this again."
            ) from error


def _follow(driver: int) -> None:
    """Leave Ctrl-C to the driver, and end when it does, even by `kill -9`."""

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
