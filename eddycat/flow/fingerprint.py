"""Recognising a snapshot by its values."""

from typing import Self

import xxhash

from eddycat.flow.readers.recording import Slab


class Fingerprint:
    """A hash of a snapshot's velocity values, the same however the file lays them out."""

    def __init__(self, components: int) -> None:
        self._hashes = [xxhash.xxh3_64() for _ in range(components)]

    def update(self, slab: Slab) -> Self:
        for running, component in zip(self._hashes, slab, strict=False):
            running.update(component.data)
        return self

    def __str__(self) -> str:
        return xxhash.xxh3_64_hexdigest(b"".join(running.digest() for running in self._hashes))
