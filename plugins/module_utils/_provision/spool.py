"""Reads a running Telegraf's spool, and the errors in its log."""

from __future__ import annotations

import base64
import gzip
import io
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from .._embedded.process import wait_for
from .._embedded.service import Service
from .._model.maps import ModuleResult

_LONGEST_WAIT_S = 120


def _flush(service: Service) -> None:
    def state() -> object:
        with suppress(OSError):
            return (service.runtime_dir / "spool" / "points.lp").stat().st_mtime_ns
        return None

    pid, before = service.pid(), state()
    if pid:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGUSR1)
        wait_for(lambda: state() != before, 1)
        time.sleep(0.05)  # for the rest of the batch


def _points(directory: Path, start: float, end: float) -> bytes:
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=1) as output:
        # The current file comes first: if it is rotated meanwhile, the listing still finds it.
        for pattern in ("points.lp", "points.*.lp"):
            for path in directory.glob(pattern):
                with suppress(FileNotFoundError), path.open("rb") as stream:
                    if os.fstat(stream.fileno()).st_mtime < start:
                        continue
                    for line in stream:
                        stamp = line[line.rfind(b" ") + 1 : -1]
                        if line.endswith(b"\n") and stamp.isdigit() and start <= int(stamp) / 1e9 <= end:
                            output.write(line)
    return packed.getvalue()


def read(runtime_dir: str, start: float | None, end: float | None, delay_s: float) -> ModuleResult:
    """Returns Telegraf's state, its newest errors and the spooled points, once those up to `end` have arrived."""
    service = Service("telegraf", Path(runtime_dir))
    if end is not None and service.pid():
        time.sleep(min(max(end + delay_s - time.time(), 0), _LONGEST_WAIT_S))
    _flush(service)
    result: ModuleResult = {
        "running": service.pid() is not None,
        "started_at": service.started_at(),
        "now": time.time(),
    }
    result["errors"] = list(dict.fromkeys(reversed(service.errors())))[:300]
    if start is not None and end is not None:
        result["points"] = base64.b64encode(_points(service.runtime_dir / "spool", start, end)).decode()
    return result
