"""Chaining links into tracks, a snapshot at a time. Only living tracks are in memory."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eddycat.flow.grid import Floats
from eddycat.track.contacts import Carrier

Columns = Mapping[str, NDArray[Any]]


class Lives:
    """Call `step` for each snapshot in order of time."""

    def __init__(self, carrier: Carrier, dt_plus: float | None) -> None:
        self._grid, self._travel, self._dt = carrier.grid, carrier.travel, dt_plus or np.nan
        self._tracks = 0
        self._alive: dict[str, NDArray[Any]] = {}
        self._arriving: Columns | None = None

    def step(
        self, snapshot: int, found: Columns, leaving: Columns | None
    ) -> tuple[Columns, Columns]:
        """The rows of `track_steps` for the structures `found`, and of the `tracks` that end with
        them. `leaving` are their links, or None where the series stops."""
        alive = self._born(snapshot, found)
        if self._arriving is not None:
            self._inherit(alive, self._arriving)
        new = alive["track_id"] == 0
        alive["track_id"][new] = self._tracks + 1 + np.arange(new.sum())
        self._tracks += int(new.sum())

        ended = self._at_edge(found, "series" if leaving is None else "death")
        goes_on = np.zeros(len(ended), np.bool_)
        if leaving is not None:
            ended[leaving["structure_id"][leaving["kind"] == "merge"] - 1] = "merge"
            goes_on[leaving["structure_id"][leaving["kind"] == "continue"] - 1] = True
        self._alive, self._arriving = alive, leaving
        steps = {name: alive[name] for name in ("track_id", "age")} | self._by_axis(
            "travel", alive["travel"]
        )
        over = {name: column[~goes_on] for name, column in alive.items()}
        return {"structure_id": found["structure_id"], **steps}, self._summed(over, ended[~goes_on])

    def _born(self, snapshot: int, found: Columns) -> dict[str, NDArray[Any]]:
        """As if every structure began a track."""
        count, grid = len(found["structure_id"]), self._grid
        centroids = np.nan_to_num(np.column_stack([found[f"{axis}_plus"] for axis in "xyz"]))
        upper = found["wall"] == "upper"
        places = centroids.copy()
        places[:, 1] = grid.wall_distance(places[:, 1], upper)  # which is its own inverse
        return {
            "track_id": np.zeros(count, np.int64),
            "first_snapshot": np.full(count, snapshot),
            "age": np.zeros(count, np.int32),
            "began": self._at_edge(found, "series" if self._arriving is None else "birth"),
            "start": centroids,
            "away": np.where(upper, -1, 1),
            "place": places,
            "travel": np.zeros((count, 3)),
            "path_plus": np.zeros(count),
            "largest_volume_plus": found["volume_plus"].copy(),
            "type": found["type"].copy(),
            "small": found["small"].copy(),
        }

    def _inherit(self, alive: dict[str, NDArray[Any]], links: Columns) -> None:
        alive["began"][links["next_structure_id"][links["kind"] == "split"] - 1] = "split"
        continues = links["kind"] == "continue"
        at = links["next_structure_id"][continues] - 1
        old = {
            name: column[links["structure_id"][continues] - 1]
            for name, column in self._alive.items()
        }
        for name in ("track_id", "first_snapshot", "began", "start", "away"):
            alive[name][at] = old[name]
        move = self._move(old["place"], alive["place"][at])
        move[:, 1] *= old["away"]
        alive["age"][at] = old["age"] + 1
        alive["travel"][at] = old["travel"] + move
        alive["path_plus"][at] = old["path_plus"] + np.linalg.norm(move, axis=1)
        alive["small"][at] &= old["small"]
        shrunk = alive["largest_volume_plus"][at] <= old["largest_volume_plus"]
        for name in ("largest_volume_plus", "type"):
            alive[name][at[shrunk]] = old[name][shrunk]

    def _move(self, start: Floats, end: Floats) -> Floats:
        """Of all the ways round a periodic axis, the one nearest to where the flow leads."""
        grid, move = self._grid, end - start
        expected = np.interp(start[:, 1], grid.y.points, self._travel)
        for column, period, usual in ((0, grid.x.period, expected), (2, grid.z.period, 0)):
            if period:
                move[:, column] -= period * np.round((move[:, column] - usual) / period)
        return move

    def _at_edge(self, found: Columns, otherwise: str) -> NDArray[Any]:
        """A structure that an open edge or a mask cuts may have come or gone there."""
        grid = self._grid
        closed = all(grid.reaches_wall) and len(grid.homogeneous) == 2 - grid.is_plane
        cut = found["truncated"] & (not closed and otherwise != "series")
        return np.where(cut, "edge", otherwise).astype(object)

    def _summed(self, over: Columns, ended: NDArray[Any]) -> Columns:
        lifetime, outside = over["age"] * self._dt, ("series", "edge")
        return {
            **over,
            **self._by_axis("start", over["start"]),
            **self._by_axis("travel", over["travel"]),
            "snapshots": over["age"] + 1,
            "lifetime_plus": lifetime,
            "speed_plus": over["travel"][:, 0] / np.where(lifetime > 0, lifetime, np.nan),
            "ended": ended,
            "cut_short": np.isin(over["began"], outside) | np.isin(ended, outside),
        }

    def _by_axis(self, name: str, vectors: Floats) -> dict[str, Floats]:
        known = vectors * [1, 1, np.nan if self._grid.is_plane else 1]
        return {f"{name}_{axis}_plus": column for axis, column in zip("xyz", known.T, strict=True)}
