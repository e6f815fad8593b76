"""A tuning's runs and baselines, put together into one figure for each choice and round."""

from __future__ import annotations

import math
from statistics import fmean
from typing import Sequence

from ..._model.experiment import Goal
from ..._model.result import Baseline, RunRow
from ..._model.tuning import CONFIRMATION, Tuning
from .. import columns, metrics
from ..statistics.screening import Measurement
from .costs import DAY_S


def searched(tuning: Tuning) -> list[int]:
    """The places of the knobs that the search moves. A measurement's choice has a level for each."""
    return [place for place, knob in enumerate(tuning["knobs"]) if len(knob["levels"]) > 1 and not knob["follows"]]


def leaders(tuning: Tuning) -> list[int | None]:
    """For each knob, the one among those searched that gives it its level. None if it has only one level."""
    knobs = tuning["knobs"]
    places = {(knobs[place]["disk"], knobs[place]["key"]): number for number, place in enumerate(searched(tuning))}
    return [places.get((knob["follows"] or knob["disk"], knob["key"])) for knob in knobs]


def of_node(
    node: str, tuning: Tuning, goal: Goal, runs: Sequence[RunRow], idle: Sequence[Baseline]
) -> list[Measurement]:
    """Those before the confirmation, under the meter that the advice goes by.

    A measurement with an invalid run, or without its baseline, is left out.
    """
    own = [run for run in runs if run["node"] == node and run["meter"] and goal.get("meter") in (None, run["meter"])]
    if not own:
        return []
    meter = min(own, key=lambda run: (metrics.preference(run)[:-1], run["idle_watts"] is None))["meter"]
    # Cells are numbered by disk and work before their settings, so every measurement has its runs in the same order.
    own = sorted((run for run in own if run["meter"] == meter), key=lambda run: run["cell"])
    rounds = columns.grouped(own, lambda run: run["repetition"])
    usable = (row for row in idle if (row["node"], row["meter"]) == (node, meter) and row["verdict"] != "invalid")
    resting = columns.grouped(usable, lambda row: row["repetition"])
    found, places = [], searched(tuning)
    for batch in (batch for batch in tuning["batches"] if batch["stage"] != CONFIRMATION):
        for number in range(batch["first_round"], batch["first_round"] + batch["rounds"]):
            for choice in batch["choices"]:
                made = [run for run in rounds.get(number, []) if _is_under(run, tuning, choice)]
                if made and all(run["verdict"] != "invalid" and run["joules"] for run in made):
                    cost = _day(made, resting.get(number, []), goal) if goal.get("day") else _work(made)
                    working = [run for run in made if run.get("load_percent") != 0]
                    speeds = tuple(
                        math.log(r["mb_per_s"] or r["operations_per_s"] or 1 / r["seconds"]) for r in working
                    )
                    latency = max((r["latency_p99_us"] or r["latency_mean_us"] or 0.0 for r in working), default=0.0)
                    levels = tuple(choice[place] for place in places)
                    found += [Measurement(batch["stage"], number, levels, cost, speeds, latency)] if cost else []
    whole = max((len(each.speeds) for each in found), default=0)
    return [each for each in found if len(each.speeds) == whole]


def _is_under(run: RunRow, tuning: Tuning, choice: list[int]) -> bool:
    return all(
        run.get(knob["key"]) == knob["levels"][level]["factors"][knob["key"]]
        for knob, level in zip(tuning["knobs"], choice)
        if knob["disk"] in (None, run["disk"])
    )


def _joules(run: RunRow) -> float:
    return run["joules"] + (run["tail_joules"] or 0.0)


def _work(runs: list[RunRow]) -> float | None:
    each = [_joules(run) / (run["bytes"] or run["operations"] or 1) for run in runs if run.get("load_percent") != 0]
    return fmean(map(math.log, each)) if each else None


def _day(runs: list[RunRow], idle: list[Baseline], goal: Goal) -> float | None:
    matching = [
        row["watts"]
        for row in idle
        if any(row["disk"] in (None, run["disk"]) and row["factors"].items() <= run.items() for run in runs)
    ]
    joules, rest_s = 0.0, DAY_S
    for duty in goal["day"]:
        own = [run for run in runs if run.get("workload") == duty["workload"]]
        if not own or (duty.get("bytes") and not all(run["bytes"] for run in own)):
            return None
        for run in own:
            busy_s = (
                duty.get("seconds", 0) + duty.get("bytes", 0) * run["window_seconds"] / (run["bytes"] or 1)
            ) / len(own)
            joules, rest_s = joules + busy_s * _joules(run) / run["window_seconds"], rest_s - busy_s
    return math.log(joules + fmean(matching) * max(rest_s, 0.0)) if matching else None
