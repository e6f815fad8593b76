"""What a CPU setting costs under a goal. Energy adds up, so these are means where the tables have medians."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from . import inference, metrics
from .columns import Row
from .inference import Estimate

DAY_S = 86400.0


class UnknownCostError(Exception):
    """The runs do not give this setting's cost. The message says why."""


class Cost(NamedTuple):
    estimate: Estimate  # joules a day, or the logarithm of joules per unit of work
    rounding: float  # on the same scale: what the meter's resolution may hide


def per_work(cells: list[Row]) -> Cost:
    """The geometric mean over the workloads, so that none outweighs the others."""
    working = [cell for cell in cells if cell.get("load_percent") != 0]
    terms = []
    for cell in working:
        metric = metrics.leading(cell)
        if metric is None or min(cell["values"][metric]) <= 0:
            raise UnknownCostError("a workload has no figure for its energy")
        terms.append(((1 if metric == "joules" else -1) / len(working), inference.Logs.of(cell["values"][metric]).mean))
    if not terms:
        raise UnknownCostError("no workload did any work")
    return Cost(inference.combine(terms), sum(c["rounding_watts"] / c["watts"] for c in working) / len(working))


def per_day(cells: list[Row], runs: list[list[Row]], idle: list[Row], day: list[dict[str, Any]]) -> Cost:
    """The day's work, shared equally among the cells of each named workload, and idle power for the rest of it."""
    if not idle:
        raise UnknownCostError("it has no valid idle baseline")
    resting = _idle_power(idle, cells)
    terms, busy_s = [], 0.0
    for name in dict.fromkeys(item["workload"] for item in day):
        chosen = [cell for cell in cells if cell.get("workload") == name]
        seconds, size = (sum(i.get(key) or 0 for i in day if i["workload"] == name) for key in ("seconds", "bytes"))
        if not chosen or (size and not all(cell["bytes_low"] or cell["bytes"] for cell in chosen)):
            raise UnknownCostError(f"the day's workload {name} has no usable runs")
        for cell in chosen:
            rows = runs[cell["cell"]]
            times = [(seconds + (size and size * r["window_seconds"] / r["bytes"])) / len(chosen) for r in rows]
            terms.append((1.0, inference.mean([(r["watts"] - resting.value) * t for r, t in zip(rows, times)])))
            busy_s += sum(times) / len(times)
    if busy_s > DAY_S * 1.001:
        raise UnknownCostError(f"the day's work would take {busy_s / 3600:.1f} hours")
    # Each term is net of idle, so idle is charged for the whole day; its error acts only while the node rests.
    whole_day = Estimate(resting.value * DAY_S, resting.variance * (DAY_S - busy_s) ** 2, resting.freedom)
    step = max(cell["resolution_watts"] or 0.0 for cell in cells)
    hidden = step / 2 if min(row["noise_watts"] for row in idle) < step / 2 else 0.0
    rounding = hidden * (DAY_S - busy_s) + max(cell["rounding_watts"] for cell in cells) * busy_s
    return Cost(inference.combine([*terms, (1.0, whole_day)]), rounding)


def _idle_power(idle: list[Row], cells: list[Row]) -> Estimate:
    """One or two baselines cannot show how far idle power wanders. It is taken to wander as the runs' power does."""
    found = inference.mean([row["watts"] for row in idle])
    if len(idle) > 2:
        return found
    freedom = sum(cell["n"] - 1 for cell in cells)
    scatter = sum((cell["n"] - 1) * ((cell["watts_sd"] or 0.0) / cell["watts"]) ** 2 for cell in cells)
    between = scatter / freedom * found.value**2 if freedom else 0.0
    within = max(row["noise_watts"] / math.sqrt(row["samples"] or 1) for row in idle) ** 2
    return Estimate(found.value, max(found.variance, between / len(idle), within / len(idle)), freedom)
