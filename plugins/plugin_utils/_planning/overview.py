"""A plan as text: its goal, runs and settings, the time, the bytes to be written and the disks to be erased."""

from __future__ import annotations

import textwrap
from collections import Counter
from typing import Any, TypedDict

from ...module_utils._knobs.base import COSTS
from ...module_utils._model import rest
from ...module_utils._model.experiment import Experiment, Workload
from ...module_utils._model.network import is_remote
from ...module_utils._model.node import Lab
from ...module_utils._model.plan import Group, Plan, Step
from ...module_utils._model.units import count, show_bytes, show_duration
from ...module_utils._system import preconditioning
from ...module_utils._workloads import registry
from . import goals, network, pools, review, schedule, settings, tunable

_MOST_LINES = 24
_MOUNTING_S = 3  # to export, mount and settle, after the rest


class Totals(TypedDict):
    runs: int
    estimated_seconds: int
    bytes_to_write: int
    disks_to_erase: list[str]
    reboots: int
    formats: int
    remounts: int


def totals(plan: Plan, lab: Lab) -> Totals:
    groups = [group for group in plan.groups if group.steps]
    changes = Counter(
        cost for g in groups for node in g.nodes for cost, _disk in schedule.costly_changes(plan, g, node).elements()
    )
    return {
        "reboots": changes["reboot"],
        "formats": changes["format"],
        "remounts": changes["remount"],
        "runs": sum(step.is_counted for group in groups for step in group.steps),
        "estimated_seconds": round(max((_seconds(plan, lab, group) for group in groups), default=0)),
        "bytes_to_write": sum(_written(plan, lab, group) for group in groups),
        "disks_to_erase": [
            f"{name}: {disk} ({', '.join(filter(None, (facts['device'], facts['model'], facts['serial'])))})"
            for name, node in lab.nodes.items()
            for disk, facts in node["disks"].items()
            if facts["will_erase"]
        ],
    }


def at_most(plan: Plan, lab: Lab, first: Totals) -> Totals:
    """Returns the totals with all the batches that follow if no cell stops early."""
    most = first.copy()
    for later in schedule.later_attempts(plan, lab) if plan.experiment.adaptive and first["runs"] else ():
        figures = totals(later, lab)
        for key in ("runs", "estimated_seconds", "bytes_to_write", "reboots", "formats", "remounts"):
            most[key] += figures[key]
    return most


def text(plan: Plan, lab: Lab, figures: Totals, list_runs: bool) -> str:
    experiment = plan.experiment
    if plan.attempt > 1 and not any(group.steps for group in plan.groups):
        whole = " It is a trial. For the whole experiment, leave out -e bundle." * bool(experiment.trial_s)
        return f"\n{experiment.name} has 0 runs left.{whole}"
    kind = "Trial of" if experiment.trial_s else "Experiment"
    left = " left" if plan.attempt > 1 else ""
    most = at_most(plan, lab, figures)
    runs = _between(f"{figures['runs']:,}", f"{most['runs']:,}") + (" run" if most["runs"] == 1 else " runs")
    written = _between(*(show_bytes(each["bytes_to_write"]) for each in (figures, most)))
    written = f"about {written} at most"
    if commands := _commands(experiment):
        known = f", and {written} for the rest" if most["bytes_to_write"] else ""
        written = f"not known for {', '.join(commands)}, since a command writes what it likes{known}"
    lines = [
        f"{kind} {experiment.name}: {runs}{left}, {_repeats(experiment)}, "
        f"in rounds shuffled from seed {experiment.seed}",
        f"Estimated time:   {_between(*(show_duration(each['estimated_seconds']) for each in (figures, most)))}",
        f"To be written:    {written}",
        *(f"                  ({remark})" for remark in _remarks(experiment)),
        f"Disks to erase:   {'; '.join(figures['disks_to_erase']) or 'none'}",
    ]
    if experiment.budget_s:
        lines[:3] = _tuning(plan, figures)
    if _changes(figures):
        lines.append(f"Costly changes:   {_changes(figures)}, with the last ones that put things back")
    if _changes(most) != _changes(figures):
        lines.append(f"                  (at most {_changes(most)})")
    sections = {
        "Goal": _goal(experiment),
        "Pools": list(pools.outline(plan, lab)),
        "Long rests, to see what a year is made of (see `long_rest`)": _long_rests(plan, lab),
        "Workloads": _workloads(experiment),
        "Settings": [] if plan.tunings else _settings(plan),  # a tuning lists its knobs
        "Meters": [
            f"{meter.id}: {meter.type}, {meter.scope}, {meter.origin}"
            + (" (a model, not a measurement)" if meter.origin == "estimated" else "")
            for meter in lab.meters
        ],
        "Clients": network.outline(experiment),
        "Settings to try, each with its present level first": list(tunable.listed(plan)),
        "Disks to precondition first": [
            f"{step.turn}: {step.disk}" for group in plan.groups for step in group.steps if step.type == "precondition"
        ],
        "Disks to format again": [
            f"{node}: {disk} ({lab.nodes[node]['disks'][str(disk)]['device']})"
            for node, group in plan.working().items()
            for cost, disk in schedule.costly_changes(plan, group, node)
            if cost == "format"
        ],
        "Paused during the sweep, unless sweep_pause_daemons is false": review.paused(plan, lab),
        "Risks": _risks(plan, lab),
        "Left out": _skipped(plan) + [f"{node}: {reason}" for node, reason in plan.absent.items()],
        "Warnings": review.warnings(plan, lab),
    }
    if list_runs and experiment.workloads:
        sections = {"Runs, in order": _runs(plan), **sections}
    for title, entries in sections.items():
        total = figures["runs"] if title.startswith("Runs") else len(entries)
        more = [f"... and {total - _MOST_LINES:,} more"] if total > _MOST_LINES else []
        lines += ["", f"{title}:", *(f"  {entry}" for entry in entries[:_MOST_LINES] + more)] if entries else []
    return "\n".join(["", *lines, ""])


def batch(figures: Totals) -> str:
    parts = (count(figures["runs"], "run"), _changes(figures), f"about {show_duration(figures['estimated_seconds'])}")
    return f"Next batch: {', '.join(filter(None, parts))}"


def _risks(plan: Plan, lab: Lab) -> list[str]:
    """Leaves out a level that every machine has already."""
    places = [place for node in lab.nodes.values() for place in (node, *node["disks"].values())]
    return [
        f"{key}={level}: {why}"
        for key, own in settings.risks(plan).items()
        for offers in [[place["knobs"].get(key) for place in places]]
        for level, why in own.items()
        if {str(offer.get("current")) for offer in offers if isinstance(offer, dict)} != {level}
    ]


def _remarks(experiment: Experiment) -> list[str]:
    """Lists the assumptions behind the time and the bytes, and what the bytes leave out."""
    found = [f"the time supposes {registry.TYPICAL_BYTES_PER_S / 1e6:g} MB/s where the disk's speed matters"]
    limited = [workload for workload in experiment.workloads if any(registry.write_limits(workload))]
    if limited:
        speed = show_bytes(round(registry.write_speed(limited[0])))
        found.append(f"unpaced writes end early on a disk faster than {speed}/s; raise disk_write_speed to write more")
    if _commands(experiment):
        found.append("the time leaves out what a command takes, unless it has a `runtime`")
    if any(map(_syncs, experiment.workloads)):
        found.append("and the file system's own records of each sync, which can be several times a small write")
    return found


def _commands(experiment: Experiment) -> list[str]:
    return list(dict.fromkeys(each.factors["workload"] for each in experiment.workloads if each.kind == "command"))


def _syncs(workload: Workload) -> bool:
    jobs = workload.details.get("jobs", [workload.factors])
    return any(job.get(key, 0) not in (0, "0") for job in jobs for key in ("sync", "fsync", "fdatasync"))


def _tuning(plan: Plan, figures: Totals) -> list[str]:
    from . import tuning  # slow to import

    experiment, in_all = plan.experiment, figures["bytes_to_write"] + tuning.later_bytes(plan)
    return [
        *textwrap.wrap(experiment.written.get("description", ""), 100),
        f"Tuning for {experiment.name}: {count(figures['runs'], 'run')} in the next batch, "
        f"shuffled from seed {experiment.seed}",
        f"Estimated time:   {show_duration(figures['estimated_seconds'])} for that batch, "
        f"and up to about {show_duration(experiment.budget_s or 0)} in all",
        f"To be written:    about {show_bytes(figures['bytes_to_write'])} in that batch, "
        f"and up to about {show_bytes(in_all)} in all"
        + ", beside what its commands write"
        * bool(_commands(experiment)),
    ]


def _between(least: str, most: str) -> str:
    return least if least == most else f"{least} to {most}"


def _repeats(experiment: Experiment) -> str:
    rule = experiment.adaptive
    if not rule:
        return f"{experiment.repetitions} of each combination"
    ends = [f"is known within {100 * rule['within']:g}%"] if rule["within"] else []
    ends += ["cannot be the best"] * rule["find_best"]
    until = [f"it {' or '.join(ends)}"] * bool(ends) + ["`compare` is answered"] * ("compare" in experiment.written)
    return f"{rule['min']} to {rule['max']} of each combination, until {' and '.join(until)}"


def _changes(figures: Totals) -> str:
    numbers = {"reboot": figures["reboots"], "format": figures["formats"], "remount": figures["remounts"]}
    return ", ".join(count(number, word) for word, number in numbers.items() if number)


def _skipped(plan: Plan) -> list[str]:
    """One line for each node and reason."""
    found: dict[tuple[str, str], list[str]] = {}
    for item in plan.skipped:
        found.setdefault((item["node"], item["reason"]), []).append(item["what"])
    return [f"{node}: {', '.join(what)}: {reason}" for (node, reason), what in found.items()]


def _runs(plan: Plan) -> list[str]:
    runs = [(step, group) for group in plan.groups for step in group.steps if step.type == "run"]
    rows = []
    for step, group in sorted(runs, key=lambda pair: pair[0].run)[:_MOST_LINES]:
        factors = plan.experiment.workloads[step.workload or 0].factors
        words = " ".join(_word(name, value) for name, value in factors.items() if name != "workload")
        rows.append(
            [str(step.run), "+".join(group.takers(step)), step.disk or "-", step.setting, factors["workload"], words]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _word(name: str, value: Any) -> str:
    if name.endswith(("_bytes", "_bytes_per_s")) and not isinstance(value, str):
        power = next(power for power in (3, 2, 1, 0) if not power or (value and value % 1024**power == 0))
        return f"{name.partition('_bytes')[0]}={value // 1024**power}{['', 'k', 'M', 'G'][power]}"
    if name.endswith("_s") and not name.endswith("_per_s"):
        return f"{name.removesuffix('_s')}={value:g}s"
    return f"{name}={str(value).lower() if isinstance(value, bool) else value}"


def _preparing(plan: Plan, lab: Lab, group: Group, node: str) -> tuple[int, float]:
    """Returns the bytes that the node writes outside its windows, and the seconds of that and of its costly changes."""
    changes = schedule.costly_changes(plan, group, node)
    due = [str(step.disk) for step in group.steps if step.type == "precondition" and step.turn == node]
    written = sum(preconditioning.bytes_for(lab.nodes[node]["disks"][disk]) for disk in due)
    for disk, size in review.file_bytes(plan, node).items():  # test files outlast neither a format nor a reboot
        written += size * max(1, changes["format", disk] - 1, changes["reboot", None] - 1)
    seconds = sum(COSTS[cost] * times for (cost, _disk), times in changes.items())
    return written, seconds + written / registry.TYPICAL_BYTES_PER_S


def _seconds(plan: Plan, lab: Lab, group: Group) -> float:
    experiment = plan.experiment
    seconds = (sum if group.mode == "turns" else max)([_preparing(plan, lab, group, node)[1] for node in group.nodes])
    seconds += sum(experiment.rest_s + _long_rest_s(lab, group, step) for step in group.steps if step.type == "rest")
    windows = (step.workload for step in group.steps if step.type not in ("precondition", "rest"))
    for index, times in Counter(windows).items():
        workload = None if index is None else experiment.workloads[index]
        window_s = registry.occupied_s(workload, experiment.rest_s) if workload else experiment.idle_s
        mounting_s = _MOUNTING_S if workload and is_remote(workload.factors) else 0
        seconds += times * (experiment.rest_s + mounting_s + window_s)
    return seconds


def _long_rest_s(lab: Lab, group: Group, step: Step) -> float:
    return rest.longest_s(step.seconds, schedule.has_hard_disks(lab, group.takers(step)))


def _long_rests(plan: Plan, lab: Lab) -> list[str]:
    lines = (
        f"{'+'.join(group.takers(step))}: up to {show_duration(_long_rest_s(lab, group, step))}"
        + ", in which its hard disks sleep and spin up once" * schedule.has_hard_disks(lab, group.takers(step))
        for group in plan.groups
        for step in group.steps
        if step.type == "rest"
    )
    return [line + f", {times} times" * (times > 1) for line, times in Counter(lines).items()]


def _written(plan: Plan, lab: Lab, group: Group) -> int:
    total = float(sum(_preparing(plan, lab, group, node)[0] for node in group.nodes))
    for index, times in Counter(step.workload for step in group.steps if step.workload is not None).items():
        workload = plan.experiment.workloads[index]
        written = registry.written_bytes(workload) * network.hosts(workload)
        total += times * written * (len(group.nodes) if group.mode == "together" else 1)
    return round(total)


def _goal(experiment: Experiment) -> list[str]:
    if experiment.goal is None:
        return []
    goal = experiment.goal | experiment.price
    swept = experiment.budget_s or experiment.written.get("cpu") or experiment.written.get("settings")
    lines = ["Find the settings that use the least energy" if swept else "Find what the machine costs as it is"]
    if "watched" in goal:
        lines.append(f"for the days that were watched in {goal['watched']}")
    elif goal.get("day") or not experiment.workloads or not swept:
        lines.append(f"for this day: {goals.day_in_words(goal.get('day', []))}")
    else:
        lines.append("for the same work")
    lines += [f"with {limit}" for limit in goals.limits_in_words(goal)]
    lines += (
        [f"at {goal['price_per_kwh']:g} {goal.get('currency', '')}".rstrip() + " a kWh"]
        if "price_per_kwh" in goal
        else []
    )
    lines += [f"by the meter {goal['meter']}"] if goal.get("meter") else []
    return lines + [f"accepting the risks of {key}" for key in goal.get("accept_risks", [])]


def _workloads(experiment: Experiment) -> list[str]:
    """Lists the workloads as the user wrote them, or only their names in a trial."""
    if not experiment.workloads:
        return [f"none: each run is {show_duration(experiment.idle_s)} of idling"]
    names = dict.fromkeys(workload.factors["workload"] for workload in experiment.workloads)
    written = [] if experiment.trial_s else experiment.written.get("workloads", [])
    if len(written) != len(names):
        return list(names)
    return [
        f"{name}: " + " ".join(f"{key}={_value(key, value)}" for key, value in entry.items() if key != "name")
        for name, entry in zip(names, written, strict=True)
    ]


def _value(key: str, value: Any) -> str:
    return f"[{' '.join(map(_text, value))}]" if key in ("command", "before", "after") else _text(value)


def _text(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(_text, value))
    return str(value).lower() if isinstance(value, bool) else " ".join(str(value).split())


def _settings(plan: Plan) -> list[str]:
    """Lists each knob's levels. Nodes that have the same ones share a line."""
    nodes: dict[str, list[str]] = {}
    for group in plan.groups:
        for node in group.nodes:
            labels = dict.fromkeys(cell.setting for cell in group.cells if cell.turn in (None, node))
            used = [plan.settings[node][label].factors for label in labels]
            for key in plan.experiment.levels:
                levels = list(dict.fromkeys(_text(factors[key]) or '""' for factors in used if key in factors))
                if levels and levels != ["current"]:
                    nodes.setdefault(f"{key}: {', '.join(levels)}", []).append(node)
    everyone = sum(len(group.nodes) for group in plan.groups)
    return [line + ("" if len(own) == everyone else f" (on {', '.join(own)})") for line, own in nodes.items()]
