"""Layouts that are known by the names in a file, and need no options."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eddycat.flow.readers.contents import Contents
from eddycat.flow.readers.description import Description


def jhtdb_cutout(contents: Contents) -> Description | None:
    if not all(contents.find(name) for name in ("Velocity", "xcoor", "ycoor", "zcoor")):
        return None
    cutout = Description(variables=["Velocity"], order="zyxc")
    dataset = contents.attributes.get("dataset", "")
    name = dataset.decode() if isinstance(dataset, bytes) else str(dataset)
    if name.startswith("channel"):
        # The channel is stored on a grid that moves downstream, so the mean outruns its eddies.
        return replace(cutout, wall_at=[-1.0, 1.0], advection="fitted")
    if name.startswith("transition_bl"):
        return replace(cutout, wall_at=[0.0])
    # The others have no mean flow to check the axes by, or none that is known here.
    return replace(cutout, unchecked=True) if name else cutout


def channelflow(contents: Contents) -> Description | None:
    """It stores the departure from a base flow that it does not name."""
    names = ["Velocity_X", "Velocity_Y", "Velocity_Z"]
    if not all(name in contents.variables for name in (*names, "X", "Y", "Z")):
        return None
    channel = Description(names, order="zyx", periodic="xz", walls="both")
    return replace(channel, advection="fitted", unchecked=True)


def authors_plane(contents: Contents) -> Description | None:
    """Fluctuations with no mean, in files named `PIV.<run>.<frame>.h5.uvw`."""
    if not contents.format.endswith("HDF5") or not set("UVxy") <= contents.variables.keys():
        return None
    if contents.find("w"):
        return None
    u, x = contents.variables["U"], contents.variables["x"]
    if len(u.shape) != 2 or x.shape != u.shape or not np.ptp(x.read((slice(2), slice(1)))):
        return None
    return Description(["U", "V"], order="xy", advection="fitted")


def pivpy(contents: Contents) -> Description | None:
    chc = contents.get("chc")
    return Description(invalid="chc <= 0") if chc and not contents.text else None


LAYOUTS: dict[str, Callable[[Contents], Description | None]] = {
    "JHTDB cutout": jhtdb_cutout,
    "Channelflow": channelflow,
    "the authors' planes": authors_plane,
    "pivpy": pivpy,
}


def recognise(contents: Contents) -> tuple[str | None, Description]:
    """The name of a file's layout, if it is known, and all that its layout and format say."""
    for name, describe in LAYOUTS.items():
        if description := describe(contents):
            return name, description.over(contents.known)
    return None, contents.known
