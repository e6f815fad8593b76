"""Setting the CPUs, reading the setting back, and undoing it."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, cast

from ..._model.cpu import CpuState, PolicyState, ResolvedCpu
from ..._model.errors import JoulelabError
from . import limits, tree, writes

# The kernel applies limits from a background work item, so the first read can be stale.
SETTLE_S = 2.0
# min_perf_pct goes no lower than the lowest P-state, which hybrid CPUs count in units of their own.
_FLOOR_SLACK_PERCENT = 5


def snapshot(root: Path) -> CpuState:
    return tree.state(root)


def snapshot_to_restore(root: Path) -> CpuState:
    """Unlike snapshot(), this may write, to learn whose a limit is."""
    state = tree.state(root)
    limits.probe_the_rest(tree.policies(root), state, SETTLE_S)
    return state


def _is_pinned(policy: Mapping[str, Any]) -> bool:
    """By request, and not because the kernel has pushed one limit against the other."""
    bottom, top = policy["range_khz"]
    own_low = policy["min_khz"] if policy.get("floored", True) else bottom
    return bool(own_low == (policy["max_khz"] if policy["capped"] else top))


def _has_floor(state: CpuState) -> bool:
    """Whether min_perf_pct keeps the CPUs above their lowest frequency."""
    percents, ranges = state.get("perf_pct"), [policy["range_khz"] for policy in state["policies"].values()]
    lowest = max((100 * bottom / top for bottom, top in ranges if top), default=100)
    return bool(percents and percents[0] > lowest + _FLOOR_SLACK_PERCENT)


def _policy_target(name: str, original: Mapping[str, Any], resolved: ResolvedCpu) -> PolicyState:
    wanted = dict(original)
    if resolved.get("governor", original["governor"]) != original["governor"]:
        wanted.update(governor=resolved["governor"], tunables={}, fresh_tunables=True)
        if original["governor"] == "performance" and original["epp"]:
            # That governor forces its own preference, which says nothing of the one to use without it.
            wanted["epp"] = "default"
    wanted["tunables"] = {**wanted["tunables"], **resolved.get("tunables", {})}
    wanted["epp"] = resolved.get("epp", wanted["epp"])
    if original["boost"] is not None:
        wanted["boost"] = resolved.get("boost", original["boost"])
    khz = resolved["requested_khz"].get(name)
    if khz:
        wanted.update(min_khz=khz, max_khz=khz, setspeed_khz=khz, floored=True, capped=True)
    elif "governor" in resolved and _is_pinned(original):
        # A governor with one frequency to choose from would be that governor in name only.
        wanted.update(min_khz=original["range_khz"][0], max_khz=original["range_khz"][1], floored=False, capped=False)
    return cast(PolicyState, wanted)


def _target(original: CpuState, resolved: ResolvedCpu) -> CpuState:
    target = original.copy()
    target["online"] = resolved.get("online", original["online"])
    target["smt"], target["boost"] = resolved.get("smt", original["smt"]), resolved.get("boost", original["boost"])
    target["policies"] = {name: _policy_target(name, old, resolved) for name, old in original["policies"].items()}
    percents, pins = original.get("perf_pct"), resolved["requested_khz"]
    if percents and (pins or "governor" in resolved or "epp" in resolved):
        # tuned's floor of 100% would leave any governor one frequency. The driver raises 0 to the lowest that it has.
        target["perf_pct"] = [0, 100 if pins else percents[1]]
    if "idle_states" in resolved:
        target["idle_states"] = {
            cpu: {name: name in resolved["idle_states"] for name in states}
            for cpu, states in original["idle_states"].items()
        }
    return target


def _readings(now: CpuState, target: CpuState) -> Iterator[tuple[str, Any, Any]]:
    """Each knob with its value and the value that it should have."""
    for key in ("smt", "online", "boost"):
        yield key, now[key], target[key]
    if (percents := now["perf_pct"]) and (wanted_percents := target.get("perf_pct")):
        if wanted_percents[0] or _has_floor(now):
            yield "min_perf_pct", percents[0], wanted_percents[0]
        yield "max_perf_pct", percents[1], wanted_percents[1]
    for name, policy in now["policies"].items():
        wanted = target["policies"].get(name, policy)
        yield f"governor of {name}", policy["governor"], wanted["governor"]
        for tunable, value in wanted["tunables"].items():
            yield f"{tunable} of {name}", policy["tunables"].get(tunable), value
        if wanted["epp"] != "default" and wanted["governor"] != "performance":
            yield f"epp of {name}", policy["epp"], wanted["epp"]
        if target["boost"]:
            yield f"boost of {name}", policy["boost"], wanted["boost"]
        range_khz, wanted_khz = ([each["min_khz"], each["max_khz"]] for each in (policy, wanted))
        # Heat and boost move an open range's top, so of such a range only ask that no pin is left in it.
        if _is_pinned(wanted) or _is_pinned(policy) or (policy["floored"] and range_khz[0] > wanted_khz[0]):
            yield f"the kHz range of {name}", range_khz, wanted_khz
    for cpu, states in now["idle_states"].items():
        yield f"the use of idle states on CPU {cpu}", states, target["idle_states"].get(cpu, states)


def _differences(now: CpuState, target: CpuState) -> list[str]:
    return [f"{knob} is {value}, not {wanted}" for knob, value, wanted in _readings(now, target) if value != wanted]


def _settle(faults: Callable[[], list[str]]) -> list[str]:
    deadline = time.monotonic() + SETTLE_S
    while (found := faults()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return found


def _some(faults: list[str]) -> str:
    more = f"; and {len(faults) - 4} more" if len(faults) > 4 else ""
    return "; ".join(fault.rstrip(".") for fault in faults[:4]) + more


def holds(root: Path, resolved: ResolvedCpu, original_snapshot: CpuState | None = None) -> list[str]:
    """How the CPUs differ from the setting in the knobs that it names, and from a snapshot in the others."""
    now = tree.state(root)
    return _differences(now, _target(original_snapshot or now, resolved))


def observed(root: Path) -> CpuState:
    """The setting in force, without the bulk of one entry per CPU and idle state."""
    now = tree.state(root)
    enabled = {name for states in now["idle_states"].values() for name, on in states.items() if on}
    keys = ("governor", "tunables", "min_khz", "max_khz", "epp")
    policies = {
        name: cast(PolicyState, {key: policy.get(key) for key in keys}) for name, policy in now["policies"].items()
    }
    return {**now, "policies": policies, "idle_states": sorted(enabled)}


def apply(root: Path, resolved: ResolvedCpu, original_snapshot: CpuState) -> CpuState:
    """Knobs that the setting does not name go back to the snapshot's values. Returns the observed setting."""
    target = _target(original_snapshot, resolved)
    for step in writes.steps(root, target):
        step()
    if set(target["online"]) - set(original_snapshot["online"]):
        # CPUs that were offline could not be seen until now.
        for step in writes.steps(root, _target(snapshot_to_restore(root), resolved)):
            step()
    faults = _settle(lambda: _differences(tree.state(root), target) or holds(root, resolved))
    if faults:
        raise JoulelabError(
            f"The CPU setting did not take: {_some(faults)}. Look for a firmware or thermal limit, or for another "
            "program that sets the CPUs."
        )
    return observed(root)


def restore(root: Path, snapshot: CpuState) -> None:
    """One knob that fails does not keep the others from going back."""
    faults = []
    for step in writes.steps(root, snapshot):
        try:
            step()
        except JoulelabError as error:
            faults.append(str(error))
    faults = faults or _settle(lambda: _differences(tree.state(root), snapshot))
    if faults:
        raise JoulelabError(f"The CPUs are not all back as they were: {_some(faults)}. A reboot resets them.")
