"""Which CPU setting meets an experiment's goal best, against the setting that each node had."""

from __future__ import annotations

import math
from typing import Any

from . import columns, costs, inference, metrics
from .baselines import Baselines
from .columns import Row

CURRENT = "current"
_KWH_A_YEAR = 365.25 / 3.6e6  # for each joule a day
_SAVINGS = [f"saving_{unit}{end}" for unit in ("percent", "kwh_per_year") for end in ("", "_low", "_high")]


def recommend(
    manifest: dict[str, Any], cells: list[Row], runs: list[list[Row]], baselines: Baselines, factors: list[str]
) -> list[Row]:
    """One entry for each node of one bundle. Nodes that worked as a system get the system's answer."""
    goal = manifest.get("goal")
    if goal is None:
        return []
    work = ["disk", *(name for name in factors if name not in ("cpu", *columns.DESCRIPTIONS))]
    found = []
    for node in dict.fromkeys(member for cell in cells for member in cell["members"]):
        own = [cell for cell in cells if node in cell["members"]]
        metered = [cell for cell in own if cell["meter"] and goal.get("meter") in (None, cell["meter"])]
        source = min(metered, key=metrics.preference, default={})
        seen = [cell for cell in metered if (cell["meter"], cell["node"]) == (source["meter"], source["node"])]
        candidates = _candidates(goal, seen, runs, baselines, work)
        outcome, chosen, reason = _decide(candidates) if seen else ("not enough data", None, "No meter saw the runs.")
        setting = (manifest.get("cpu_settings") or {}).get(node, {}).get(chosen["cpu"]) if chosen else None
        found.append(
            {
                "bundle": own[0]["bundle"],
                "node": node,
                "system": source.get("node", node),
                **{name: source.get(name) for name in columns.METER},
                "trial": bool(manifest.get("trial")),
                "basis": "day" if goal.get("day") else "work",
                "outcome": outcome,
                "cpu": chosen and chosen["cpu"],
                "setting": setting,
                **{name: chosen and chosen[name] for name in _SAVINGS},
                "reason": reason,
                "candidates": candidates,
            }
        )
    return found


def _candidates(goal: Row, cells: list[Row], runs: list[list[Row]], baselines: Baselines, work: list[str]) -> list[Row]:
    settings = {
        label: {tuple(map(cell.get, work)): cell for cell in group}
        for label, group in columns.grouped(cells, lambda cell: cell.get("cpu")).items()
    }
    current = settings.get(CURRENT, {})
    found, known = [], {}
    for label, own in settings.items():
        entry: Row = {"cpu": label, "unknown": None, "breaks": None, **dict.fromkeys(_SAVINGS)}
        found.append(entry)
        try:
            if own.keys() != current.keys() or min(cell["n"] for cell in own.values()) < 2:
                raise costs.UnknownCostError("a workload has fewer than two usable runs")
            group = list(own.values())
            idle = list({id(row): row for cell in group for row in baselines.matching(cell)}.values())
            known[label] = costs.per_day(group, runs, idle, goal["day"]) if goal.get("day") else costs.per_work(group)
            entry["breaks"] = _broken_bound(goal, [(own[key], current[key]) for key in own])
        except costs.UnknownCostError as error:
            entry["unknown"] = str(error)
    for entry in found:
        if entry["cpu"] != CURRENT and entry["cpu"] in known and CURRENT in known:
            watts = None if goal.get("day") else sum(cell["watts"] for cell in current.values()) / len(current)
            entry.update(_saving(known[CURRENT], known[entry["cpu"]], len(known) - 1, watts))
    return found


def _broken_bound(goal: Row, pairs: list[tuple[Row, Row]]) -> str | None:
    for cell, current in pairs:
        speed = metrics.throughput(current)
        if goal.get("max_throughput_loss") is not None:
            loss = (
                1 - (cell[speed] or 0) / current[speed] if current[speed] else 1 - current["seconds"] / cell["seconds"]
            )
            if loss > goal["max_throughput_loss"] + 1e-9 and cell.get("load_percent") != 0:
                return f"it loses {loss:.1%} of the throughput"
        if goal.get("max_latency_us") is not None and cell.get("load_percent") != 0:
            latency = cell["latency_p99_us"] or cell["latency_mean_us"]
            if latency is None:
                return "its latency is unknown"
            if latency > goal["max_latency_us"]:
                return f"its latency is {latency / 1000:.3g} ms"
    return None


def _saving(current: costs.Cost, other: costs.Cost, tests: int, watts: float | None) -> Row:
    """With `watts` the costs are logarithms, and the year is one of doing the current setting's work without pause."""
    difference = inference.combine([(1, current.estimate), (-1, other.estimate)])
    half = inference.margin(difference, tests) + current.rounding + other.rounding
    daily_joules = current.estimate.value if watts is None else watts * costs.DAY_S
    result = {}
    for end, value in (("", difference.value), ("_low", difference.value - half), ("_high", difference.value + half)):
        share = value / daily_joules if watts is None else 1 - math.exp(min(-value, 100.0))
        result[f"saving_percent{end}"] = 100 * share
        result[f"saving_kwh_per_year{end}"] = share * daily_joules * _KWH_A_YEAR
    return result


def _decide(candidates: list[Row]) -> tuple[str, Row | None, str]:
    current = next((entry for entry in candidates if entry["cpu"] == CURRENT), None)
    if current is None or current["unknown"]:
        why = current["unknown"] if current else "it was not measured"
        return "not enough data", None, f"The current setting cannot be judged: {why}."
    others = [entry for entry in candidates if entry is not current and not entry["unknown"]]
    if not others:
        return "not enough data", None, "No other setting has enough usable runs."
    allowed = sorted((entry for entry in others if not entry["breaks"]), key=lambda entry: -entry["saving_percent"])
    if current["breaks"]:
        if not allowed:
            return "no setting meets the goal", None, f"Every setting breaks a bound. As set now, {current['breaks']}."
        return "change", allowed[0], f"The current setting breaks a bound: {current['breaks']}."
    better = [entry for entry in allowed if entry["saving_percent_low"] > 1e-4]
    if better:
        return "change", better[0], "Of the settings within the goal's bounds, it saves the most energy."
    if all(entry["saving_percent_high"] < -1e-4 for entry in allowed):
        return "keep", None, "Every other setting that could be judged uses more energy or breaks a bound."
    return "no measurable difference", None, "No setting within the goal's bounds is measurably better."
