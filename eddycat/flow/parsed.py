"""Snapshots that are slow to read from their files, kept in the catalog by their fingerprints."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from eddycat.flow.readers.recording import Recording, Slab


def is_worth_keeping(recording: Recording, frames: int) -> bool:
    """Text, and what would cost the opening of a whole large file for each snapshot."""
    contents = recording.contents
    return contents.text or (frames > 1 and (contents.whole or recording.shape[1] == 1))


class Parsed:
    """Nothing is lost with them: one that is missing or damaged is read from its file again."""

    def __init__(self, root: Path) -> None:
        self._folder = root / "parsed"
        # Hidden, so that a folder with nothing else in it can still become a catalog.
        self._staging = root / f".{uuid.uuid4().hex}.parsed"

    def read(self, fingerprint: str) -> Slab | None:
        for folder in (self._folder, self._staging):
            with suppress(OSError, ValueError, EOFError):
                return list(np.load(folder / f"{fingerprint}.npy", allow_pickle=False))
        return None

    def stage(self, fingerprint: str, velocity: Slab) -> None:
        self._staging.mkdir(parents=True, exist_ok=True)
        np.save(self._staging / f"{fingerprint}.npy", velocity)

    def publish(self) -> None:
        for file in list(self._staging.glob("*.npy")):
            self._folder.mkdir(exist_ok=True)
            file.replace(self._folder / file.name)

    @contextmanager
    def staging(self) -> Iterator[None]:
        """What is not published by the end is removed, with any folder made for it."""
        made = [folder for folder in self._staging.parents if not folder.exists()]
        try:
            yield
        finally:
            shutil.rmtree(self._staging, ignore_errors=True)
            with suppress(OSError):
                for folder in made:
                    folder.rmdir()
