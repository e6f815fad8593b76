"""A small daemon for the `userspace` governor: full speed when a policy is busy, one step down when it is not.

Usage: frequency_daemon.py SYSFS
"""

from __future__ import annotations

import sys
import time
from pathlib import Path

PERIOD_S = 1.0
BUSY_ABOVE = 0.8
IDLE_BELOW = 0.2


def ticks() -> dict[str, tuple[int, int]]:
    """By CPU number: the time spent idle, and in all."""
    rows = (line.split() for line in Path("/proc/stat").read_text().splitlines() if line.startswith("cpu"))
    return {row[0][3:]: (int(row[4]) + int(row[5]), sum(map(int, row[1:9]))) for row in rows}


def steps_khz(policy: Path) -> list[int]:
    table = policy / "scaling_available_frequencies"
    if table.exists():
        return sorted(map(int, table.read_text().split()))
    low, high = (int((policy / f"cpuinfo_{end}_freq").read_text()) for end in ("min", "max"))
    return [*range(low, high, 200_000), high]


def main(sysfs: Path) -> None:
    tables = {policy: steps_khz(policy) for policy in sysfs.glob("devices/system/cpu/cpufreq/policy*")}
    levels = dict.fromkeys(tables, 0)
    before = ticks()
    while True:
        for policy, table in tables.items():
            (policy / "scaling_setspeed").write_text(str(table[levels[policy]]))
        time.sleep(PERIOD_S)
        now = ticks()
        busy = {cpu: 1 - (now[cpu][0] - idle) / max(1, now[cpu][1] - total) for cpu, (idle, total) in before.items()}
        before = now
        for policy, table in tables.items():
            load = max(busy.get(cpu, 0) for cpu in (policy / "affected_cpus").read_text().split())
            if load > BUSY_ABOVE:
                levels[policy] = len(table) - 1
            elif load < IDLE_BELOW:
                levels[policy] = max(0, levels[policy] - 1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
