"""Reasons not to start, found before anything changes, and warnings for the user."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...module_utils._knobs.registry import KNOBS
from ...module_utils._model.errors import JoulelabError
from ...module_utils._model.meter import ENOUGH_READINGS
from ...module_utils._model.node import SPINDLE_LINKS, Lab, NodeFacts, drives_of
from ...module_utils._model.plan import Plan
from ...module_utils._model.units import show_bytes
from ...module_utils._targets.local_disk import SPARE_BYTES
from ...module_utils._workloads import registry
from .._documents import likely
from . import fio_options, goals, network, pools

_OLDEST_FIO = (3, 17)  # before it, fio does not wait for exec_prerun where /bin/sh is dash
_FIO_FOR_PAUSES = (3, 31)


def refuse(plan: Plan, lab: Lab, will_provision: bool) -> None:
    reasons = []
    wanted, meters = (plan.experiment.goal or {}).get("meter"), sorted({meter.name for meter in lab.meters})
    if wanted and wanted not in meters:
        reasons.append(f"The goal names the meter '{wanted}', which no node has. {likely(wanted, meters)}")
    reasons += _not_comparable(plan)
    reasons += network.refusals(plan, lab, will_provision)
    for name in plan.working():
        reasons += [f"{name}: {reason}" for reason in _lack_of_space(plan, name, lab.nodes[name])]
        if not will_provision:
            reasons += [f"{name}: {reason}" for reason in _not_ready(plan, name, lab.nodes[name])]
    if reasons:
        raise JoulelabError("\n".join(reasons))


def _not_comparable(plan: Plan) -> Iterator[str]:
    """Yields what is wrong with `compare`. A trial changes levels, and a tuning chooses its own."""
    experiment = plan.experiment
    if "compare" not in experiment.written or experiment.trial_s or experiment.budget_s or plan.absent:
        return
    from ...module_utils._analysis.statistics import declared

    rows = [setting.factors for own in plan.settings.values() for setting in own.values()]
    rows += [workload.factors for workload in experiment.workloads]
    rows += [{"node": node, "disk": cell.disk} for g in plan.groups for node in g.nodes for cell in g.cells]
    levels: dict[str, dict[object, None]] = {}
    for key, level in (item for row in rows for item in row.items() if isinstance(item[1], str | int | float)):
        levels.setdefault(key, {})[level] = None
    swept = sorted(name for name, own in levels.items() if len(own) > 1 or name == "governor")
    for entry in experiment.written["compare"]:
        factor, against = entry["factor"], entry.get("against")
        if not (name := declared.column(factor, swept)):
            yield f"compare: the experiment has no two levels of '{factor}' on these nodes. {likely(factor, swept)}"
        elif against is None or (against == "current" and name in (*experiment.levels, "governor")):
            continue
        elif not any(declared.is_level(against, name, level) for level in levels[name]):
            yield f"compare: {factor} has no level '{against}'. {likely(str(against), list(map(str, levels[name])))}"


def file_bytes(plan: Plan, node: str) -> dict[str, int]:
    """Returns the space that the node's test files take on each disk."""
    return {disk: network.file_bytes(workloads) for disk, workloads in plan.workloads_by_disk(node).items() if disk}


def _lack_of_space(plan: Plan, name: str, node: NodeFacts) -> Iterator[str]:
    for disk, size in file_bytes(plan, name).items():
        needed = size + network.temporary_bytes(plan.workloads_by_disk(name)[disk]) + SPARE_BYTES
        facts = node["disks"][disk]
        room = facts["size_bytes"] if facts["will_erase"] else facts.get("free_bytes")
        if room is not None and needed > room:
            yield (
                f"the test files on disk {disk} need {show_bytes(needed)}, "
                f"and it has {show_bytes(room)}. Free some space, lower the experiment's sizes, or add -e trial=true."
            )


def _not_ready(plan: Plan, name: str, node: NodeFacts) -> Iterator[str]:
    for pending in node["pending"]:
        yield (
            f"the running kernel is not the one described, so the results would be mislabelled: {pending.rstrip('.')}. "
            "Reboot the node, or run provision.yml with kernel_reboot_ok: true."
        )
    for key in plan.experiment.levels:
        used = [setting.values[key] for setting in plan.settings[name].values() if key in setting.values]
        for program, package in KNOBS[key].needs(used).items() if used else ():
            if program not in node["programs"]:
                yield f"{key} needs the program {program}. Install the package {package}, or let the sweep provision."
    by_disk = plan.workloads_by_disk(name)
    for disk in by_disk:
        if disk and not node["disks"][disk]["provisioned"]:
            yield f"the disk {disk} is not ready at {node['disks'][disk]['directory']}. Run provision.yml."
    on_fio = [each for workloads in by_disk.values() for each in workloads if each.kind not in ("command", "metadata")]
    if on_fio:
        version = node["tools"]["fio"]
        if not version:
            yield "fio is not installed. Install the package fio, or run provision.yml with root."
        elif _version(version) < _OLDEST_FIO:
            yield f"fio {version} is too old. Install 3.17 or later."
        elif _version(version) < _FIO_FOR_PAUSES and any(workload.details.get("waits_s") for workload in on_fio):
            yield f"fio {version} cannot replay the pauses in a trace. Install 3.31 or later, or remove them."
        else:
            options = {option for each in on_fio for job in each.details.get("jobs", []) for option in job.items()}
            words = {text for key, value in options for text in (key, f"{key}={value}")}
            for minor, names in fio_options.SINCE.items():
                for option in sorted(words & set(names.split())) if _version(version) < (3, minor) else ():
                    yield f"fio {version} cannot run a job with '{option}'. Install 3.{minor} or later, or remove it."


def _version(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)[:2]))


def paused(plan: Plan, lab: Lab) -> list[str]:
    """Lists the services and timers that each node stops. Nodes with the same ones share a line."""
    alike: dict[str, list[str]] = {}
    for name in plan.working():
        if lab.nodes[name].get("root") and (units := lab.nodes[name].get("disturbers")):
            alike.setdefault(", ".join(units), []).append(name)
    return [f"{', '.join(names)}: {units}" for units, names in alike.items()]


def warnings(plan: Plan, lab: Lab) -> list[str]:
    warned: dict[str, list[str]] = {}
    for name, node in lab.nodes.items():
        for warning in node["warnings"]:
            warned.setdefault(warning, []).append(name)
    found, working = [f"{', '.join(names)}: {warning}" for warning, names in warned.items()], plan.working()
    found += [*network.warnings(plan, lab), *pools.warnings(plan, lab)]
    found += goals.short_watches(plan.experiment.goal or {}, working if plan.attempt == 1 else ())
    found += dict.fromkeys(doubt for workload in plan.experiment.workloads for doubt in registry.doubts(workload))
    found += dict.fromkeys(
        f"The groups of {each.factors['fio']} run in shuffled order, and not in the file's. If one needs what another "
        "leaves behind, such as a full cache, use 'cache: warm' or 'steady: true'."
        for each in plan.experiment.workloads
        if each.kind == "job_file" and f"/{each.details['jobs'][0]['name']}" in each.factors["workload"]
    )
    for name in working if plan.experiment.idle_s else ():
        node = lab.nodes[name]
        # Virtual disks call themselves rotational too, and have no such link.
        real = [
            disk
            for disk, facts in node["disks"].items()
            if any(drive["rotational"] and drive["link"] in SPINDLE_LINKS for drive in drives_of(facts))
        ]
        if real and not (node["root"] and "hdparm" in node["programs"]):
            found.append(
                f"{name}: Without root and hdparm, baselines cannot record whether {', '.join(real)} had spun down."
            )
    for meter in lab.meters:
        period_s = meter.spacing_s
        lengths = [
            registry.expected_s(workload)
            for node in meter.nodes
            if node in working
            for workloads in plan.workloads_by_disk(node).values()
            for workload in workloads
        ]
        shortest_s = min(filter(None, lengths), default=float("inf"))
        if not plan.experiment.workloads:
            lengths = [shortest_s := plan.experiment.idle_s]
        if shortest_s < ENOUGH_READINGS * period_s:
            which = "All" if all(0 < length < ENOUGH_READINGS * period_s for length in lengths) else "Some"
            fix = f"Make them last {ENOUGH_READINGS * period_s:g} s or more."
            if plan.experiment.trial_s:
                fix = "That is usual in a trial: expect the verdict 'few samples', or 'too few samples'."
            found.append(
                f"{which} runs may be too short for the meter {meter.id}. They take as little as {shortest_s:.2g} s, "
                f"and it has a new value every {period_s:g} s. {fix}"
            )
    return found
