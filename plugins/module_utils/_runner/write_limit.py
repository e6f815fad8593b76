"""Ends fio once it has written the bytes that the plan allows. fio ignores its own limits in a time_based job."""

from __future__ import annotations

import subprocess
import threading
import time
from pathlib import Path
from typing import Callable, Iterable

_FASTEST_BYTES_PER_S = 16e9  # the counters are read no sooner than such a disk could reach the limit
_SHORTEST_PAUSE_S = 0.005
_MORE_THAN_MESSAGES = 2**20


class WriteLimit:
    def __init__(self, limit: float | None, pids: Callable[[], Iterable[int]]) -> None:
        """With no limit, nothing is watched."""
        self._left, self._pids = limit, pids
        self.reached_at: float | None = None

    def watch(self, process: subprocess.Popen) -> None:
        """Watches in a thread. A process that is watched later gets what the earlier ones have left."""
        if self._left is not None:
            threading.Thread(target=self._watch, args=(process, self._left + self._written()), daemon=True).start()

    def _watch(self, process: subprocess.Popen, end: float) -> None:
        while (left := end - self._written()) > 0:
            self._left = min(left, self._left or 0)
            time.sleep(max(left / _FASTEST_BYTES_PER_S, _SHORTEST_PAUSE_S))
            if process.returncode is not None:
                return
        self.reached_at = time.time()
        process.terminate()  # all of fio's jobs then stop, flush and report

    def _written(self) -> int:
        return sum(map(_written_by, self._pids()))


def _written_by(pid: int) -> int:
    """The bytes of write calls, or of pages if it makes none, as with libaio. Pages alone overstate small writes."""
    try:
        counts = dict(line.split(": ") for line in Path(f"/proc/{pid}/io").read_text().splitlines())
    except OSError:  # it has ended, and its parent has taken over its counts
        return 0
    return int(counts["wchar" if int(counts["wchar"]) > _MORE_THAN_MESSAGES else "write_bytes"])
