"""A policy's frequency limits: its range with boost and without, and whether the kernel or the owner narrowed it.

scaling_min_freq and scaling_max_freq show the outcome of all requests. A limit of the kernel's that was saved and
written back would become the owner's, and outlast its cause.
"""

from __future__ import annotations

import os
import time
from pathlib import Path

from ..._model.cpu import CpuState
from ..._system import sysfs

_PSTATE_KHZ = 100_000


def table_khz(policy: Path) -> list[int]:
    return sorted({int(word) for word in sysfs.words(policy / "scaling_available_frequencies")})


def whole_table_khz(policy: Path) -> list[int]:
    """With the entries that need boost."""
    return sorted({*table_khz(policy), *map(int, sysfs.words(policy / "scaling_boost_frequencies"))})


def _counted_by_intel(policy: Path) -> tuple[int, int] | None:
    """The base and turbo frequencies, from intel_pstate's count of P-states and its percentage of turbo ones."""
    driver = policy.parents[1] / "intel_pstate"
    count, percent = sysfs.number(driver / "num_pstates"), sysfs.number(driver / "turbo_pct")
    lowest = sysfs.number(policy / "cpuinfo_min_freq")
    if not count or percent is None or not lowest:
        return None
    # The driver's own arithmetic, which has eight bits of fraction.
    plain = [n for n in range(1, count + 1) if 100 - ((n << 8) // count * 100 >> 8) == percent]
    if len(plain) != 1:
        return None
    ends = lowest + (plain[0] - 1) * _PSTATE_KHZ, lowest + (count - 1) * _PSTATE_KHZ
    # Some Atoms have steps of another size.
    return ends if sysfs.number(policy / "cpuinfo_max_freq") in ends else None


def base_khz(policy: Path) -> int | None:
    """The highest frequency without boost, of a policy that has no table."""
    if told := sysfs.number(policy / "base_frequency"):
        return told
    if counted := _counted_by_intel(policy):
        return counted[0]
    first = next(iter(sysfs.words(policy / "related_cpus")), "")
    nominal_mhz = sysfs.number(policy.parents[1] / f"cpu{first}/acpi_cppc/nominal_freq")
    return nominal_mhz * 1000 if nominal_mhz else None


def boosted_khz(policy: Path) -> int:
    """The highest with boost, of such a policy. While boost is off, newer kernels lower cpuinfo_max_freq to base."""
    counted = _counted_by_intel(policy)
    told = (sysfs.number(policy / name) or 0 for name in ("cpuinfo_max_freq", "amd_pstate_max_freq"))
    return max(*told, counted[1] if counted else 0)


def top_khz(policy: Path, boost: bool | None) -> int:
    """What scaling_max_freq reads when nobody has asked for a limit."""
    table = whole_table_khz(policy)
    limits = [sysfs.number(policy / "cpuinfo_max_freq"), sysfs.number(policy / "bios_limit"), max(table, default=0)]
    if boost is False and not table:
        limits.append(base_khz(policy))
    return min((limit for limit in limits if limit), default=0)


def bottom_khz(policy: Path) -> int:
    return max(sysfs.number(policy / "cpuinfo_min_freq") or 0, min(table_khz(policy), default=0))


def _by_percent(policy: Path, end: str, khz: int) -> bool:
    """In its passive mode, intel_pstate turns min_perf_pct and max_perf_pct into such requests."""
    percent = sysfs.number(policy.parents[1] / f"intel_pstate/{end}_perf_pct")
    if percent is None or sysfs.read(policy / "scaling_driver") != "intel_cpufreq":
        return False
    asked = boosted_khz(policy) * percent / 100
    return khz < asked + _PSTATE_KHZ if end == "min" else percent < 100 and khz > asked - _PSTATE_KHZ


def explains_floor(policy: Path, khz: int) -> bool:
    return _by_percent(policy, "min", khz)


def explains_cap(root: Path, policy: Path, khz: int) -> bool:
    """A cooling state counts steps down from the top of the table."""
    coolers = (
        path for path in root.glob("class/thermal/cooling_device*") if "cpufreq" in (sysfs.read(path / "type") or "")
    )
    steps = whole_table_khz(policy)[::-1]
    by_heat = khz in steps and any(sysfs.number(path / "cur_state") == steps.index(khz) for path in coolers)
    return by_heat or _by_percent(policy, "max", khz)


def probe_the_rest(policies: dict[str, Path], state: CpuState, wait_s: float) -> None:
    """Lifts each limit that no file explains, for a moment. One that stays is the kernel's, which `state` then says."""
    lifted = []
    try:
        for name, found in state["policies"].items():
            low, high = policies[name] / "scaling_min_freq", policies[name] / "scaling_max_freq"
            ends = (
                (found["floored"], low, found["min_khz"], found["range_khz"][0]),
                (found["capped"], high, found["max_khz"], found["range_khz"][1]),
            )
            for is_limited, path, khz, open_khz in ends:
                if is_limited and khz and os.access(path, os.W_OK):
                    sysfs.write(path, open_khz)
                    lifted.append((name, path, khz))
        deadline = time.monotonic() + wait_s
        while any(sysfs.number(path) == khz for _name, path, khz in lifted) and time.monotonic() < deadline:
            time.sleep(0.01)
    finally:
        stayed = [sysfs.number(path) == khz for _name, path, khz in lifted]
        for (name, path, khz), is_imposed in zip(lifted, stayed):
            if not is_imposed:
                sysfs.write(path, khz)
            elif path.name == "scaling_min_freq":
                state["policies"][name]["floored"] = False
            else:
                state["policies"][name]["capped"] = False
