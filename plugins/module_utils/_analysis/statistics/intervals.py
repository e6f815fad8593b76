"""A cell's intervals, with the errors that its own runs do not show: those of the baselines and of the meter."""

from __future__ import annotations

import math

from ..._model.result import Cell, RunRow
from .. import columns, metrics
from . import inference
from .inference import Sample

_NET = ("net_watts", "net_joules", "net_mb_per_joule", "net_operations_per_joule")


def add_errors(cell: Cell, runs: list[RunRow]) -> None:
    sampling, accuracy = metrics.sampling_error(cell), cell["accuracy_percent"] / 100
    idle_watts = cell["idle_error_watts"] or 0.0
    for name in columns.WITH_ALL_ERRORS:
        if cell[name] is not None:
            base = "net_watts" if name in _NET else "watts"
            watts = sampling * cell["watts"] + accuracy * abs(cell[base]) + (idle_watts if name in _NET else 0.0)
            ends = _widened(
                name, *_of_noise(cell, name, Sample.of(runs, (run[name] for run in runs))), watts, cell[base], cell
            )
            cell[f"{name}_total_low"], cell[f"{name}_total_high"] = ends
    for name in _NET:
        if cell[name] is not None:  # every run subtracts the same idle power, so their spread hides its error
            ends = _widened(name, cell[f"{name}_low"], cell[f"{name}_high"], idle_watts, cell["net_watts"], cell)
            cell[f"{name}_low"], cell[f"{name}_high"] = ends


def _of_noise(cell: Cell, name: str, sample: Sample) -> tuple[float, float]:
    """A 95% interval from the runs alone. Under six runs, Student's interval widens their range."""
    low, high = cell[f"{name}_low"], cell[f"{name}_high"]
    if cell["confidence"] >= 1 - inference.ALPHA:
        return low, high
    signed = name == "net_watts" or min(sample.values) <= 0
    estimate = inference.mean_of(sample if signed else sample.logs())
    ends = [estimate.value + sign * inference.margin(estimate) for sign in (-1, 1)]
    ends = ends if signed else [math.exp(min(end, 100)) for end in ends]
    return min(low, ends[0]), max(high, ends[1])


def _widened(name: str, low: float, high: float, error: float, watts: float, cell: Cell) -> tuple[float, float | None]:
    """Widens an interval by an error in `watts`. An efficiency has no upper end when its energy may be zero."""
    if name not in columns.EFFICIENCY:
        scaled = error * (cell["window_seconds"] if name.endswith("joules") else 1)
        return low - scaled, high + scaled
    fraction = error / watts
    return low / (1 + fraction), high / (1 - fraction) if fraction < 1 else None
