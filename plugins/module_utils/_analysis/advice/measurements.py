"""A tuning's runs, baselines and long rests, by the choice of levels under which they were measured."""

from __future__ import annotations

import math
from collections import Counter
from functools import cached_property
from statistics import fmean, median, median_low
from typing import Any, Iterator, NamedTuple, Sequence, Tuple, TypeVar

from ..._bundle.bundle import Bundle
from ..._model.experiment import Factors, Goal
from ..._model.result import Baseline, Cell, Rest, RunRow
from ..._model.tuning import FINALS, SCREENING, SEARCH, STAGE, Batch, TunedKnob, Tuning, factors
from ..._model.units import DAY_S
from .. import columns, metrics
from ..checks import verdict
from ..libraries import np
from ..statistics import inference
from . import resting

Choice = Tuple[int, ...]  # for each knob that is searched, the place of its level; 0 is as it was found
_Row = TypeVar("_Row", RunRow, Baseline, Rest, Cell)
BEYOND_LIMITS = 10.0  # is added to the cost of a choice that breaks a limit
MOST_REPEATS = 2  # of a disturbed window. Then it counts, since its setting may be the cause
_NEGLIGIBLE, _UNREPEATED = 0.002, 0.01  # the least margin, and the one that holds until trials have been repeated
_FOREIGN = {"foreign load", "foreign I/O", "contact"}


class Trial(NamedTuple):
    """A baseline, and perhaps a run of each workload, under one choice."""

    stage: str
    round: int
    choice: Choice
    cost: float  # the logarithm of the power at rest or, with runs, of what the goal minimises
    speeds: tuple[float, ...]  # the logarithm of each workload's throughput
    latency_us: float  # the highest


def searched(tuning: Tuning) -> list[TunedKnob]:
    """Returns the knobs that a choice has a level for. Alike disks follow them."""
    return [knob for knob in tuning["knobs"] if len(knob["levels"]) > 1 and not knob["follows"]]


def leaders(tuning: Tuning) -> list[int | None]:
    """For each knob, the one among those searched that gives it its level. None if it has only one level."""
    places = {(knob["disk"], knob["key"]): place for place, knob in enumerate(searched(tuning))}
    return [places.get((knob["follows"] or knob["disk"], knob["key"])) for knob in tuning["knobs"]]


def choices(tuning: Tuning, batch: Batch) -> list[Choice]:
    """Returns a stored batch's choices, which have a level for every knob, for the knobs that are searched."""
    places = [tuning["knobs"].index(knob) for knob in searched(tuning)]
    return [tuple(levels[place] for place in places) for levels in batch["choices"]]


def levels(tuning: Tuning, choice: Sequence[int]) -> list[int]:
    return [0 if leader is None else choice[leader] for leader in leaders(tuning)]


def compared(trials: list[Trial], goal: Goal, tests: int) -> tuple[dict[Choice, float], float]:
    """Returns each choice's cost above the lowest, and the least difference in it that the latest trials can show."""
    if not trials:
        return {}, _UNREPEATED
    by_choice = columns.grouped(trials, lambda trial: trial.choice)
    samples = [inference.Sample([t.cost for t in own], [t.round for t in own]) for own in by_choice.values()]
    effects, scatter = inference.block_effects(samples)
    last, as_found = max(trial.round for trial in trials), [trial for trial in trials if not any(trial.choice)]
    repeats = median(len(own) for own in by_choice.values() if own[-1].round == last)
    margin = (
        inference.margin(scatter._replace(variance=2 * scatter.variance / repeats), tests or 1) if scatter.dof else 0
    )
    beyond = (_excess(own, as_found, goal) for own in by_choice.values())
    costs = [effect - min(effects) + (excess and BEYOND_LIMITS + excess) for effect, excess in zip(effects, beyond)]
    return dict(zip(by_choice, costs)), max(margin, _NEGLIGIBLE) if scatter.dof else _UNREPEATED


def _excess(own: list[Trial], as_found: list[Trial], goal: Goal) -> float:
    """How far these trials are beyond the goal's limits on speed and latency, as a logarithm; 0 within them."""
    beyond, loss, latency_us = [0.0], goal.get("max_throughput_loss"), goal.get("max_latency_us")
    if loss is not None and loss < 1 and as_found and own[0].speeds:
        before, after = (np.median([each.speeds for each in side], axis=0) for side in (as_found, own))
        beyond.append(float(np.max(before - after)) + math.log1p(-loss))
    if latency_us and (seen := median(each.latency_us for each in own)):
        beyond.append(math.log(seen / latency_us))
    return max(beyond)


class Measured:
    """One node's tuning, under the meter that the advice goes by."""

    def __init__(self, bundle: Bundle, node: str, runs: list[RunRow], idle: list[Baseline], rests: list[Rest]) -> None:
        self.bundle, self.node, self.goal, self.tuning = bundle, node, bundle.goal, bundle.manifest["tunings"][node]
        self.knobs, wanted = searched(self.tuning), self.goal.get("meter")
        rows = [r for r in (*runs, *idle) if r["node"] == node and r["meter"] and wanted in (None, r["meter"])]
        self.source = min(rows, key=lambda row: metrics.preference(row)[:-1], default=None)
        # Cells are numbered by disk and work before their settings, so every trial has its runs in the same order.
        own = sorted(self._own(runs), key=lambda run: run["cell"])
        usable = {(run["disk"], run["workload"]) for run in own if run["verdict"] != "invalid"}
        names = {name for _disk, name in usable}  # a workload that never works on one disk still counts on the others
        self.runs = [run for run in own if (run["disk"], run["workload"]) in usable or run["workload"] not in names]
        self.idle, self.rests = self._own(idle), [row for row in self._own(rests) if row["planned"]]
        self.watch = resting.watch_of(bundle.path / self.goal["watched"], node) if "watched" in self.goal else None
        if self.watch:
            work = [duty["workload"] for duty in self.goal.get("day") or []] or [str(run["workload"]) for run in own]
            self.goal = {**self.goal, "day": resting.watched_day(work, self.watch)}
        self.errors = bundle.drive_errors().get(node, [])

    def _own(self, rows: list[_Row]) -> list[_Row]:
        return [r for r in rows if self.source and (r["node"], r["meter"]) == (self.node, self.source["meter"])]

    def under(self, rows: list[_Row], choice: Choice, stage: str) -> list[_Row]:
        """Returns those of these rows that were measured under the choice, in that stage."""
        places, disks = levels(self.tuning, choice), {row["disk"] for row in rows}
        wanted = {disk: {**factors(self.tuning, places, disk), STAGE: stage} for disk in disks}
        return [row for row in rows if _agrees(row, wanted[row["disk"]])]

    def rests_under(self, choice: Choice, stage: str) -> list[Rest]:
        return [row for row in self.under(self.rests, choice, stage) if row["verdict"] != "invalid"]

    def batches(self, *stages: str) -> Iterator[tuple[Batch, Choice]]:
        own = (batch for batch in self.tuning["batches"] if batch["stage"] in stages)
        return ((batch, choice) for batch in own for choice in choices(self.tuning, batch))

    @cached_property
    def ended(self) -> set[tuple[int, int]]:
        """The knobs and levels under which a drive had an error."""
        return {
            (leader, place)
            for knob, leader in zip(self.tuning["knobs"], leaders(self.tuning))
            for place, level in enumerate(knob["levels"])
            for error in self.errors
            if {"disk": knob["disk"], "key": knob["key"], "level": level["factors"][knob["key"]]} in error["ended"]
            and leader is not None
        }

    @cached_property
    def disturbed(self) -> set[int]:
        """The numbers of the windows that other programs disturbed, and that may still be repeated."""
        found = {row["run"] for row in self.rests if _FOREIGN & set(verdict.kinds(row["reasons"]))}
        for rows in [list[RunRow](self.idle), *columns.by(self.runs, ["disk", "workload"])]:
            found.update(_disturbed([row for row in rows if row["watts"]]))
        repeats = Counter(window.run for window in self.bundle.windows()[1])
        return {number for number in found if repeats[number] < MOST_REPEATS}

    @cached_property
    def trials(self) -> list[Trial]:
        """Those of the search. One with a window that is invalid or is to be repeated is left out."""
        found = []
        runs, idle = (columns.grouped(rows, lambda row: row["repetition"]) for rows in (self.runs, self.idle))
        for batch, choice in self.batches(SCREENING, SEARCH, FINALS):
            for number in range(batch["first_round"], batch["first_round"] + batch["rounds"]):
                made, resting = (self.under(rows.get(number, []), choice, batch["stage"]) for rows in (runs, idle))
                usable = (
                    r["verdict"] != "invalid" and r["watts"] and r["run"] not in self.disturbed for r in made + resting
                )
                if all(usable) and (cost := _cost(made, resting, self.goal)):
                    working = [run for run in made if run.get("load_percent") != 0]
                    speeds = (math.log(r["mb_per_s"] or r["operations_per_s"] or 1 / r["seconds"]) for r in working)
                    latency = max((r["latency_p99_us"] or r["latency_mean_us"] or 0.0 for r in working), default=0.0)
                    found.append(Trial(batch["stage"], number, choice, cost, tuple(speeds), latency))
        most = {trial.stage: len(trial.speeds) for trial in sorted(found, key=lambda trial: len(trial.speeds))}
        return [trial for trial in found if len(trial.speeds) == most[trial.stage]]


def _agrees(row: Any, wanted: Factors) -> bool:
    """A baseline or a rest has only the factors that act at rest."""
    return bool(row["factors"].items() <= wanted.items() if "factors" in row else wanted.items() <= row.items())


def _disturbed(rows: Sequence[RunRow]) -> Iterator[int]:
    """Yields the windows of one workload that stand out: by a warning, a jump of the power, or its level."""
    warned = [row["run"] for row in rows if _FOREIGN & set(verdict.kinds(row["reasons"]))]
    yield from warned if 2 * len(warned) < len(rows) else ()
    spreads = {row["run"]: row.get("spread_watts", row["noise_watts"]) for row in rows}
    usual = median(spreads.values()) if rows else 0.0
    for own in columns.grouped(rows, lambda row: repr((row["disk"], row.get("factors") or row["cell"]))).values():
        level = median_low(row["watts"] for row in own)
        most = 3 * usual + 0.01 * level + (own[0]["rounding_watts"] or 0.0)
        yield from (row["run"] for row in own if spreads[row["run"]] > most or row["watts"] > level + 2 * most)


def _cost(runs: list[RunRow], idle: Sequence[RunRow], goal: Goal) -> float | None:
    joules = [run["joules"] + (run["tail_joules"] or 0.0) for run in runs]
    if not goal.get("day"):
        each = [j / (r["bytes"] or r["operations"] or 1) for j, r in zip(joules, runs) if r.get("load_percent") != 0]
        return fmean(map(math.log, each)) if each else None
    times = busy_s(runs, goal)
    at_work = sum(seconds * energy / run["window_seconds"] for seconds, energy, run in zip(times, joules, runs))
    return math.log(at_work + fmean(row["watts"] for row in idle) * max(DAY_S - sum(times), 0.0)) if idle else None


def busy_s(runs: list[RunRow], goal: Goal) -> list[float]:
    """Returns the seconds of the day that each of these runs stands for."""
    counts = Counter(run["workload"] for run in runs)
    return [
        sum(
            duty.get("seconds", 0) + duty.get("bytes", 0) * run["window_seconds"] / (run["bytes"] or math.inf)
            for duty in goal["day"]
            if duty["workload"] == run["workload"]
        )
        / counts[run["workload"]]
        for run in runs
    ]
