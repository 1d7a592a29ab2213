"""Axis titles, in a catalog's units."""

from typing import TYPE_CHECKING

from eddycat.catalog.catalog import Catalog

if TYPE_CHECKING:
    pass

# For each column: its symbol, and the powers of length and of velocity in its unit, in a volume.
# A length of "V" is a volume, or in a plane an area.
_QUANTITIES: dict[str, tuple[str, int | str, int]] = {
    **{f"{axis}_plus": (axis, 1, 0) for axis in "xyz"},
    **{f"d{axis}_plus": (f"Δ{axis}", 1, 0) for axis in "xyz"},
    "y_min_plus": ("y<sub>min</sub>", 1, 0),
    "y_max_plus": ("y<sub>max</sub>", 1, 0),
    "volume_plus": ("V", "V", 0),
    "uv": ("|∫uv dV|", "V", 2),
    "energy_plus": ("∫½|u|² dV", "V", 2),
    "uv_per_volume": ("|∫uv dV| / V", 0, 2),
    "energy_per_volume": ("∫½|u|² dV / V", 0, 2),
    **{component: (component, 0, 1) for component in "uvw"},
    "lifetime": ("lifetime", 1, -1),
    "mean": ("mean U", 0, 1),
    "rms": ("rms", 0, 1),
    "stress": ("uv", 0, 2),
    "importance": ("|SHAP|", 0, 2),
    "importance_per_volume": ("|SHAP| / V", "-V", 2),
}
_UNITS = {"wall units": ("ν/u<sub>τ</sub>", "u<sub>τ</sub>"), "SI units": ("m", "m/s")}


class AxisTitles:
    """Axis titles, in a catalog's units."""

    def __init__(self, catalog: Catalog, family: str = "q") -> None:
        settings = catalog.series_run.settings
        self.is_plane = len(settings["grid"]["z"]["points"]) == 1
        self._units = _UNITS.get(settings["units"])
        explained = catalog.current("explain").get(family)
        self._scaled_loss = explained is not None and explained.settings["loss"] == "points"

    def __call__(self, column: str) -> str:
        symbol, length, velocity = _QUANTITIES[column]
        if self.is_plane:
            symbol = symbol.replace("V", "S")
        if isinstance(length, str):
            length = int(length.replace("V", "2" if self.is_plane else "3"))
        if self._units is None:
            return f"{symbol} [data units]"
        if self._scaled_loss and column.startswith("importance"):
            velocity = 0
        if column == "lifetime":
            return f"{symbol} [{'s' if self._units[0] == 'm' else 'ν/u<sub>τ</sub><sup>2</sup>'}]"
        powers = zip(self._units[::-1], (velocity, length), strict=True)
        return f"{symbol} [{' '.join(_power(unit, n) for unit, n in powers if n) or '–'}]"


def _power(unit: str, n: int) -> str:
    return (
        unit
        if n == 1
        else f"{f'({unit})' if unit.startswith(('ν/', 'm/')) else unit}<sup>{n}</sup>"
    )
