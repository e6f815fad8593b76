"""What a process costs."""

from __future__ import annotations

import os
import subprocess
import sys
import time


def timed(arguments: list[str]) -> tuple[float, float]:
    """Seconds and peak megabytes of a fresh Python process."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:
        _pid, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"python {' '.join(arguments)} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6
