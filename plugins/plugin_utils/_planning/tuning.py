"""Turns the batches of a tuning into cells and rounds of a plan, within the time that the user gave."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...module_utils._analysis import columns
from ...module_utils._analysis.advice import left_alone, measurements
from ...module_utils._analysis.advice.spindown import Timers
from ...module_utils._analysis.summary import Summary
from ...module_utils._knobs.registry import KNOBS
from ...module_utils._model.errors import JoulelabError
from ...module_utils._model.experiment import FEWEST_RUNS, Goal
from ...module_utils._model.node import Lab, NodeFacts
from ...module_utils._model.plan import Group, Plan, PlannedCell
from ...module_utils._model.result import Recommendation
from ...module_utils._model.tuning import (
    CHECKING,
    CONFIRMATION,
    FINALS,
    SCREENING,
    SEARCH,
    SETTLED,
    Batch,
    knob_name,
)
from ...module_utils._model.units import count, show_duration
from ...module_utils._model.window import Window
from ...module_utils._workloads import registry
from . import network, schedule, settings, tunable
from .course import MOST_BATCHES, Course, Findings

_MOST_LEVELS = 128  # of all knobs, beside their present ones
_BETWEEN_BATCHES_S = 20  # for collecting, deciding and starting again
_OVERRUN = 1.25  # a tuning that writes takes its runs to be at most so many times faster than expected
_REPEATING_UP_TO = 8  # batches with runs. After that, disturbed windows stay as they are
_FIRST_REST = 0.25  # the most of the budget that it takes
_WORTH_KNOWING_PERCENT = 1.0
_DOING = {
    SCREENING: "screening {knobs}",
    SEARCH: "searching {choices}",
    FINALS: "trying {choices} at work",
    CHECKING: "checking the best on alike disks and in long rests",
    CONFIRMATION: "confirming the best against the current settings, on fresh runs",
}


def begin(plan: Plan, lab: Lab) -> None:
    """Gives its first batches to each node that has none, or refuses."""
    for group in (group for group in plan.groups if not group.runs):
        for node in _members(plan, group):
            _require_a_meter(plan, lab, node)
            course = _course(plan, group, node)
            course.rest_s = min(schedule.usual_rest_s(plan, lab, [node]), _FIRST_REST * course.budget_s)
            if not course.knobs:
                reasons = [f"  {item['what']}: {item['reason']}" for item in plan.skipped if item["node"] == node]
                reasons += [f"  {name}: {why}" for name, why in plan.tunings[node]["unseen"].items()]
                raise JoulelabError("\n".join([f"{node} has no setting that could be tuned.", *reasons]))
            if (levels := sum(len(knob["levels"]) - 1 for knob in course.knobs)) > _MOST_LEVELS:
                raise JoulelabError(
                    f"{node} has {levels:,} levels to try, and a tuning takes at most {_MOST_LEVELS}. "
                    "Name fewer under `settings`, or fewer `disks`."
                )
            least_s = (course.least_s() + 4 * _BETWEEN_BATCHES_S) * len(group.nodes) * (2 if course.rest_s else 1)
            if least_s > (plan.experiment.budget_s or 0):
                raise JoulelabError(
                    f"Tuning {count(len(course.knobs), 'knob')} of {node} takes at least {show_duration(least_s + 30)},"
                    f" and the budget is {show_duration(plan.experiment.budget_s or 0)}."
                    " Raise -e budget, shorten the runs and `idle`, or name fewer `settings` or `disks`."
                )
            for batch in course.next_batches():
                _add(plan, group, node, lab.nodes[node], batch)


def advance(plan: Plan, group: Group, timers: Timers, summary: Summary) -> tuple[list[Batch], set[int]]:
    """Returns the batches that the node gets next, and the numbers of its disturbed windows that are repeated."""
    measured, node, tuning = timers.measured, timers.measured.node, plan.tunings[timers.measured.node]
    windows = [w for own in measured.bundle.windows() for w in own if w.node == node and w.start and w.end]
    course = _paced(_course(plan, group, node), plan, group, node, windows)
    lengths = {window.run: (window.seconds or 0) + plan.experiment.rest_s for window in windows}
    last_s = sum(course.seconds(batch) * batch["rounds"] for batch in course.past[-2:] if "steps" in batch)
    latest, left_s = max((w.attempt for w in windows), default=0), min(course.budget_s - course.spent_s, last_s / 4)
    repeated = sorted({w.run for w in windows if w.attempt == latest} & measured.disturbed, key=lengths.__getitem__)
    left_s *= len({w.attempt for w in windows if w.type == "run"}) < _REPEATING_UP_TO
    again = {number for number in repeated if (left_s := left_s - lengths[number]) >= 0}
    last = course.past[-1]
    if again and (last["rounds"] == 1 or last["stage"] == CONFIRMATION):  # the decision needs them
        return [], again
    course.found = _findings(timers, summary)
    tuning["timers"] = timers.learned()
    course.spent_s += sum(lengths[number] for number in again)
    batches = [_add(plan, group, node, measured.bundle.manifest["nodes"][node], b) for b in course.next_batches()]
    return batches, again if batches else set()


def _findings(timers: Timers, summary: Summary) -> Findings:
    measured, first = timers.measured, timers.first
    found = Findings(measured.trials, measured.ended, timers.to_check(), settling_s=first["settling_s"] if first else 0)
    found.sleeps = any(timers.present_s(disk) is not None for disk in timers.drives)
    found.sleeps |= bool(first and "unknown" in first["disk_power"].values())  # its rests then allow for sleep
    for place in (place for place, knob in enumerate(measured.knobs) if knob.get("acts") == SETTLED):
        rests = left_alone.settled_rests(measured, place)
        saving = [
            level for level, watts, sleeps in rests if watts > 0 and not sleeps and (place, level) not in found.ended
        ]
        found.settled.update({place: min(saving)} if saving else {})
    for entry in (entry for entry in summary.document["tunings"] if entry["node"] == measured.node):
        names = (knob_name(knob["key"], knob["disk"]) for knob in measured.knobs)
        found.unconfirmed = [place for place, name in enumerate(names) if name in entry["unconfirmed"]]
    found.is_open = any(_is_open(e) for e in summary.document["recommendations"] if e["node"] == measured.node)
    return found


def _is_open(advice: Recommendation) -> bool:
    """Tells whether the choice that was tested may yet be advised, or may yet save something worth knowing."""
    tested = advice["candidates"][1:]
    if advice["outcome"] == "not enough data":  # more runs do not help if, say, the day's work does not fit into a day
        return not all(each["unknown"] for each in advice["candidates"])
    return any(
        each["unproven"]
        or (each["saving_percent_low"] or 0) <= 0 < each["saving_percent_high"] - _WORTH_KNOWING_PERCENT
        for each in tested[:1]
        if each["saving_percent_high"] is not None and not each["breaks"]
    )


def later_bytes(plan: Plan) -> int:
    """The most that the batches after those in the plan write, with their test files."""
    total = 0.0
    for group in plan.groups:
        for node in (node for node in _members(plan, group) if node in plan.tunings):
            course, (runs, files) = _course(plan, group, node), _written(plan, _work(plan, group, node))
            if any(KNOBS[knob["key"]].cost in ("format", "reboot") for knob in plan.tunings[node]["knobs"]):
                runs += files  # test files outlast neither
            trials = _OVERRUN * course.budget_s / (course.step_s["idle"] + course.step_s["run"]) + 2 * FEWEST_RUNS
            batches = _REPEATING_UP_TO + MOST_BATCHES  # each lays the files out anew
            total += trials * runs + batches * files + sum(_written(plan, _work(plan, group, node, alike=True)))
    return round(total)


def _written(plan: Plan, work: list[PlannedCell]) -> tuple[float, int]:
    """The bytes of one run of each cell, and of the test files that they need."""
    by_disk = columns.grouped(work, lambda cell: cell.disk).values()
    workloads = [[plan.experiment.workloads[cell.workload or 0] for cell in cells] for cells in by_disk]
    runs = sum(registry.written_bytes(each) * network.hosts(each) for own in workloads for each in own)
    return runs, sum(map(network.file_bytes, workloads))


def describe(plan: Plan, node: str, batches: list[Batch], again: set[int]) -> str:
    parts = [f"repeating {count(len(again), 'window')} that other programs disturbed"] * bool(again)
    if batches:
        sizes = (
            count(len(measurements.searched(plan.tunings[node])), "knob"),
            count(len(batches[-1]["choices"]), "combination"),
        )
        parts.insert(0, _DOING[batches[-1]["stage"]].format(knobs=sizes[0], choices=sizes[1]))
    confirmed = plan.tunings[node]["batches"][-1]["stage"] == CONFIRMATION
    return f"{node}: " + (
        ", and ".join(parts) or "the tuning has ended" + ", since too few runs were usable" * (not confirmed)
    )


def _members(plan: Plan, group: Group) -> list[str]:
    return [node for node in group.nodes if any(cell.turn in (None, node) for cell in group.cells)]


def _course(plan: Plan, group: Group, node: str) -> Course:
    tuning, experiment = plan.tunings[node], plan.experiment
    step_s = {"idle": _expected_s(plan, None) if experiment.idle_s else 0.0}
    for step in ("run", "alike"):
        step_s[step] = sum(_expected_s(plan, cell.workload) for cell in _work(plan, group, node, step == "alike"))
    past: list[Batch] = [{**b, "choices": [*map(list, measurements.choices(tuning, b))]} for b in tuning["batches"]]
    rest_s = past[0].get("rest_s", 0.0) if past else 0.0
    budget_s = (experiment.budget_s or 0) / len(group.nodes)  # nodes under one meter divide the time
    return Course(
        measurements.searched(tuning), experiment.goal or Goal(), experiment.seed, step_s, rest_s, budget_s, 0, past
    )


def _paced(course: Course, plan: Plan, group: Group, node: str, windows: list[Window]) -> Course:
    """Returns the course with the time that it has spent, and the pace at which its steps have really gone."""
    attempts = columns.grouped(windows, lambda window: window.attempt).values()
    steps = {step.run: step for step in group.each_run()}
    busy_s = sum(max(w.end or 0 for w in own) - min(w.start or 0 for w in own) for own in attempts)
    rests_s = sum(window.seconds or 0 for window in windows if window.type == "rest")
    expected_s = sum(_expected_s(plan, steps[w.run].workload) for w in windows if w.run in steps and w.type != "rest")
    pace = (busy_s - rests_s) / expected_s if expected_s and busy_s > rests_s else 1.0
    if any(map(registry.written_bytes, plan.experiment.workloads)):  # so that the plan's bytes hold on a fast disk
        pace = max(pace, 1 / _OVERRUN)
    spent_s = rests_s + pace * expected_s + _BETWEEN_BATCHES_S * (len(attempts) + 2)
    return replace(course, step_s={step: pace * seconds for step, seconds in course.step_s.items()}, spent_s=spent_s)


def _require_a_meter(plan: Plan, lab: Lab, node: str) -> None:
    wanted = (plan.experiment.goal or {}).get("meter")
    meters = [meter for meter in lab.meters if node in meter.nodes and wanted in (None, meter.name)]
    if not any(meter.origin == "measured" and meter.reading != "constant" for meter in meters):
        lack = "its power is only estimated" if meters else f"it has no meter{f' called {wanted!r}' if wanted else ''}"
        raise JoulelabError(
            f"{node} cannot be tuned: {lack}, and only a real meter shows what a setting saves. "
            "Add one to joulelab_meters; a smart plug will do."
        )


def _work(plan: Plan, group: Group, node: str, alike: bool = False) -> list[PlannedCell]:
    """One cell for each workload on the first disk of each kind, or else on the others."""
    following = {knob["disk"] for knob in plan.tunings[node]["knobs"] if knob["follows"]}
    own = (
        c for c in group.cells if c.turn in (None, node) and c.workload is not None and (c.disk in following) == alike
    )
    return list(dict.fromkeys(cell._replace(setting="") for cell in own))


def _expected_s(plan: Plan, workload: int | None) -> float:
    experiment = plan.experiment
    seconds = (
        experiment.idle_s
        if workload is None
        else registry.occupied_s(experiment.workloads[workload], experiment.rest_s)
    )
    return max(seconds + experiment.rest_s, 1.0)


def _trial(plan: Plan, group: Group, node: str, batch: Batch) -> Iterator[PlannedCell]:
    """Yields the cells of one trial in their order, with no setting yet."""
    work = _work(plan, group, node)
    felt = any(knob["disk"] and KNOBS[knob["key"]].changes_idle for knob in plan.tunings[node]["knobs"])
    at_rest = work[0]._replace(disk=next((cell.disk for cell in work if cell.disk and felt), None), workload=None)
    for step in batch["steps"]:
        if step in ("run", "alike"):
            yield from _work(plan, group, node, step == "alike")
        elif step == "rest":
            yield at_rest._replace(seconds=batch["rest_s"], standby=batch["standby"])
        elif plan.experiment.idle_s:
            yield at_rest


def _add(plan: Plan, group: Group, node: str, facts: NodeFacts, batch: Batch) -> Batch:
    tuning, index = plan.tunings[node], {cell: place for place, cell in enumerate(group.cells)}
    whole = (tunable.possible(tuning, measurements.levels(tuning, choice), facts) for choice in batch["choices"])
    batch = {**batch, "choices": [*map(list, dict.fromkeys(map(tuple, whole)))], "first_round": group.last_round + 1}
    trial, places = list(_trial(plan, group, node, batch)), dict[int, tuple[int, int]]()
    for number, choice in enumerate(batch["choices"]):
        for step, work in enumerate(trial):
            setting = tunable.setting(tuning, choice, work.disk, batch["stage"])
            setting = settings.when_idle(setting) if work.workload is None else setting
            cell = work._replace(setting=settings.label(setting) + f" for {work.disk}" * bool(work.disk))
            plan.settings[node][cell.setting] = setting
            if cell not in index:
                index[cell] = len(group.cells)
                group.cells.append(cell)
            places.setdefault(index[cell], (number, step))
    tuning["batches"].append(batch)
    schedule.add_trials(plan, group, places, batch["rounds"])
    return batch
