"""Where each of the CPU's knobs is in sysfs, and what it is set to."""

from __future__ import annotations

from pathlib import Path

from ..._model.cpu import CpuState, PolicyState
from ..._system import sysfs
from . import limits

# These drivers choose the frequency themselves, and take no generic governor.
SELF_GOVERNING = ("intel_pstate", "amd-pstate-epp")
EPP = "energy_performance_preference"


def base(root: Path) -> Path:
    return root / "devices/system/cpu"


def cpus(root: Path) -> dict[int, Path]:
    return sysfs.numbered(base(root), "cpu")


def online(root: Path) -> list[int]:
    """A CPU that cannot be unplugged has no `online` file."""
    return [cpu for cpu, path in cpus(root).items() if sysfs.read(path / "online") != "0"]


def related(policy: Path) -> list[int]:
    return [int(cpu) for cpu in sysfs.words(policy / "related_cpus")]


def policies(root: Path) -> dict[str, Path]:
    """Those with a CPU online."""
    running = set(online(root))
    found = sysfs.numbered(base(root) / "cpufreq", "policy").values()
    return {path.name: path for path in found if running.intersection(related(path))}


def tunables_dir(policy: Path, governor: str) -> Path:
    """The driver decides whether a governor's tunables are per policy or global."""
    return policy / governor if (policy / governor).is_dir() else policy.parent / governor


def tunables(policy: Path, governor: str) -> dict[str, str]:
    files = [path for path in sorted(tunables_dir(policy, governor).glob("*")) if path.stat().st_mode & 0o200]
    return {path.name: value for path in files for value in [sysfs.read(path)] if value is not None}


def boost_switch(root: Path) -> tuple[Path, str, str] | None:
    """The global switch, with the values that mean on and off."""
    for name, on, off in (("intel_pstate/no_turbo", "0", "1"), ("cpufreq/boost", "1", "0")):
        if sysfs.read(base(root) / name) in (on, off):
            return base(root) / name, on, off
    return None


def idle_states(cpu: Path) -> dict[str, Path]:
    """Each state's `disable` file by the state's name, shallowest first."""
    states = sysfs.numbered(cpu / "cpuidle", "state").values()
    return {sysfs.read(path / "name") or path.name: path / "disable" for path in states}


def perf_pct_files(root: Path) -> list[Path]:
    """intel_pstate's floor and ceiling for all CPUs, in percent of the turbo frequency."""
    return [base(root) / f"intel_pstate/{end}_perf_pct" for end in ("min", "max")]


def _policy_state(root: Path, policy: Path, boost: bool | None) -> PolicyState:
    governor = sysfs.read(policy / "scaling_governor") or ""
    min_khz, max_khz = sysfs.number(policy / "scaling_min_freq"), sysfs.number(policy / "scaling_max_freq")
    bottom, top = limits.bottom_khz(policy), limits.top_khz(policy, boost)
    return {
        "governor": governor,
        "tunables": tunables(policy, governor) if governor else {},
        "min_khz": min_khz,
        "max_khz": max_khz,
        "range_khz": [bottom, top],
        "floored": (min_khz or 0) > bottom and not limits.explains_floor(policy, min_khz or 0),
        "capped": (max_khz or 0) < top and not limits.explains_cap(root, policy, max_khz or 0),
        "setspeed_khz": sysfs.number(policy / "scaling_setspeed") if governor == "userspace" else None,
        "epp": sysfs.read(policy / EPP),
        "boost": {"1": True, "0": False}.get(sysfs.read(policy / "boost") or ""),
    }


def state(root: Path) -> CpuState:
    switch = boost_switch(root)
    running = online(root)
    paths = cpus(root)
    boost = sysfs.read(switch[0]) == switch[1] if switch else None
    percents = [percent for percent in map(sysfs.number, perf_pct_files(root)) if percent is not None]
    return {
        "smt": {"on": True, "off": False}.get(sysfs.read(base(root) / "smt/control") or ""),
        "online": running,
        "boost": boost,
        "perf_pct": percents if len(percents) == 2 else None,
        "policies": {name: _policy_state(root, path, boost) for name, path in policies(root).items()},
        "idle_states": {
            str(cpu): {name: sysfs.read(path) == "0" for name, path in idle_states(paths[cpu]).items()}
            for cpu in running
        },
    }
