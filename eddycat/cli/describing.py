"""The options that describe snapshot files, which `ingest` and `inspect` share."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from eddycat.errors import flag

_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "re_tau": (float, "R", "Friction Reynolds number."),
    "u_tau": (float, "U", "Friction velocity, in the data's units: SI if the files name theirs."),
    "nu": (float, "NU", "Viscosity, in the data's units."),
    "box": (tuple[float, float], "LX LZ", "The periods of a channel, in half-heights."),
    "dt_plus": (float, "T", "Viscous times between snapshots."),
    "dt": (float, "T", "The same, in the data's units."),
    "wall_at": (list[float], "Y", "A wall's position, in the data's units. Repeat it for two."),
    "walls": (str, "both|lower|upper|none", "Which ends of the wall-normal axis are walls."),
    "periodic": (str, "AXES", "The file's axes that wrap, such as xz, or none."),
    "streamwise": (str, "AXIS", "The file's streamwise axis; -x if backward.  [default: x]"),
    "wall_normal": (str, "AXIS", "The file's wall-normal axis.  [default: y]"),
    "variables": (str, "U,V,W", "The velocity along the file's x, y and z, or one array for all."),
    "coordinates": (str, "X,Y,Z", "Variables or files with the grid points, or y=NAME."),
    "order": (str, "AXES", "The axes of a stored array, such as tzyx; c is the component."),
    "units": (str, "L,V", "Of length and velocity, such as mm,m/s, if the files name none."),
    "invalid": (str, "RULE", "Which vectors are invalid, such as 'flag != 0', or none."),
    "base_flow": (str, "FLOW", "To add: couette, poiseuille, or a file of positions and speeds."),
    "advection": (str, "mean|fitted", "Whether the mean flow carries eddies, or a fitted speed."),
    "layout": (str, "FILE", "A TOML file with any of these options."),
    "unchecked": (bool, "", "Go on although the mean flow contradicts them."),
}


def with_file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command's `**options` be those that describe files."""
    signature = inspect.signature(command)
    *own, _ = signature.parameters.values()
    for name, (kind, metavar, help) in _OPTIONS.items():
        option = Option(flag(name), metavar=metavar, help=help)
        hint = Annotated[kind | None, option]  # type: ignore[valid-type]
        own.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)
        )
    command.__signature__ = signature.replace(parameters=own)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in own}
    return command
