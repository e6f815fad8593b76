"""Turns a CPU setting into exact values for one machine, or says why the machine cannot take it. Changes nothing."""

from __future__ import annotations

from typing import Any

from ..._model.cpu import CpuOffer, CpuOptions, PolicyOffer, ResolvedCpu
from ..._model.errors import JoulelabError, UnsupportedError

KEYS = ("governor", "tunables", "frequency", "boost", "epp", "idle_states", "online", "smt")
# Tables hold values such as 1497600 kHz, which people call 1.5 GHz.
TABLE_TOLERANCE = 0.005
_MICROSECONDS = 2**32 - 1
_SHARED = {"up_threshold": (1, 100), "ignore_nice_load": (0, 1), "sampling_rate": (1, _MICROSECONDS)}
# The files of a governor's tunables exist only while it is in use, so planning cannot read them.
_TUNABLES = {
    "ondemand": {**_SHARED, "sampling_down_factor": (1, 100000), "powersave_bias": (0, 1000), "io_is_busy": (0, 1)},
    "conservative": {**_SHARED, "sampling_down_factor": (1, 10), "down_threshold": (1, 99), "freq_step": (0, 100)},
    "schedutil": {"rate_limit_us": (0, _MICROSECONDS)},
}
_WITHOUT_TABLE_KHZ = 200_000


def _listed(values: Any) -> str:
    return ", ".join(map(str, values)) or "none"


def _mhz(khz: int) -> str:
    return f"{khz / 1000:.7g}"


def _loses_pins(policy: PolicyOffer, governor: str | None) -> bool:
    """Under `performance`, amd-pstate puts the lower limit at the nominal frequency, whatever it was asked."""
    return policy["driver"] == "amd-pstate-epp" and governor == "performance"


def highest_khz(policy: PolicyOffer, setting: CpuOptions, offer: CpuOffer) -> int:
    """The highest frequency that can be pinned under the setting's governor and boost."""
    is_plain = setting.get("boost", offer.get("boost")) is False or _loses_pins(policy, setting.get("governor"))
    base = policy.get("base_khz") if is_plain and not policy["frequencies_khz"] else None
    return min(base or policy["max_khz"], policy["max_khz"])


def _check_max(name: str, policy: PolicyOffer, setting: CpuOptions, offer: CpuOffer) -> None:
    """A driver without a table may tell only the top that it has now."""
    if policy["frequencies_khz"] or setting.get("boost", offer.get("boost")) == offer.get("boost"):
        return
    if not setting["boost"] and not policy.get("base_khz"):
        raise UnsupportedError(f"{name} does not tell its highest frequency without boost. Give a number.")
    if setting["boost"] and policy["max_khz"] <= (policy.get("base_khz") or policy["limits_khz"][1]):
        raise UnsupportedError(f"{name} does not tell its highest frequency while boost is off. Turn it on first.")


def _khz(wanted: Any, name: str, policy: PolicyOffer, setting: CpuOptions, offer: CpuOffer) -> int:
    table, low, high = policy["frequencies_khz"], policy["min_khz"], highest_khz(policy, setting, offer)
    if wanted == "min":
        return low
    if wanted == "max":
        _check_max(name, policy, setting, offer)
        wanted = policy["max_khz"] if setting.get("boost") else high
    if isinstance(wanted, bool) or not str(wanted).isdecimal():
        raise JoulelabError(f"A frequency is a whole number of kHz, min or max, not {wanted!r}.")
    khz = int(wanted)
    nearest = min(table, key=lambda entry: abs(entry - khz)) if table else min(max(khz, low), high)
    if abs(nearest - khz) <= khz * TABLE_TOLERANCE:
        return nearest
    if high < khz <= highest_khz(policy, {**setting, "governor": "powersave"}, offer):
        raise UnsupportedError(
            f"Under the governor performance, {policy['driver']} holds no frequency above {_mhz(high)} MHz. "
            "Give `governor: powersave`."
        )
    offered = _listed(map(_mhz, table)) if table else f"{_mhz(low)} to {_mhz(high)}"
    raise UnsupportedError(f"{name} cannot run at {_mhz(khz)} MHz. It offers {offered} MHz.")


def _pins(setting: CpuOptions, policies: dict[str, PolicyOffer], offer: CpuOffer) -> ResolvedCpu:
    wanted, known = setting["frequency"], offer["policies"]
    by_policy = wanted if isinstance(wanted, dict) else dict.fromkeys(policies, wanted)
    for name in by_policy:
        if name not in known:
            raise UnsupportedError(f"There is no frequency policy {name}. The node offers: {_listed(known)}.")
    pins = {name: _khz(khz, name, known[name], setting, offer) for name, khz in by_policy.items() if name in policies}
    for name, khz in pins.items():
        if known[name].get("top_step_boosts") and khz == known[name]["max_khz"]:
            if setting.get("boost"):
                raise UnsupportedError(
                    f"{name} boosts from its top step, so it would not stay at {_mhz(khz)} MHz. Remove `boost`, or "
                    "measure boost with `governor: performance` and no frequency."
                )
            return {"requested_khz": pins, "boost": False}
        left_as_it_is = None if "governor" in setting else known[name]["governor"]
        if _loses_pins(known[name], left_as_it_is) and khz > (known[name].get("base_khz") or khz):
            held: ResolvedCpu = {"requested_khz": pins, "governor": "powersave"}
            return {**held, "epp": "performance"} if known[name]["epp"] else held
    return {"requested_khz": pins}


def _online(setting: CpuOptions, offer: CpuOffer) -> list[int] | None:
    smt = setting.get("smt", offer.get("smt"))
    if "online" not in setting and smt == offer.get("smt"):
        return None
    if smt is not False:
        usable = offer["cpus"]
    elif offer["smt"]:
        usable = [cpu for cpu in offer["cpus"] if cpu not in offer["second_threads"]]
    else:
        usable = offer["online"]
    wanted = setting.get("online", usable if smt else [cpu for cpu in usable if cpu in offer["online"]])
    if isinstance(wanted, int) and not isinstance(wanted, bool):
        if not 1 <= wanted <= len(usable):
            raise UnsupportedError(f"The node cannot have {wanted} CPUs online. It offers 1 to {len(usable)}.")
        wanted = usable[:wanted]
    if not isinstance(wanted, list) or not wanted or any(cpu not in usable for cpu in wanted):
        raise UnsupportedError(f"The node cannot have CPUs {wanted} online. It offers: {_listed(usable)}.")
    stuck = [cpu for cpu in offer["always_online"] if cpu not in wanted]
    if stuck:
        raise UnsupportedError(f"The node cannot take these CPUs offline: {_listed(stuck)}.")
    return sorted(set(wanted))


def _idle_states(wanted: Any, offered: list[str]) -> list[str]:
    if not offered:
        raise UnsupportedError("The node offers no idle states (it has no cpuidle driver).")
    if isinstance(wanted, bool):
        # With every state disabled the kernel would use the first one anyway.
        return offered if wanted else offered[:1]
    if not isinstance(wanted, list) or any(name not in offered for name in wanted):
        raise UnsupportedError(f"The node does not have the idle states {wanted}. It offers: {_listed(offered)}.")
    return [name for name in offered if name in wanted] or offered[:1]


def _check_epp(epp: str, governor: str, policy: PolicyOffer) -> None:
    choices = policy.get("epp_choices", [])
    if epp not in choices:
        raise UnsupportedError(f"The driver {policy['driver']} has no epp {epp}. It offers: {_listed(choices)}.")
    if governor == "performance" and epp != "performance":
        raise UnsupportedError(f"Under the governor performance, epp cannot be {epp}. Add `governor: powersave`.")


def _governing(setting: CpuOptions, policies: dict[str, PolicyOffer]) -> ResolvedCpu:
    resolved: Any = {key: setting[key] for key in ("governor", "epp") if key in setting}
    for policy in policies.values():
        governor = setting.get("governor", policy["governor"])
        if "governor" in setting and governor not in policy["governors"]:
            raise UnsupportedError(
                f"The driver {policy['driver']} has no governor {governor}. It offers: {_listed(policy['governors'])}."
            )
        if "epp" in setting:
            _check_epp(setting["epp"], governor, policy)
        if "tunables" in setting:
            present = policy.get("tunables", {}) if governor == policy["governor"] else {}
            resolved["tunables"] = _tunable_values(setting["tunables"], governor, present)
    if setting.get("governor") == "userspace" and "frequency" not in setting:
        raise UnsupportedError("The governor userspace stays at whatever frequency it finds. Add a `frequency`.")
    return resolved


def resolve(setting: CpuOptions, capabilities: CpuOffer) -> ResolvedCpu:
    setting = {key: value for key, value in setting.items() if value is not None and value != {}}
    for key in setting:
        if key not in KEYS:
            raise JoulelabError(f"A CPU setting has no key {key}. The keys are: {_listed(KEYS)}.")
    known = capabilities["policies"]
    if not known and setting.keys() & {"governor", "tunables", "frequency", "epp"}:
        raise UnsupportedError("The node offers no frequency control (it has no cpufreq driver, like most VMs).")
    resolved: ResolvedCpu = {"requested_khz": {}}
    for switch in ("boost", "smt"):
        if switch in setting:
            if capabilities.get(switch) is None:
                raise UnsupportedError(f"The node offers no switch for {switch}.")
            resolved[switch] = bool(setting[switch])
    online = _online(setting, capabilities)
    if online is not None:
        resolved["online"] = online
    policies = {name: policy for name, policy in known.items() if online is None or set(policy["cpus"]) & set(online)}
    resolved.update(_governing(setting, policies))
    if "frequency" in setting:
        unseen = set(online or []).difference(*(policy["cpus"] for policy in known.values()))
        if unseen:
            raise UnsupportedError(f"CPUs {_listed(sorted(unseen))} are offline, so their frequencies are unknown.")
        resolved.update(_pins(setting, policies, capabilities))
    if "idle_states" in setting:
        resolved["idle_states"] = _idle_states(setting["idle_states"], capabilities.get("idle_states", []))
    if setting and not capabilities["writable"]:
        raise UnsupportedError("The node's CPU settings are read-only: changing them needs root, outside a container.")
    return resolved


def _tunable_values(wanted: dict[str, Any], governor: str, present: dict[str, str]) -> dict[str, str]:
    """Checks the tunables. `present` has the governor's own if it is in use, which shows those of a vendor."""
    ranges = _TUNABLES.get(governor, {})
    offered = sorted(present or ranges)
    values = {name: str(int(value) if isinstance(value, bool) else value) for name, value in wanted.items()}
    for name, value in values.items():
        if name not in offered:
            raise UnsupportedError(f"The governor {governor} has no tunable {name}. It offers: {_listed(offered)}.")
        if name in ranges and not (value.isdecimal() and ranges[name][0] <= int(value) <= ranges[name][1]):
            low, high = ranges[name]
            raise UnsupportedError(f"{name} of {governor} takes a whole number from {low} to {high}, not {value}.")
    if governor == "conservative":
        merged = {"up_threshold": "80", "down_threshold": "20", **present, **values}
        if int(merged["down_threshold"]) >= int(merged["up_threshold"]):
            raise UnsupportedError(
                f"conservative needs down_threshold ({merged['down_threshold']}) below up_threshold "
                f"({merged['up_threshold']}). Set both."
            )
    return values


def _steps_of(policy: PolicyOffer, setting: CpuOptions, offer: CpuOffer) -> list[int]:
    if policy["frequencies_khz"]:
        return policy["frequencies_khz"]
    low, high, step = policy["min_khz"], highest_khz(policy, setting, offer), _WITHOUT_TABLE_KHZ
    if setting.get("boost") is False and offer["boost"] and not policy.get("base_khz"):
        return []  # nothing tells which of them need boost
    base = min(max(policy.get("base_khz") or low, low), high)
    return sorted({low, base, high, *range(-(-low // step) * step, high, step)})


def every_step(setting: CpuOptions, offer: CpuOffer) -> list[dict[str, int]]:
    """Returns the steps of `frequency: all`, each in kHz by policy. Unequal clusters rise side by side."""
    tables = {name: _steps_of(policy, setting, offer) for name, policy in offer["policies"].items()}
    length = max(map(len, tables.values()), default=0) if all(tables.values()) else 0
    return [
        {name: table[round(index * (len(table) - 1) / max(1, length - 1))] for name, table in tables.items()}
        for index in range(length)
    ]


def nearest_steps(wanted: list[int], setting: CpuOptions, offer: CpuOffer) -> list[dict[str, int]]:
    def closest(khz: int, policy: PolicyOffer) -> int:
        within = min(max(khz, policy["min_khz"]), highest_khz(policy, setting, offer))
        return min(policy["frequencies_khz"], key=lambda entry: abs(entry - khz), default=within)

    policies = offer["policies"]
    return [{name: closest(khz, policy) for name, policy in policies.items()} for khz in wanted if policies]
