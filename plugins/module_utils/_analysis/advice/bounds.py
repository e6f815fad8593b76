"""Whether a setting keeps within a goal's bounds on speed and latency, and finishes its work."""

from __future__ import annotations

import math
from typing import Any

from ..._model.result import Candidate, Cell
from .. import metrics
from ..checks import verdict
from ..statistics import engine, inference, ratios
from ..statistics.inference import Sample
from .costs import MeasuredSetting


def judge(entry: Candidate, goal: dict[str, Any], current: MeasuredSetting, own: MeasuredSetting) -> None:
    """Fills in `breaks`, `unproven` and the loss of throughput.

    A candidate breaks a bound only if its whole interval does. For the current setting the median is enough, so that
    one that surely meets the bound is advised in its place.
    """
    working = [place for place, cell in enumerate(own.cells) if cell.get("load_percent") != 0]
    if own is not current and working:
        _throughput(entry, goal.get("max_throughput_loss"), [_loss(current, own, place) for place in working])
    for place in working if goal.get("max_latency_us") is not None else ():
        _latency(entry, goal["max_latency_us"], own.cells[place], own is current)


def unfinished(cells: list[Cell]) -> str | None:
    """Says how many runs failed or timed out, if any did. The others alone would flatter the setting."""
    reasons = [reason for cell in cells for reason in cell["reasons"].split(verdict.SEPARATOR)]
    for kind, verb in (("timeout", "timed out"), ("failed", "failed")):
        if count := sum(int(reason.split()[1]) for reason in reasons if reason.startswith(f"{kind}: ")):
            total = sum(cell["n"] + cell["n_invalid"] for cell in cells)
            return f"{'all' if count == total else f'{count} of'} its runs {verb}"
    return None


def _loss(current: MeasuredSetting, own: MeasuredSetting, place: int) -> tuple[float, float, float]:
    """As a fraction of the current throughput: the lowest, the median and the highest."""
    speed = metrics.throughput(current.cells[place], own.cells[place])
    name, power = (speed, 1) if current.cells[place][speed] and own.cells[place][speed] else ("seconds", -1)
    first, second = (
        Sample.of(side.runs[place], (run[name] ** power for run in side.runs[place])).logs() for side in (own, current)
    )
    centre = (own.cells[place][name] / current.cells[place][name]) ** power
    found = ratios.of_answer(engine.answer(engine.Question(inference.difference(first, second))), math.log(centre))
    return 1 - (found["high"] or math.inf), 1 - centre, 1 - (found["low"] or 0.0)


def _throughput(entry: Candidate, most: float | None, losses: list[tuple[float, float, float]]) -> None:
    low, loss, high = (max(column) for column in zip(*losses))
    entry["throughput_loss_percent"] = 100 * loss
    entry["throughput_loss_percent_low"], entry["throughput_loss_percent_high"] = 100 * low, 100 * high
    if most is not None and low > most + 1e-9:
        entry["breaks"] = entry["breaks"] or f"it loses {loss:.1%} of the throughput"
    elif most is not None and high > most + 1e-5:
        entry["unproven"] = f"it may lose up to {high:.1%} of the throughput"


def _latency(entry: Candidate, most_us: float, cell: Cell, is_current: bool) -> None:
    name = "latency_p99_us" if cell["latency_p99_us"] else "latency_mean_us"
    if cell[name] is None:
        entry["breaks"] = entry["breaks"] or "its latency is unknown"
    elif cell[name if is_current else f"{name}_low"] > most_us:
        entry["breaks"] = entry["breaks"] or f"its latency is {cell[name] / 1000:.3g} ms"
    elif cell[f"{name}_high"] > most_us:
        entry["unproven"] = entry["unproven"] or f"its latency may be up to {cell[f'{name}_high'] / 1000:.3g} ms"
