"""What a machine's CPUs offer, and how they are set. Planning works from this alone."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any, Mapping

from ..._model.cpu import CpuOffer, PolicyOffer
from ..._system import sysfs
from . import limits, tree

PREFERENCES = ["performance", "balance_performance", "balance_power", "power"]


def _loadable_governors(root: Path) -> list[str]:
    """A governor built as a module is not listed until it is loaded, which choosing it does."""
    drivers = root.parent / "lib/modules" / os.uname().release / "kernel/drivers/cpufreq"
    names = {path.name.split(".")[0][len("cpufreq_") :] for path in drivers.glob("cpufreq_*.ko*")}
    return sorted(names & {"conservative", "ondemand", "performance", "powersave", "userspace"})


def _preferences(policy: Path) -> list[str]:
    # `default` is left out because it reads back as another name, so it could not be verified.
    listed = [word for word in sysfs.words(policy / "energy_performance_available_preferences") if word != "default"]
    # amd-pstate hides the others while the governor is `performance`.
    return PREFERENCES if listed == ["performance"] else listed


def _policy(policy: Path, now: Mapping[str, Any], loadable: list[str], can_boost: bool) -> PolicyOffer:
    driver = sysfs.read(policy / "scaling_driver")
    governors = sysfs.words(policy / "scaling_available_governors")
    table = limits.table_khz(policy)
    has_turbo_entry = len(table) > 1 and table[-1] - table[-2] == 1000
    if has_turbo_entry:
        # acpi-cpufreq's stand-in for the whole turbo range: not a frequency that the CPU would run at.
        table.pop()
    return {
        "cpus": tree.related(policy),
        "driver": driver,
        "governors": sorted({*governors, *([] if driver in tree.SELF_GOVERNING else loadable)}),
        "governor": now["governor"],
        "tunables": now["tunables"],
        "frequencies_khz": table,
        "min_khz": table[0] if table else sysfs.number(policy / "cpuinfo_min_freq") or 0,
        "max_khz": table[-1] if table else limits.boosted_khz(policy),
        "base_khz": limits.base_khz(policy),
        "top_step_boosts": driver == "acpi-cpufreq" and can_boost and not has_turbo_entry,
        "limits_khz": [now["min_khz"], now["max_khz"]],
        "epp": now["epp"],
        "epp_choices": _preferences(policy),
    }


def _is_second_thread(cpu: int, path: Path) -> bool:
    first = re.match(r"\d+", sysfs.read(path / "topology/thread_siblings_list") or "")
    return first is not None and int(first.group()) != cpu


def describe(root: Path) -> CpuOffer:
    now = tree.state(root)
    cpus = tree.cpus(root)
    policies = tree.policies(root)
    loadable = _loadable_governors(root)
    knobs = [path / "scaling_governor" for path in policies.values()] or [path / "online" for path in cpus.values()]
    knobs += [path for cpu in list(cpus.values())[:1] for path in tree.idle_states(cpu).values()]
    idle_states: dict[str, bool] = {}
    for states in now["idle_states"].values():
        idle_states.update(states)
    return {
        "policies": {
            name: _policy(path, now["policies"][name], loadable, now["boost"] is not None)
            for name, path in policies.items()
        },
        "writable": any(os.access(path, os.W_OK) for path in knobs),
        "boost": now["boost"],
        "smt": now["smt"],
        "idle_states": list(idle_states),
        "idle_states_enabled": [name for name, enabled in idle_states.items() if enabled],
        "cpus": list(cpus),
        "online": now["online"],
        "always_online": [cpu for cpu, path in cpus.items() if not (path / "online").exists()],
        "second_threads": [cpu for cpu, path in cpus.items() if _is_second_thread(cpu, path)],
    }
