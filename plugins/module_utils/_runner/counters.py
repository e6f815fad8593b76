"""The node's own counters, read at both edges of a window."""

from __future__ import annotations

import os
import resource
import time
from pathlib import Path

from .._knobs.cpu import counters
from .._model.window import Window
from .._system.drives import Drives

_CLOCK_STEP_S = 0.005
_BLOCK_BYTES = 512


class WindowCounters:
    """Takes the first reading when it is made."""

    def __init__(self, sysfs: Path, drives: Drives | None) -> None:
        self._sysfs, self._drives, self._device = sysfs, drives, drives.measured if drives else None
        self._frequency = counters.read(sysfs)
        self._block = self._device.read() if self._device else {}
        self._of_drives = drives.read() if drives else {}
        self._ticks = _cpu_ticks()
        self._own = resource.getrusage(resource.RUSAGE_CHILDREN)
        self._monotonic, self._wall = time.monotonic(), time.time()

    def close(self, window: Window) -> None:
        """Puts the differences into the window. Wait for the workload first, so that its CPU time counts as ours."""
        elapsed_s = time.monotonic() - self._monotonic
        step_s = time.time() - self._wall - elapsed_s
        window.observed_khz, window.throttle_events = counters.between(self._frequency, counters.read(self._sysfs))
        busy, user_ticks = {}, 0
        for cpu, after in _cpu_ticks().items():
            spent = [now - then for now, then in zip(after, self._ticks.get(cpu, after))]
            user, nice, _system, idle, waiting = spent[:5]
            user_ticks += user + nice
            if sum(spent):
                busy[cpu] = round(100 * (1 - (idle + waiting) / sum(spent)), 1)
        own = resource.getrusage(resource.RUSAGE_CHILDREN)
        # Only user time can be called foreign: the kernel's threads work for the workload too.
        foreign_s = user_ticks / os.sysconf("SC_CLK_TCK") - (own.ru_utime - self._own.ru_utime)
        if self._device:
            window.device = {key: now - self._block[key] for key, now in self._device.read().items() if self._block}
            window.device_unchecked = self._device.why_absent
        window.drives = self._drives.since(self._of_drives) if self._drives else []
        window.fetched_bytes = (own.ru_inblock - self._own.ru_inblock) * _BLOCK_BYTES or None
        window.cpu_busy_percent = busy
        window.foreign_cpu_percent = round(max(0, 100 * foreign_s / elapsed_s), 1) if elapsed_s > 0.2 else None
        window.clock_step_s = step_s if abs(step_s) > _CLOCK_STEP_S else None


def _cpu_ticks() -> dict[str, list[int]]:
    rows = (line.split() for line in Path("/proc/stat").read_text().splitlines())
    return {row[0]: [int(count) for count in row[1:9]] for row in rows if row[0][:3] == "cpu" and row[0][3:]}
