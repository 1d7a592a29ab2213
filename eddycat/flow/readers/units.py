"""The units that files name, in SI."""

import re

_METRES = {
    **dict.fromkeys(["m", "meter", "metre"], 1.0),
    **dict.fromkeys(["cm", "centimeter", "centimetre"], 1e-2),
    **dict.fromkeys(["mm", "millimeter", "millimetre"], 1e-3),
    **dict.fromkeys(["um", "µm", "μm", "micron", "micrometer", "micrometre"], 1e-6),
    **dict.fromkeys(["in", "inch", "inches"], 0.0254),
    **dict.fromkeys(["ft", "foot", "feet"], 0.3048),
    "km": 1e3,
}
_SECONDS = {
    **dict.fromkeys(["s", "sec", "second"], 1.0),
    **dict.fromkeys(["ms", "millisecond"], 1e-3),
    **dict.fromkeys(["us", "µs", "μs", "microsecond"], 1e-6),
    **dict.fromkeys(["min", "minute"], 60.0),
    **dict.fromkeys(["h", "hour"], 3600.0),
    "day": 86400.0,
    "nanosecond": 1e-9,
}


def metres(unit: str | None) -> float | None:
    """None for pixels, for no unit, and for any that is not a length."""
    return _look_up(_METRES, unit or "")


def seconds(unit: str | None) -> float | None:
    """Also of `seconds since 2020-01-01`."""
    return _look_up(_SECONDS, (unit or "").partition(" since ")[0])


def metres_per_second(unit: str | None) -> float | None:
    """Of `mm/s` or `mm s-1`."""
    match = re.fullmatch(
        r"(\w+)\s*(?:/\s*(\w+)|[\s.*]\s*(\w+)(?:\^|\*\*)?-1)", (unit or "").strip()
    )
    length, time = (metres(match[1]), seconds(match[2] or match[3])) if match else (None, None)
    return length / time if length and time else None


def require_units(length: str, velocity: str) -> list[str]:
    if metres(length) is None or metres_per_second(velocity) is None:
        raise ValueError("give a unit of length and one of velocity, such as mm,m/s")
    return [length, velocity]


def _look_up(table: dict[str, float], unit: str) -> float | None:
    unit = unit.strip().lower()
    return table.get(unit) or (table.get(unit.removesuffix("s")) if len(unit) > 3 else None)
