"""The `simulate` job: spin a channel up, then write snapshots that carry their own scales."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from eddycat import progress
from eddycat.errors import EddycatError, flag, require_positive, require_seed
from eddycat.files import PathLike, replacing
from eddycat.flow.channel.snapshot_file import write_snapshot
from eddycat.flow.channel.solver import Channel, State
from eddycat.flow.channel.start import starting_state
from eddycat.flow.devices import choose_device, explained_out_of_memory, require_memory
from eddycat.flow.scales import Scales
from eddycat.flow.tensor_files import load_tensors, save_tensors

_RESTART = ".restart.safetensors"  # hidden, so that `folder/*` names only snapshots
# The time step is chosen anew, and the flow checked, at least this often (in viscous times).
_CHECK_PLUS = 2.5
# While the starting noise organises itself (in h/u_τ), the mean flow is held as it began.
_HOLD_MEAN = 2.0
# Turbulence has a mean v² + w² near 1 in wall units, and its |u| stays below a few tens.
_LAMINAR_ENERGY = 0.01
_BLOWN_UP_ENERGY = 100.0
_BYTES_PER_POINT = 500
_MOST_SNAPSHOTS = 1_000_000


@dataclass(frozen=True)
class _Settings:
    """Everything that a restart must share with the run that it continues."""

    re_tau: float
    grid: tuple[int, int, int]
    box: tuple[float, float]
    dt_plus: float
    spin_up: float
    seed: int


def simulate(
    out: PathLike,
    *,
    re_tau: float = 125.0,
    grid: tuple[int, int, int] = (64, 65, 48),
    box: tuple[float, float] = (2 * math.pi, math.pi),
    snapshots: int = 100,
    dt_plus: float = 5.0,
    spin_up: float = 10.0,
    seed: int = 0,
    device: str = "auto",
) -> list[Path]:
    """Simulate a turbulent channel, and return the snapshot files written to the folder `out`.

    `grid` is (nx, ny, nz), `box` is (Lx, Lz) in half-heights, and `spin_up` is the time before
    the first snapshot in h/u_τ. A second call continues where the first stopped.
    """
    Scales(re_tau=re_tau, box=box, dt_plus=dt_plus)  # checks them
    require_positive(snapshots=snapshots, spin_up=spin_up)
    if snapshots > _MOST_SNAPSHOTS:
        raise EddycatError(f"--snapshots can be at most {_MOST_SNAPSHOTS:,}, not {snapshots:,}.")
    if len(grid) != 3 or min(grid) < 8:
        raise EddycatError(f"--grid takes NX NY NZ, each at least 8, not {grid}.")
    grid, box = (int(grid[0]), int(grid[1]), int(grid[2])), (float(box[0]), float(box[1]))
    settings = _Settings(
        float(re_tau), grid, box, float(dt_plus), float(spin_up), require_seed(seed)
    )
    folder = Path(out).expanduser()
    where = choose_device(device)
    require_memory(_BYTES_PER_POINT * math.prod(grid), where, "Simulating this grid")

    channel = Channel(re_tau=re_tau, points=grid, box=box, device=where)
    # Time is counted in snapshot intervals, and is negative during the spin-up.
    first = -math.ceil(spin_up * re_tau / dt_plus)
    tick, state = _resume(folder, settings, where) or (first, starting_state(channel, seed))
    files = [folder / f"channel.{number:05}.h5" for number in range(snapshots)]
    if gone := [file for file in files[: max(tick, 0)] if not file.exists()]:
        raise EddycatError(f"{gone[0]} is gone, and the flow is past it. Use another folder.")
    folder.mkdir(parents=True, exist_ok=True)

    with (
        progress.bar("Simulating", snapshots - 1 - first, done=tick - first) as update,
        explained_out_of_memory(),
    ):
        while tick < snapshots:
            if tick >= 0 and not files[tick].exists():
                _write(files[tick], channel, state, settings, tick)
            bulk = float(channel.quadrature @ state.eta[:, 0, 0].real)
            stage = "spinning up" if tick < 0 else f"{tick + 1} of {snapshots}"
            update(tick - first, f"{stage}, bulk U+ {bulk:.1f}")
            if tick == snapshots - 1:
                break
            state = _next_snapshot(channel, state, settings, (tick - first) * dt_plus / re_tau)
            tick += 1
            _save(folder, settings, tick, state)
    progress.note(f"{progress.count(snapshots, 'snapshot')} in {folder}.")
    return files


def _next_snapshot(channel: Channel, state: State, settings: _Settings, time: float) -> State:
    checks = math.ceil(settings.dt_plus / _CHECK_PLUS)
    for _ in range(checks):
        mean = state.eta[:, 0, 0]
        state = channel.advance(state, settings.dt_plus / settings.re_tau / checks)
        if time < min(_HOLD_MEAN, settings.spin_up / 2):
            state.eta[:, 0, 0] = mean
        _require_turbulence(channel, state, time)
    return state


def _require_turbulence(channel: Channel, state: State, time: float) -> None:
    cross_flow = channel.velocity(state)[1:].square().sum(dim=0).mean(dim=(1, 2))
    energy = float(channel.quadrature @ cross_flow)
    if not energy < _BLOWN_UP_ENERGY:
        raise EddycatError(
            f"The simulation blew up after {time:.1f} h/u_tau: the grid is too coarse for "
            f"Re_tau = {channel.re_tau:g}. Earlier snapshots are kept. "
            "Start again in another folder, with a finer --grid or a lower --re-tau."
        )
    if energy < _LAMINAR_ENERGY:
        raise EddycatError(
            f"The flow went laminar after {time:.1f} h/u_tau. Earlier snapshots are kept, but "
            "the last of them show it decaying. Start again in another folder, with a larger "
            "--box, a higher --re-tau or another --seed."
        )


def _write(path: Path, channel: Channel, state: State, settings: _Settings, tick: int) -> None:
    with replacing(path) as draft:
        write_snapshot(
            draft,
            channel.velocity(state).float().cpu().numpy(),
            channel.y,
            re_tau=settings.re_tau,
            u_tau=1.0,
            box=settings.box,
            dt_plus=settings.dt_plus,
            time_plus=tick * settings.dt_plus,
        )


def _save(folder: Path, settings: _Settings, tick: int, state: State) -> None:
    tensors = {name: torch.view_as_real(field) for name, field in state._asdict().items()}
    save_tensors(folder / _RESTART, tensors, {"settings": asdict(settings), "tick": tick})


def _resume(folder: Path, settings: _Settings, device: torch.device) -> tuple[int, State] | None:
    restart = folder / _RESTART
    if not restart.exists():
        if any(folder.glob("channel.*.h5")):
            raise EddycatError(f"{folder} has snapshots but no {_RESTART}. Use another folder.")
        return None
    tensors, note = load_tensors(restart, remedy="Use another folder.")
    began_with = note["settings"]
    for name, value in json.loads(json.dumps(asdict(settings))).items():
        if began_with[name] != value:
            raise EddycatError(
                f"{folder} holds a simulation with {flag(name)} {began_with[name]}, not {value}. "
                "Give the same options to continue it, or use another folder."
            )
    fields = (torch.view_as_complex(tensors[name]).to(device) for name in State._fields)
    return note["tick"], State(*fields)
