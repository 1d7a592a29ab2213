"""Mapping a function over snapshots: in this process, or on the workers that a job has hired.

Results come in order whoever works, so sums, and with them the tables, do not depend on that.
"""

import pickle
import socket
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from eddycat import progress
from eddycat._version import __version__
from eddycat.catalog.pools import Cluster, LocalPool, LostError, Pool
from eddycat.errors import EddycatError, require_positive

Key = TypeVar("Key")
Result = TypeVar("Result")

_MOST_WORKERS = 1024
# A batch is worth this much time, unless its results would be larger than this.
_BATCH_SECONDS = 0.5
_BATCH_BYTES = 16e6
_BATCHES_A_WORKER = 3

_pool: ContextVar[Pool | None] = ContextVar("pool", default=None)
# In a worker: the one job that it has loaded, and works on with one thread at a time.
_loaded: dict[str, "Mapper[Any]"] = {}
_busy = threading.Lock()


@contextmanager
def hired(workers: int | None, scheduler: str | None) -> Iterator[None]:
    """Within the block, work goes to so many local processes, or to a Dask scheduler."""
    require_positive(workers=workers)
    if workers and scheduler:
        raise EddycatError("Give --workers or --scheduler, not both. A cluster has its workers.")
    if workers and workers > _MOST_WORKERS:
        raise EddycatError(f"--workers is at most {_MOST_WORKERS:,}. Give one for each core.")
    pool: Pool | None = None
    if scheduler:
        pool = Cluster(scheduler)
    elif workers and workers > 1:
        pool = LocalPool(int(workers))
    before = _pool.set(pool)
    try:
        yield
    finally:
        _pool.reset(before)
        if pool:
            pool.close()


def each(
    work: Callable[[Any], Result],
    keys: Sequence[Key],
    *,
    title: str,
    load: Callable[[Key], Any] | None = None,
    alone: bool = False,
) -> Generator[Result, None, None]:
    """`Mapper`'s results, with a progress bar. `alone` keeps the work in this process."""
    mapper = Mapper(work, load)
    with (
        progress.bar(title, len(keys)) as update,
        closing(mapper.here(keys) if alone else mapper(keys)) as results,
    ):
        for done, result in enumerate(results, 1):
            update(done, f"{done} of {len(keys)}" * (len(keys) > 1))
            yield result


def read_ahead(load: Callable[[Key], Result], keys: Iterable[Key]) -> Iterator[Result]:
    """`map(load, keys)`, with the next one loading in a thread while the last one is used."""
    with ThreadPoolExecutor(1) as reader:
        ahead = None
        for key in keys:
            ready, ahead = ahead, reader.submit(load, key)
            if ready is not None:
                yield ready.result()
        if ahead is not None:
            yield ahead.result()


class _Reply(NamedTuple):
    results: bytes
    seconds: float
    error: Exception | None
    """What stopped the batch after those results."""
    host: str


class Mapper(Generic[Result]):
    """`work` is given a key or, with `load`, what that read while the one before was worked on.

    Both are sent to each worker once.
    """

    def __init__(
        self, work: Callable[[Any], Result], load: Callable[[Any], Any] | None = None
    ) -> None:
        self._work, self._load = work, load
        self._name = uuid.uuid4().hex
        self._batch = 1
        self._parcels_sent = 0
        """Since the start, or since a worker last lacked it."""

    def __call__(self, keys: Sequence[Any]) -> Generator[Result, None, None]:
        pool = _pool.get()
        return self.here(keys) if pool is None else self._on(pool, keys)

    def here(self, keys: Sequence[Any]) -> Generator[Result, None, None]:
        yield from map(self._work, read_ahead(self._load, keys) if self._load else keys)

    def _on(self, pool: Pool, keys: Sequence[Any]) -> Generator[Result, None, None]:
        sent: deque[tuple[Sequence[Any], Callable[[], Any]]] = deque()
        while keys or sent:
            room = _BATCHES_A_WORKER * pool.size()
            while keys and len(sent) < room:
                count = min(self._batch, 1 + len(keys) // room)  # all should finish together
                batch, keys = keys[:count], keys[count:]
                sent.append((batch, self._send(pool, batch, room)))
            batch, wait = sent.popleft()
            reply = _answer(wait)
            while reply is None:  # it came to a worker that is new, or that died
                self._parcels_sent = 0
                reply = _answer(self._send(pool, batch, room))
            yield from pickle.loads(reply.results)
            if isinstance(reply.error, EddycatError) and reply.host != socket.gethostname():
                raise EddycatError(f"On the worker {reply.host}: {reply.error}") from reply.error
            if reply.error:
                raise reply.error
            fullness = max(reply.seconds / _BATCH_SECONDS, len(reply.results) / _BATCH_BYTES)
            self._batch = max(1, int(len(batch) / max(fullness, 0.1)))

    def _send(self, pool: Pool, batch: Sequence[Any], room: int) -> Callable[[], Any]:
        self._parcels_sent += 1
        parcel = self._parcel if self._parcels_sent <= room else None
        return pool.submit(_work_on, self._name, __version__, parcel, pickle.dumps(batch))

    @cached_property
    def _parcel(self) -> bytes:
        import cloudpickle

        try:
            return bytes(cloudpickle.dumps((self._work, self._load)))
        except (pickle.PicklingError, TypeError) as error:
            raise EddycatError(
                f"Your function or model cannot be sent to workers: {error}. "
                "Keep open files and locks out of it, or use no workers."
            ) from error


def _answer(wait: Callable[[], _Reply | None]) -> _Reply | None:
    try:
        return wait()
    except LostError:
        return None


def _work_on(name: str, version: str, parcel: bytes | None, batch: bytes) -> _Reply | None:
    """What a worker runs. None asks for the job's parcel."""
    results: list[Any] = []
    error = None
    with _busy:
        if name not in _loaded and parcel is None:
            return None
        began = time.perf_counter()
        try:
            if version != __version__:
                raise EddycatError(
                    f"A worker has eddycat {__version__}, and this job {version}. Install one."
                )
            if name not in _loaded:
                _loaded.clear()
                _loaded[name] = Mapper(*pickle.loads(parcel or b""))
            began = time.perf_counter()
            results.extend(_loaded[name].here(pickle.loads(batch)))
        except Exception as raised:
            error = raised
        seconds = time.perf_counter() - began
    return _Reply(pickle.dumps(results, protocol=5), seconds, error, socket.gethostname())
