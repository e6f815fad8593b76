"""What a machine draws at rest, and what a year of its user's day costs."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Iterator, NamedTuple, Optional, Sequence, Tuple, cast

from ..._bundle.bundle import Bundle
from ..._model import spindown
from ..._model.answers import Amount, Cost, Gap, Metered, Resting
from ..._model.experiment import Duty, Goal
from ..._model.network import CLIENT_OF
from ..._model.node import DiskFacts, drives_of
from ..._model.result import Baseline, Cell, Recommendation, Rest, Row, RunRow
from ..._model.units import DAY_S, show_duration
from .. import columns, metrics
from ..checks.attribution import SINKING
from ..knobs import CPU, CURRENT, SLEEP_KNOBS, Knobs
from ..statistics import allowances, engine, inference
from ..statistics.baselines import Idle
from ..statistics.inference import Estimate, Sample
from ..watch.records import Node
from . import choices, costs, resting, tuned
from .choices import AS_FOUND, KnobChange
from .costs import KWH_FOR_A_WATT

_DISK_STATES = {("active",): "spinning", ("standby",): "asleep", (): "in an unknown power state"}
_State = Tuple[Optional[str], frozenset]  # the one disk that was plugged in, and the changes
_OTHER_HOURS = 0.01  # how far resting power may differ in the hours that one rest did not see


class Watts(NamedTuple):
    """A mean power, with the errors that repetition does not show."""

    estimate: Estimate
    systematic: float  # in watts: the meter's lag and steps
    accuracy: float  # a fraction
    instrument: str | None
    below: float = 0.0  # how much lower or higher it may be, as the day's times are not exactly known
    above: float = 0.0

    def amount(self, factor: float = 1.0) -> Amount:
        gain = self.accuracy * abs(self.estimate.value)
        below, above = (self.systematic + gain + end * (1 + self.accuracy) for end in (self.below, self.above))
        found = _amount(self.estimate, below, above, factor)
        return {**found, "low": found["low"] and max(found["low"], 0.0)}  # no machine gives power back

    def less(self, other: Watts, factor: float = 1.0, drift: float = allowances.MOST_DRIFT) -> Gap:
        """Of two bundles. One meter's gain error scales the difference, and those of two meters add up."""
        base = abs(other.estimate.value) or 1.0
        gap = inference.combine([(1 / base, self.estimate), (-1 / base, other.estimate)])
        gain = sum(side.accuracy * abs(side.estimate.value) / base for side in (self, other))
        gain = self.accuracy * abs(gap.value) if self.instrument == other.instrument else gain
        error = gain + (self.systematic + other.systematic) / base + drift
        runs = int(min(self.estimate.dof, other.estimate.dof)) + 1
        days = 0, (other.below - self.below) / base, (self.above - other.above) / base  # both have the same day
        found = engine.answer(engine.Question(gap, runs, error - min(days), error + max(days)))
        return {
            "value": base * factor * found.value,
            "low": base * factor * found.low if gap.dof else None,
            "high": base * factor * found.high if gap.dof else None,
            "answer": found.answer,
            "within_percent": 100 * found.within if found.answer == engine.SAME else None,
            "runs_needed": found.runs_needed,
        }


def _amount(estimate: Estimate, below: float, above: float, factor: float) -> Amount:
    if not estimate.dof:
        return {"value": factor * estimate.value, "low": None, "high": None}
    half = inference.margin(estimate)
    value, low, high = (factor * (estimate.value + off) for off in (0, -half - below, half + above))
    return {"value": value, "low": low, "high": high}


class Year(NamedTuple):
    watts: Watts
    resting: Resting


@dataclass
class Machine:
    """A node under one setting, as one meter saw it."""

    source: Row
    disk: str | None
    setting: str
    baselines: list[Baseline]
    cells: list[Cell]
    runs: list[list[RunRow]]  # of each cell
    rest: Rest | None = None  # with a `timer_s` that the rest was too short to see, it is the inventory's
    hard_disks: Sequence[DiskFacts] = ()  # under the inventory's disks. An empty record stands for an unknown one
    watch: Node | None = None

    @property
    def metered(self) -> Metered:
        return metered(self.source)

    def disk_power(self) -> dict[str, str]:
        """Returns the state of each spinning disk during the baselines, in words."""
        seen: dict[str, set[str]] = {}
        for row in self.baselines:
            for disk, state in row["disk_power"].items():
                seen.setdefault(disk.removeprefix(f"{row['node']} "), set()).update({state} - {"unknown"})
        return {disk: _DISK_STATES.get(tuple(states), "asleep part of the time") for disk, states in seen.items()}

    def idle(self, awake: bool = False) -> Watts:
        """Returns the power that it comes to if left alone, or with its disks spinning."""
        rows, rest = self.baselines, self.rest
        meter = rows[0]["accuracy_percent"] / 100, rows[0]["instrument"]
        if not rest:
            return Watts(self.at_rest().mean, fmean(metrics.sampling_error(r) * r["watts"] for r in rows), *meter)
        watts = (self.timer_s is not None and not awake and rest["asleep_watts"]) or rest["awake_watts"]
        error = rest["error_watts"] + (rest["rounding_watts"] or 0.0) + _OTHER_HOURS * watts
        return Watts(Estimate(watts, 0.0, len(rows) + 1), error, *meter)

    @property
    def timer_s(self) -> float | None:
        return self.rest["timer_s"] if self.rest else None

    def at_rest(self) -> Idle:
        """Each baseline counts by its length."""
        rows, usual_s = self.baselines, fmean(row["seconds"] for row in self.baselines)
        centre = fmean(row["watts"] * row["seconds"] for row in rows) / usual_s
        sample = Sample.of(rows, (centre + (row["watts"] - centre) * row["seconds"] / usual_s for row in rows))
        return Idle(sample, inference.mean_of(sample)._replace(value=centre))

    def over(self, day: list[Duty]) -> Year:
        """Sums up the states of such a day. Raises UnknownCostError."""
        idle, awake, rest, watch = self.idle(), self.idle(awake=True).estimate.value, self.rest, self.watch
        day = resting.watched_day((duty["workload"] for duty in day), watch) if watch else day
        measured = costs.MeasuredSetting(self.cells, self.runs, self.at_rest(), [None] * len(self.cells))
        duties = costs.stated_day(self.cells, [dict(duty) for duty in day])
        rest_s, timed = costs.resting_s(measured, duties), bool(day) and all("times" in duty for duty in day)
        use = resting.as_watched(watch, self.hard_disks) if watch else resting.in_sittings(day, rest_s)
        watts, slept = resting.day(rest, use, self.timer_s, rest_s) if rest else (awake, None)
        at_rest = self.at_rest()._replace(mean=idle.estimate._replace(value=watts))
        joules, systematic = costs.whole_day(measured._replace(idle=at_rest), duties)
        mean = Estimate(joules.value / DAY_S, joules.variance / DAY_S**2, joules.dof)
        others = [mean.value]
        if watch:  # it tells when the drives worked, and not how hard
            plain, busy_s = (watts * rest_s + awake * (DAY_S - rest_s)) / DAY_S, resting.busy_s(watch)
            others += [plain, *(plain + (cell["watts"] - awake) * busy_s / DAY_S for cell in self.cells if cell["n"])]
        elif rest:
            ends = [(resting.in_sittings(day, rest_s, at_random=True), self.timer_s), *[(use, None)] * (not timed)]
            others += [mean.value + (resting.day(rest, *end, rest_s).watts - watts) * rest_s / DAY_S for end in ends]
        year = idle._replace(estimate=mean, systematic=idle.systematic + systematic / DAY_S)
        sleeps = slept if self.timer_s is not None else None
        return Year(
            year._replace(below=mean.value - min(others), above=max(others) - mean.value),
            Resting(
                times_from="watch" if watch else "day" if timed else None,
                condition=" and ".join(self._conditions(timed)) or None,
                awake_watts=sleeps and self.idle(awake=True).amount(),
                timer_s=self.timer_s,
                asleep_hours_a_day=sleeps and sleeps.hours_a_day,
                spin_ups_a_day=sleeps and sleeps.spin_ups_a_day,
            ),
        )

    def always_idle(self) -> Year:
        return replace(self, watch=None).over([])

    def _conditions(self, timed: bool) -> Iterator[str]:
        """Yields what the year assumes of the states that were not seen."""
        rest, states = self.rest, set(self.disk_power().values())
        if self.source["origin"] == "estimated" or self.source["scope"] in ("cpu", "dram"):
            return
        if self.watch and (assumed := resting.assumed_of(self.watch)):
            yield assumed
        used = [d for d in self.watch.drives if d.facts["rotational"] and d.activity] if self.watch else []
        if self.watch and any(d not in resting.measured_drives(self.watch, self.hard_disks) for d in used):
            yield "the hard disks outside the inventory draw what they did in the sweep"
        if rest and self.timer_s is not None:
            if timed and not self.watch:
                yield "nothing else wakes the disks"
            if self.timer_s > rest["quiet_s"]:
                yield f"the disks sleep after {show_duration(self.timer_s)}, as the inventory says"
        elif not rest and any(state.startswith("asleep") for state in states):
            yield "the disks sleep as much as in the baselines"
        elif self.hard_disks:
            yield "the disks never sleep"
        sinking = 2 * sum(SINKING in row["reasons"] for row in self.baselines) > len(self.baselines)
        if not rest["settled"] if rest else sinking or not self.hard_disks:
            yield "idle power sinks no further"


def metered(row: Row) -> Metered:
    return cast(Metered, {name: row[name] for name in Metered.__annotations__})


def machines(
    bundle: Bundle, cells: list[Cell], runs: list[list[RunRow]], idle: list[Baseline], long_rests: list[Rest]
) -> list[Machine]:
    """Those of one bundle. Under the goal's meter first, and then under those that say most about a whole machine."""
    knobs, wanted = Knobs(bundle), bundle.goal.get("meter")
    # A client only makes load for the measurement, and is no part of what is paid for.
    usable = [row for row in idle if row["verdict"] != "invalid" and CLIENT_OF not in row["factors"]]
    usable = [row for row in usable if row["watts"] is not None]
    rests = columns.grouped(usable, lambda row: (row["node"], row["meter"]))
    works = columns.grouped((cell for cell in cells if cell["meter"]), lambda cell: (cell["node"], cell["meter"]))
    found: list[Machine] = []
    for node, meter in {**rests, **works}:
        own = rests.get((node, meter), [])
        first = bundle.members(node)[0]
        made = dict(_by_setting(first, tuned.confirming(own) or own, works.get((node, meter), []), runs, knobs))
        seen = [row for row in long_rests if (row["node"], row["meter"]) == (node, meter)]
        _add_rests(
            bundle, first, made, [row for row in seen if row["verdict"] != "invalid" and "quiet_s" in row], knobs
        )
        found += made.values()
    found.sort(key=lambda machine: machine.source["node"])
    return sorted(found, key=lambda m: (m.source["meter"] != wanted, not m.baselines, metrics.preference(m.source)))


def _by_setting(
    node: str, idle: list[Baseline], cells: list[Cell], runs: list[list[RunRow]], knobs: Knobs
) -> Iterator[tuple[_State, Machine]]:
    # A baseline names a disk because a knob of that disk was set, or else because only that disk was plugged in.
    one_at_a_time = not set(knobs.of_disks) & set(knobs.felt_when_idle)
    states = columns.grouped(
        idle,
        lambda row: (row["disk"] if one_at_a_time else None, choices.made(knobs, row["factors"], node, row["disk"])),
    )
    working = columns.grouped(
        choices.without_lost_work(cells), lambda cell: choices.made(knobs, cell, node, cell["disk"])
    )
    several_disks = len({cell["disk"] for cell in cells}) > 1
    for (disk, made), rows in sorted((states or {(None, AS_FOUND): []}).items(), key=lambda item: bool(item[0][1])):
        own = [cell for cell in working.get(made, []) if disk in (None, cell["disk"])]
        if several_disks and any(change.disk for change in made):  # the other disks never worked in this state
            own = []
        source: Row = rows[0] if rows else cells[0]
        label = choices.label(made) or CURRENT
        yield (disk, made), Machine(source, disk, label, rows, own, [runs[cell["cell"]] for cell in own])


def _add_rests(bundle: Bundle, node: str, found: dict[_State, Machine], rests: list[Rest], knobs: Knobs) -> None:
    """Gives each machine its longest rest, or else the one as found, moved by the difference of their baselines."""
    nodes = bundle.manifest.get("nodes") or {}
    disks = [disk for name in bundle.members(node) for disk in nodes.get(name, {}).get("disks", {}).values()]
    spinning = [
        drive
        for disk in disks or [DiskFacts()]
        for drive in drives_of(disk) or [disk]
        if drive.get("rotational") is not False
    ]
    timers = {spindown.seconds(drive.get("spindown")) or 0 for drive in spinning}
    watch = resting.watch_of(bundle.path / bundle.goal["watched"], node) if "watched" in bundle.goal else None
    for (disk, made), machine in found.items():
        machine.hard_disks, machine.watch = spinning, watch
        own = [row for row in rests if disk in (None, row["disk"]) and _felt(knobs, row, node) == made]
        # A rest that nobody planned counts only if it shows what the baselines do not.
        least = 0.98 * machine.idle().estimate.value if machine.baselines else 0.0
        own = [row for row in own if row["planned"] or row["timer_s"] or row["awake_watts"] < least]
        plain = found.get((disk, AS_FOUND))
        if rest := max(own, key=lambda row: (row["timer_s"] is not None, row["quiet_s"]), default=None):
            later = rest["asleep_watts"] and not made and len(timers) == 1 and max(timers) > rest["quiet_s"]
            machine.rest = {**rest, "timer_s": max(timers)} if later and rest["timer_s"] is None else rest
        elif plain and plain.rest and machine.baselines and not any(change.key in SLEEP_KNOBS for change in made):
            machine.rest = _moved(plain.rest, machine.at_rest().sample, plain.at_rest().sample)


def _felt(knobs: Knobs, rest: Rest, node: str) -> frozenset[KnobChange]:
    made = choices.made(knobs, rest["factors"], node, rest["disk"])
    return frozenset(change for change in made if change.key in (CPU, *knobs.felt_when_idle))


def _moved(rest: Rest, baselines: Sample, as_found: Sample) -> Rest:
    by = inference.difference(baselines, as_found)
    return {
        **rest,
        "awake_watts": rest["awake_watts"] + by.value,
        "asleep_watts": rest["asleep_watts"] and rest["asleep_watts"] + by.value,
        "error_watts": rest["error_watts"] + (inference.margin(by) if by.dof else abs(by.value)),
    }


def alike(a: Machine, b: Machine) -> tuple[Machine, Machine]:
    """Returns both with the same watch, and with long rests only if both have one."""
    watch, rested = a.watch or b.watch, a.rest and b.rest
    return replace(a, watch=watch, rest=rested and a.rest), replace(b, watch=watch, rest=rested and b.rest)


def analyse(found: list[Machine], goal: Goal) -> list[Cost]:
    """Each node's, under its best meter that has a baseline."""
    best: dict[str, str | None] = {}
    return [
        _cost(machine, goal)
        for machine in found
        if machine.baselines
        and best.setdefault(machine.source["node"], machine.source["meter"]) == machine.source["meter"]
    ]


def set_against_the_year(advice: list[Recommendation], found: list[Machine], goal: Goal) -> None:
    """Makes a day's percentages those of the year by states. The baselines alone give a higher year."""
    plain = {
        (m.source["node"], m.source["meter"]): m
        for m in found
        if m.rest and m.baselines and m.setting == CURRENT and not m.disk
    }
    for entry in (entry for entry in advice if entry["basis"] == "day"):
        if machine := plain.get((entry["system"], entry["meter"])):
            kwh = _cost(machine, goal)["kwh_per_year"]["value"]
            for saving, end in itertools.product([entry, *entry["candidates"]], ("", "_low", "_high")):
                if (saved := saving[f"saving_kwh_per_year{end}"]) is not None:
                    saving[f"saving_percent{end}"] = 100 * saved / kwh


def _cost(machine: Machine, goal: Goal) -> Cost:
    day, unknown, price = goal.get("day") or [], None, goal.get("price_per_kwh")
    idle = machine.idle()
    try:
        mean, states = machine.over(day)
    except costs.UnknownCostError as error:
        (mean, states), day, unknown = machine.always_idle(), [], str(error)
    return {
        "bundle": machine.source["bundle"],
        "node": machine.source["node"],
        "disk": machine.disk,
        "setting": machine.setting,
        **machine.metered,
        "baselines": len(machine.baselines),
        "baseline_seconds": sum(row["seconds"] for row in machine.baselines),
        "idle_watts": idle.amount(),
        "idle_kwh_per_year": KWH_FOR_A_WATT * idle.estimate.value,
        "day": day,
        "day_unknown": unknown,
        "kwh_per_year": mean.amount(KWH_FOR_A_WATT),
        "idle_percent": min(100 * idle.estimate.value / mean.estimate.value, 100.0),
        "disk_power": machine.disk_power(),
        **states,
        "price_per_kwh": price,
        "currency": goal.get("currency"),
        "money_per_year": None if price is None else mean.amount(KWH_FOR_A_WATT * price),
    }
