"""Reads request traces, and writes them anew so that they name our test files and nothing else."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...module_utils._model.errors import JoulelabError
from ...module_utils._model.experiment import Details
from ...module_utils._workloads.fio_job import test_file
from .._documents import encoding_of, read_bytes

_MAX_REQUEST_BYTES = 2**30
_HEADER = re.compile(r"fio version ([23]) iolog")
_ENTRY = re.compile(r"(?:(?P<file>.+?)\s+)?(?P<action>[a-z]+)(?:\s+(?P<offset>[0-9]+)(?:\s+(?P<length>[0-9]+))?)?")


class TraceEntry(NamedTuple):
    file: str
    action: str
    offset: int  # or microseconds, for a wait
    length: int


def rewrite(paths: list[Path], files: dict[str, bytes]) -> Details:
    """Adds one fio log for each trace to `files`, and returns the details of the workload."""
    details = Details(logs=[], files={}, bytes=0, write_bytes=0, operations=0, waits_s=0, aligned=True)
    ours: dict[str, str] = {}  # clients that name the same file share it
    for path in paths:
        entries, used, waits_us = [], {}, 0
        for request in _read(path):
            if request.action == "wait":
                waits_us += request.offset
                continue
            name = ours.setdefault(request.file, f"data.{len(ours)}")
            used[name] = test_file(name)
            entries.append((waits_us, f"{used[name]} {request.action} {request.offset} {request.length}"))
            details["files"][name] = max(details["files"].get(name, 4096), request.offset + request.length)
            if request.action in ("read", "write"):
                details["bytes"] += request.length
                details["write_bytes"] += request.length * (request.action == "write")
                details["operations"] += 1
                details["aligned"] &= not (request.offset % 512 or request.length % 512)
        if not any(" read " in line or " write " in line for _time, line in entries):
            raise JoulelabError(f"{path} has no reads or writes. Add lines like 'read 0 4096'.")
        entries[:0] = [(0, f"{name} {action}") for name in used.values() for action in ("add", "open")]
        # fio's own `wait` counts milliseconds from the program's start, whatever its manual says. Time stamps
        # work, but need fio 3.31, and one of 0 is passed over.
        lines = [f"{time_us + 1} {line}" if waits_us else line for time_us, line in entries]
        text = "\n".join([f"fio version {3 if waits_us else 2} iolog", *lines, ""]).encode()
        details["logs"].append(f"trace-{hashlib.sha256(text).hexdigest()[:12]}.iolog")
        details["waits_s"] = max(details["waits_s"], waits_us / 1e6)
        files[details["logs"][-1]] = text
    return details


def _read(path: Path) -> Iterator[TraceEntry]:
    if not path.is_file():
        raise JoulelabError(f"cannot read {path}: there is no such file. Paths start at the experiment's folder.")
    lines = read_bytes(path, most_mb=200).decode(encoding_of(path)).splitlines()
    stamped, clock_us = False, 0
    for number, line in enumerate(map(str.strip, lines), 1):
        if header := _HEADER.fullmatch(line):
            stamped = header[1] == "3"
        if header or not line or line.startswith("#"):
            continue
        stamp, rest = [*line.split(None, 1), ""][:2] if stamped else ("0", line)
        entry = _ENTRY.fullmatch(rest)
        if entry and entry["action"] in ("add", "open", "close"):
            continue
        request = entry and TraceEntry(
            entry["file"] or "", entry["action"], int(entry["offset"] or 0), int(entry["length"] or 0)
        )
        if not request or not stamp.isdecimal() or not _sound(request):
            raise JoulelabError(
                f"{path}, line {number}: cannot replay '{line:.60}'. "
                "Write 'read OFFSET LENGTH' or 'write OFFSET LENGTH' in bytes, 'sync', or 'wait MICROSECONDS'."
            )
        if int(stamp) > clock_us:
            yield TraceEntry(request.file, "wait", int(stamp) - clock_us, 0)
            clock_us = int(stamp)
        yield request


def _sound(request: TraceEntry) -> bool:
    if request.action in ("read", "write"):
        return 0 < request.length <= _MAX_REQUEST_BYTES
    return request.action in ("sync", "datasync", "wait")
