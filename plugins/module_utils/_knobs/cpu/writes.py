"""The writes that take the CPUs to a state, in an order that every driver accepts."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping

from ..._model.cpu import CpuState
from ..._model.errors import JoulelabError
from ..._system import sysfs
from . import limits, tree

_NO_LIMIT_KHZ = 2**31 - 1  # the request that a policy starts with


def _tunables(policy: Path, governor: str, values: dict[str, str]) -> None:
    directory = tree.tunables_dir(policy, governor)
    refused = []
    for name, value in values.items():
        try:
            sysfs.ensure(directory / name, value)
        except JoulelabError:
            refused.append(name)
    # Each write is checked against the others (down_threshold < up_threshold), so some only work second.
    for name in refused:
        sysfs.write(directory / name, values[name])


def _perf_pct(root: Path, wanted: list[int]) -> None:
    low, high = tree.perf_pct_files(root)
    if sysfs.number(high) != wanted[1]:
        # The driver clamps each to the other.
        sysfs.write(low, 0)
        sysfs.write(high, wanted[1])
    sysfs.ensure(low, wanted[0])


def _open_khz(policy: Path, boost: bool | None) -> int:
    """A maximum that limits nothing, also once boost is on."""
    highest = max([limits.boosted_khz(policy), *limits.whole_table_khz(policy)])
    is_hidden = boost is False and not limits.table_khz(policy) and highest <= (limits.base_khz(policy) or highest)
    return _NO_LIMIT_KHZ if is_hidden else highest


def _limits(policy: Path, wanted: Mapping[str, Any], boost: bool | None) -> None:
    low, high = policy / "scaling_min_freq", policy / "scaling_max_freq"
    # The top moves with boost, so "no limit" is not a number that can be remembered.
    max_khz = wanted["max_khz"] if wanted["capped"] else limits.top_khz(policy, boost)
    min_khz = wanted["min_khz"] if wanted.get("floored", True) else wanted["range_khz"][0]
    now = sysfs.number(low), sysfs.number(high)
    # Where the limits meet, each may hide a request: the kernel keeps the minimum at or below the maximum.
    may_differ = now != (min_khz, max_khz) or (min_khz == max_khz and not wanted["capped"])
    if may_differ and os.access(high, os.W_OK):  # in a container, a limit of the kernel's is no reason to fail
        # Kernels before 5.3 refuse a minimum above the maximum, even in passing.
        sysfs.write(low, sysfs.read(policy / "cpuinfo_min_freq"))
        sysfs.write(high, max_khz if wanted["capped"] else _open_khz(policy, boost))
        sysfs.write(low, min_khz)
    if wanted["governor"] == "userspace" and wanted["setspeed_khz"]:
        sysfs.ensure(policy / "scaling_setspeed", wanted["setspeed_khz"])


def steps(root: Path, target: CpuState) -> Iterator[Callable[[], None]]:
    """Run each step before taking the next: later ones look at its effect."""
    cpus = tree.cpus(root)
    if target["smt"] is not None:
        yield partial(sysfs.ensure, tree.base(root) / "smt/control", "on" if target["smt"] else "off")
    for cpu in sorted(cpus, key=lambda cpu: cpu not in target["online"]):
        if (cpus[cpu] / "online").exists():
            yield partial(sysfs.ensure, cpus[cpu] / "online", int(cpu in target["online"]))
    switch = tree.boost_switch(root)
    if switch and target["boost"] is not None:
        yield partial(sysfs.ensure, switch[0], switch[1] if target["boost"] else switch[2])
    if percents := target.get("perf_pct"):  # turning boost off lowers the floor
        yield partial(_perf_pct, root, percents)

    running = tree.policies(root)
    policies = [(running[name], wanted) for name, wanted in target["policies"].items() if name in running]
    for path, wanted in policies:
        if target["boost"] and wanted["boost"] is not None:
            yield partial(sysfs.ensure, path / "boost", int(wanted["boost"]))
        if wanted.get("fresh_tunables") and sysfs.read(path / "scaling_governor") == wanted["governor"]:
            # Tunables return to their defaults only when the last policy has left the governor.
            yield partial(sysfs.write, path / "scaling_governor", "performance")
    for path, wanted in policies:
        yield partial(sysfs.ensure, path / "scaling_governor", wanted["governor"])
        yield partial(_tunables, path, wanted["governor"], wanted["tunables"])
        if wanted["epp"] and wanted["governor"] != "performance":
            yield partial(sysfs.ensure, path / tree.EPP, wanted["epp"])
        yield partial(_limits, path, wanted, target["boost"])

    for cpu in tree.online(root):
        enabled = target["idle_states"].get(str(cpu), {})
        for name, path in tree.idle_states(cpus[cpu]).items():
            if name in enabled:
                yield partial(sysfs.ensure, path, int(not enabled[name]))
