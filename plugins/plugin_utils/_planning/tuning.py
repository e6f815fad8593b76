"""Turns the tuner's batches into cells and rounds of a plan, within the time that the user gave."""

from __future__ import annotations

import math

from ...module_utils._analysis import columns
from ...module_utils._analysis.advice import measurements, tuned
from ...module_utils._analysis.statistics.screening import Measurement
from ...module_utils._knobs.registry import KNOBS
from ...module_utils._model.errors import JoulelabError
from ...module_utils._model.experiment import Goal
from ...module_utils._model.node import Lab, NodeFacts
from ...module_utils._model.plan import Group, Plan, PlannedCell
from ...module_utils._model.tuning import CONFIRMATION, FINALS, SCREENING, SEARCH, Batch, Tuning
from ...module_utils._model.units import count, show_duration
from ...module_utils._model.window import Window
from ...module_utils._workloads import registry
from . import network, schedule, search, settings, tunable

_MOST_LEVELS = 128  # of all knobs, beside their present ones. The time to find a design grows with its cube
_BETWEEN_BATCHES_S = 20  # for collecting, deciding and starting again
_OVERRUN = 1.25  # a tuning that writes makes at most so many times the measurements that its budget is expected to hold
_DOING = {
    SCREENING: "screening {knobs} with {choices}",
    SEARCH: "searching {choices} of {knobs}",
    FINALS: "repeating the best of them, {choices}",
    CONFIRMATION: "confirming the best against the current settings, on fresh runs",
}


def begin(plan: Plan, lab: Lab) -> None:
    """Gives its first batch to each node that has none, or refuses."""
    for group in (group for group in plan.groups if not group.runs):
        for node in _members(plan, group):
            _require_a_meter(plan, lab, node)
            course, each_s = _course(plan, group, node), _expected_s(plan, group, node, SEARCH)
            if not course.sizes:
                reasons = [f"  {item['what']}: {item['reason']}" for item in plan.skipped if item["node"] == node]
                raise JoulelabError("\n".join([f"{node} has no knob that could be tuned.", *reasons]))
            if (levels := sum(course.sizes) - len(course.sizes)) > _MOST_LEVELS:
                raise JoulelabError(
                    f"{node} has {levels:,} levels to try, and a tuning takes at most {_MOST_LEVELS}. "
                    "Name fewer under `settings`, or fewer `disks`."
                )
            least_s = (course.fewest_measurements() * each_s + 4 * _BETWEEN_BATCHES_S) * len(group.nodes)
            if least_s > (plan.experiment.budget_s or 0):
                raise JoulelabError(
                    f"Tuning {count(len(course.sizes), 'knob')} of {node} takes at least {show_duration(least_s + 30)},"
                    f" and the budget is {show_duration(plan.experiment.budget_s or 0)}."
                    " Raise -e budget, shorten the runs and `idle`, or name fewer `settings` or `disks`."
                )
            _add(plan, group, node, lab.nodes[node], course.next_batch([], [], _room(plan, group, 0, each_s)))


def advance(
    plan: Plan,
    group: Group,
    nodes: dict[str, NodeFacts],
    windows: list[Window],
    seen: dict[str, list[Measurement]],
    unsure: set[str],
) -> dict[str, Batch | None]:
    """By node, the batch that it gets next. The time of a measurement is now known from those that were made.

    For the `unsure` nodes the runs so far allow no advice.
    """
    attempts = columns.grouped((w for w in windows if w.node in group.nodes and w.end), lambda w: w.attempt).values()
    times = [[moment for window in each for moment in (window.start, window.end) if moment] for each in attempts]
    busy_s = sum(max(each) - min(each) + plan.experiment.rest_s for each in times)
    members, found = _members(plan, group), {}
    planned_s = sum(_planned_s(plan, group, node) for node in members)
    for node in members:
        each_s = _expected_s(plan, group, node, SEARCH) * (busy_s / planned_s or 1)
        room = _room(plan, group, busy_s + _BETWEEN_BATCHES_S * len(attempts), each_s)
        past = [_as_searched(plan.tunings[node], batch) for batch in plan.tunings[node]["batches"]]
        writes = any(registry.written_bytes(workload) for workload in plan.experiment.workloads)
        most = _measurements_left(plan, group, node) if writes else math.inf
        batch = _course(plan, group, node)._replace(most=most).next_batch(past, seen[node], room, node in unsure)
        found[node] = _add(plan, group, node, nodes[node], batch)
    return found


def later_bytes(plan: Plan) -> int:
    """The most that the batches after those in the plan write, with their test files."""
    total = 0.0
    for group in plan.groups:
        for node in (node for node in _members(plan, group) if node in plan.tunings):
            runs, files = _written(plan, group, node, SEARCH)
            if any(KNOBS[knob["key"]].cost in ("format", "reboot") for knob in plan.tunings[node]["knobs"]):
                runs += files  # test files outlast neither
            total += _measurements_left(plan, group, node) * runs + 2 * files  # in the search and the finals
            total += search.MOST_CONFIRMATIONS * _written(plan, group, node, CONFIRMATION)[1]
    return round(total)


def _written(plan: Plan, group: Group, node: str, stage: str) -> tuple[float, int]:
    """The bytes of one measurement's runs, and of the test files that they need."""
    by_disk = columns.grouped(_work(plan, group, node, stage), lambda cell: cell.disk).values()
    workloads = [[plan.experiment.workloads[cell.workload or 0] for cell in cells] for cells in by_disk]
    runs = sum(registry.written_bytes(each) * network.hosts(each) for own in workloads for each in own)
    return runs, sum(map(network.file_bytes, workloads))


def _planned_s(plan: Plan, group: Group, node: str) -> float:
    """The expected time of the node's batches so far."""
    return sum(
        len(batch["choices"]) * batch["rounds"] * _expected_s(plan, group, node, batch["stage"])
        + len(batch["on_one_disk"]) * batch["rounds"] * _expected_s(plan, group, node, SEARCH)
        for batch in plan.tunings[node]["batches"]
    )


def _measurements_left(plan: Plan, group: Group, node: str) -> float:
    """How many more measurements the plan's bytes allow. It does not depend on how fast the disks turn out to be."""
    allowed_s = _OVERRUN * (plan.experiment.budget_s or 0) / len(group.nodes)
    return max(0, allowed_s - _planned_s(plan, group, node)) / _expected_s(plan, group, node, SEARCH)


def describe(plan: Plan, node: str, batch: Batch | None) -> str:
    if not batch:
        confirmed = plan.tunings[node]["batches"][-1]["stage"] == CONFIRMATION
        return f"{node}: the tuning has ended" + ("" if confirmed else ", since too few runs were usable")
    tuning = plan.tunings[node]
    moved = [
        tuning["knobs"][place] for place in measurements.searched(tuning) if any(c[place] for c in batch["choices"])
    ]
    knobs = count(len(moved), "knob") if batch["stage"] == SCREENING else ", ".join(map(tuned.name, moved))
    return f"{node}: " + _DOING[batch["stage"]].format(knobs=knobs, choices=count(len(batch["choices"]), "combination"))


def _members(plan: Plan, group: Group) -> list[str]:
    return [node for node in group.nodes if any(cell.turn in (None, node) for cell in group.cells)]


def _as_searched(tuning: Tuning, batch: Batch) -> Batch:
    """Reduces a stored batch to the knobs that the search moves."""
    places = measurements.searched(tuning)
    choices, on_one_disk = (
        [[choice[place] for place in places] for choice in own] for own in (batch["choices"], batch["on_one_disk"])
    )
    return {**batch, "choices": choices, "on_one_disk": on_one_disk}


def _course(plan: Plan, group: Group, node: str) -> search.Course:
    tuning = plan.tunings[node]
    knobs = [tuning["knobs"][place] for place in measurements.searched(tuning)]
    several = len({cell.disk for cell in _work(plan, group, node, CONFIRMATION)}) > 1
    return search.Course(
        [len(knob["levels"]) for knob in knobs],
        plan.experiment.goal or Goal(),
        plan.experiment.seed,
        confirmation_cost_ratio=_expected_s(plan, group, node, CONFIRMATION) / _expected_s(plan, group, node, SEARCH),
        of_disks=frozenset(number for number, knob in enumerate(knobs) if several and knob["disk"]),
    )


def _require_a_meter(plan: Plan, lab: Lab, node: str) -> None:
    wanted = (plan.experiment.goal or {}).get("meter")
    meters = [meter for meter in lab.meters if node in meter.nodes and wanted in (None, meter.name)]
    if not any(meter.origin == "measured" and meter.reading != "constant" for meter in meters):
        lack = "its power is only estimated" if meters else f"it has no meter{f' called {wanted!r}' if wanted else ''}"
        raise JoulelabError(
            f"{node} cannot be tuned: {lack}, and only a real meter shows what a setting saves. "
            "Add one to joulelab_meters; a smart plug will do."
        )


def _work(plan: Plan, group: Group, node: str, stage: str) -> list[PlannedCell]:
    """One cell for each disk and workload. Of alike disks, only the confirmation has more than the first."""
    spared = {knob["disk"] for knob in plan.tunings[node]["knobs"] if knob["follows"] and stage != CONFIRMATION}
    own = (cell for cell in group.cells if cell.turn in (None, node) and cell.disk not in spared)
    return list(dict.fromkeys(cell._replace(setting="") for cell in own))


def _expected_s(plan: Plan, group: Group, node: str, stage: str) -> float:
    """Returns the expected time of one measurement."""
    experiment, work = plan.experiment, _work(plan, group, node, stage)
    windows = [registry.occupied_s(experiment.workloads[cell.workload or 0], experiment.rest_s) for cell in work]
    windows += [experiment.idle_s] * len({cell.disk for cell in work}) if experiment.idle_s else []
    return sum(max(seconds + experiment.rest_s, 1.0) for seconds in windows)


def _room(plan: Plan, group: Group, spent_s: float, each_s: float) -> int:
    """Returns how many measurements the budget still holds. Nodes under one meter divide the time."""
    return int(((plan.experiment.budget_s or 0) - spent_s - 2 * _BETWEEN_BATCHES_S) / len(group.nodes) / each_s)


def _add(plan: Plan, group: Group, node: str, facts: NodeFacts, batch: Batch | None) -> Batch | None:
    if not batch:
        return None
    tuning, index = plan.tunings[node], {cell: place for place, cell in enumerate(group.cells)}
    leaders, every, due = measurements.leaders(tuning), _work(plan, group, node, batch["stage"]), {}

    def whole(choices: list[list[int]]) -> list[list[int]]:
        levels = ([0 if leader is None else choice[leader] for leader in leaders] for choice in choices)
        return [*map(list, dict.fromkeys(tuple(tunable.possible(tuning["knobs"], each, facts)) for each in levels))]

    batch = {**batch, "choices": whole(batch["choices"]), "on_one_disk": whole(batch["on_one_disk"])}
    first_disk = next((cell.disk for cell in every if cell.disk), None)
    for choice in batch["choices"] + batch["on_one_disk"]:
        for work in (cell for cell in every if choice in batch["choices"] or cell.disk == first_disk):
            setting = tunable.setting(tuning["knobs"], choice, work.disk, batch["stage"])
            cell = work._replace(setting=settings.label(setting))
            plan.settings[node][cell.setting] = setting
            if cell not in index:
                index[cell] = len(group.cells)
                group.cells.append(cell)
            due[index[cell]] = batch["rounds"]
    tuning["batches"].append({**batch, "first_round": group.last_round + 1})
    schedule.add_rounds(plan, group, due)
    return tuning["batches"][-1]
