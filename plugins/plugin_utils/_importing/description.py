"""Reads an import description: the rules that its schema cannot state, its values in plain units, and its files."""

from __future__ import annotations

import glob
import math
import os
import re
from pathlib import Path
from typing import Any

from ...module_utils._model import units
from ...module_utils._model.errors import JoulelabError
from .. import _documents
from .._documents import Keys, UserDocument
from . import dates, logs

_NO_FACTORS = ("node", "disk", "repetition", "start", "end", "seconds", "bytes", "operations")
_ONLY_WITH_CLOCK = ("timezone", "start", "date", "date_order", "clock_offset", "powers", "joules")
# A week at 10 Hz is six million rows, which leaves 177 bytes for each.
LARGEST_BYTES = 2**30


def load(path: Path) -> UserDocument:
    document = _documents.load(path, "import")
    data = document.data
    if not any(data.get(section) for section in ("runs", "idle", "meters")):
        document.fail([], "there is nothing to import. List `runs`, `meters` or both.")
    for section, check in (("runs", _runs), ("idle", _idle), ("meters", _meter)):
        for position, entry in enumerate(data.setdefault(section, [])):
            _common(document, [section, position], entry)
            check(document, [section, position], entry)
    return document


def _common(document: UserDocument, keys: Keys, entry: dict[str, Any]) -> None:
    _finite(document, keys, entry)
    entry |= {key: str(entry[key]) for key in ("name", "node", "disk") if isinstance(entry.get(key), int)}
    if "timezone" in entry:
        document.convert([*keys, "timezone"], dates.zone, entry["timezone"])


def _finite(document: UserDocument, keys: Keys, value: Any) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        document.fail(keys, f"{value} is not a usable number.")
    for key, inner in value.items() if isinstance(value, dict) else ():
        _finite(document, [*keys, key], inner)


def _runs(document: UserDocument, keys: Keys, entry: dict[str, Any]) -> None:
    for name in entry.get("factors", {}):
        if name in _NO_FACTORS:
            document.fail([*keys, "factors", name], f"{name!r} cannot be a factor's name. Choose another.")
    if "ramp_time" in entry:
        entry["ramp_time"] = document.convert([*keys, "ramp_time"], units.duration, entry["ramp_time"])
    if "start" in entry and "end" in entry:
        document.fail([*keys, "end"], "give `start` or `end`, not both: `seconds` supplies the other.")


def _idle(document: UserDocument, keys: Keys, entry: dict[str, Any]) -> None:
    for edge in ("start", "end"):
        with document.at([*keys, edge]):
            entry[edge] = dates.instant(entry[edge], entry.get("timezone"))
    if entry["end"] <= entry["start"]:
        document.fail([*keys, "end"], "the end must come after the start.")


def _meter(document: UserDocument, keys: Keys, entry: dict[str, Any]) -> None:
    def refuse(names: tuple[str, ...], why: str) -> None:
        for name in names:
            if name in entry:
                document.fail([*keys, name], f"`{name}` {why}")

    kinds = [kind for kind in logs.KINDS if kind in entry]
    if kinds not in (["watts"], ["volts", "amps"], ["joules"]):
        document.fail(keys, "a meter needs `watts`, or `volts` and `amps`, or `joules`: one of the three.")
    entry |= {kind: {"column": entry[kind]} for kind in kinds if isinstance(entry[kind], str)}
    if "ac" in entry:
        refuse(("dc",), "and `ac` say the same thing. Keep `ac`.")
    if "scale" in entry and any(isinstance(entry[kind], dict) and "scale" in entry[kind] for kind in kinds):
        refuse(("scale",), "is given twice, for the meter and for its column. Keep one.")
    if ("file" in entry) != bool(logs.columns(entry)):
        document.fail(keys, "a `file` and a quantity with a `column` go together. A constant reading has neither.")
    if "node" in entry:
        refuse(("powers",), "is for a meter on several nodes. Give it or `node`, not both.")
    if "joules" in entry:
        refuse(("reading", "resolution_w"), "is for readings of power. Leave it out for a counter.")
    else:
        refuse(("wraps_at",), "is for a counter, given as `joules`.")
    if "file" not in entry:
        refuse(("join", "time", "clock_offset", "reading", "scale"), "needs a `file`.")
    if "join" in entry:
        refuse(_ONLY_WITH_CLOCK, "is for samples with a clock. Leave it out with `join: key`.")
        if "interval" not in entry:
            document.fail(keys, "samples with no clock need the `interval` between them, such as 500ms.")
    else:
        refuse(("idle",), "picks rows under `join: key`. For a log with a clock, list its idle times at the top level.")
    readers = {"interval": _positive, "period": _positive, "clock_offset": _signed, "accuracy": units.accuracy}
    for name, read in readers.items():
        if name in entry:
            entry[name] = document.convert([*keys, name], read, entry[name])
    if "start" in entry:
        with document.at([*keys, "start"]):
            dates.instant(entry["start"], entry.get("timezone", "UTC"))
    if "date" in entry:
        document.convert([*keys, "date"], dates.midnight, entry["date"])
    if not isinstance(entry.get("time", {}), dict):
        entry["time"] = {"column": entry["time"]}
    if "scale" in entry:  # it applies to the product, so to one of its columns
        entry |= {k: {**entry[k], "scale": entry.pop("scale", 1)} for k in kinds if isinstance(entry[k], dict)}
    if "powers" in entry:
        entry["powers"] = list(map(str, entry["powers"]))


def _positive(value: object) -> float:
    if not (seconds := units.duration(value)):
        raise JoulelabError("it must be longer than zero.")
    return seconds


def _signed(value: object) -> float:
    text = str(value).strip()
    return (-1 if text.startswith("-") else 1) * units.duration(re.sub(r"^[+-]", "", text))


def find_files(folder: Path, patterns: str | list[str]) -> list[Path]:
    """Returns the files for each name or wildcard, with run2 before run10."""
    found: list[Path] = []
    for pattern in map(os.path.expanduser, [patterns] if isinstance(patterns, str) else patterns):
        names = [pattern] if (folder / pattern).is_file() else glob.glob(pattern, root_dir=folder, recursive=True)
        paths = [folder / name for name in sorted(names, key=_natural) if (folder / name).is_file()]
        if not paths:
            raise JoulelabError(f"No file matches {folder / pattern}. Paths start at the description's folder.")
        found += paths
    for path in found:
        if path.stat().st_size > LARGEST_BYTES:
            raise JoulelabError(
                f"{path} has {path.stat().st_size / 2**30:.2f} GiB, and the limit is {LARGEST_BYTES // 2**30} GiB. "
                "Cut it to the time of the runs, or split it and name the parts with a wildcard."
            )
    return list(dict.fromkeys(found))


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)
