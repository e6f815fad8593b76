"""Quantities as people write them in experiments and import descriptions."""

from __future__ import annotations

import re
from fractions import Fraction

from .errors import JoulelabError

DAY_S = 86400
_SECONDS = {"us": Fraction(1, 10**6), "ms": Fraction(1, 1000), "": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": DAY_S}
_KHZ = {"khz": 1, "mhz": 1000, "ghz": 10**6}


def _read(value: object, units: dict, noun: str, examples: str) -> Fraction:
    match = re.fullmatch(r"\s*([0-9]{1,18}(?:\.[0-9]{1,18})?)\s*([a-z%]*)\s*", str(value).lower())
    if not match or match[2] not in units:
        raise JoulelabError(f"{value!r} is not {noun}. Write it like {examples}.")
    return Fraction(match[1]) * units[match[2]]


def byte_units(kb: int = 1024, kib: int = 1024) -> dict[str, int]:
    """Bytes by unit, in lower case. In experiments, 1k, 1kB and 1KiB are all 1024 bytes, as fio users mean them."""
    bases = {"": 1024, "b": kb, "ib": kib}
    return {"": 1, "b": 1, **{p + end: bases[end] ** power for power, p in enumerate("kmgtp", 1) for end in bases}}


def size(value: object, kib: int = 1024) -> int:
    """In bytes."""
    count = _read(value, byte_units(kib=kib), "a size", "512, 32k, 4M or 5G")
    if count.denominator != 1:
        raise JoulelabError(f"{value!r} is not a whole number of bytes. Use a smaller unit.")
    return int(count)


def duration(value: object) -> float:
    """In seconds, which is also what a bare number means."""
    return float(_read(value, _SECONDS, "a duration", "500ms, 20s, 5min or 3h"))


def frequency_khz(value: object) -> int:
    return round(_read(value, _KHZ, "a frequency with its unit", "800MHz or 3.6GHz"))


def fraction(value: object) -> float:
    """A percentage, as a fraction."""
    return float(_read(value, {"%": Fraction(1, 100)}, "a percentage", "50%"))


def accuracy(value: object) -> float:
    if (part := fraction(str(value).lstrip("±"))) >= 1:
        raise JoulelabError("it is how far the meter may read high or low, such as 1%, and must be below 100%.")
    return part


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def show_bytes(count: float) -> str:
    for unit, scale in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= scale:
            return f"{count / scale:.1f} {unit}"
    return f"{count:.0f} bytes"


def show_duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 120:
        return f"{seconds:.0f} s"
    if seconds > 2 * DAY_S:
        return f"{seconds / DAY_S:.1f} days".replace(".0", "")
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02} min"
