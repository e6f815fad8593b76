"""What the statistics must allow for where cells stopped as soon as their runs agreed."""

from __future__ import annotations

from statistics import median
from typing import cast

from ..._model.result import Cell
from .. import columns, metrics
from . import stopping
from .inference import Estimate


def widen(cell: Cell) -> None:
    """Runs that agree by luck stop the cell too, so its efficiency is known no closer than was asked for."""
    within = cell["stopping_rule"] and cell["stopping_rule"]["within"]
    if not within:
        return
    for name in {*columns.EFFICIENCY, "joules_per_mb", metrics.leading(cell) or "joules"}:
        if cell[f"{name}_low"] is not None:
            cell[f"{name}_low"] = min(cell[f"{name}_low"], cell[name] * (1 - within))
            cell[f"{name}_high"] = max(cell[f"{name}_high"], cell[name] * (1 + within))


def floored(difference: Estimate, *cells: Cell) -> Estimate:
    """A difference of logarithms, with no less variance than the stopping rule may have hidden."""
    least = sum(stopping.least_scatter(cell["stopping_rule"]["within"]) ** 2 for cell in cells if cell["stopping_rule"])
    return difference._replace(variance=max(difference.variance, least / (difference.freedom + 1)))


def bias(cell: Cell) -> float:
    """The share by which its mean may flatter it. Where some runs are slow, those that agree are the fast ones."""
    return stopping.least_scatter(cell["stopping_rule"]["within"]) if cell["stopping_rule"] else 0.0


def in_shared_rounds(a: Cell, b: Cell) -> tuple[Cell, Cell]:
    """The two with the medians of the rounds that both ran in, since one that stopped missed the later drift."""
    shared = set(a["rounds"]) & set(b["rounds"])
    if not a["stopping_rule"] or a["bundle"] != b["bundle"] or len(shared) < 2:
        return a, b
    return _in_rounds(a, shared), _in_rounds(b, shared)


def _in_rounds(cell: Cell, rounds: set[int]) -> Cell:
    medians = {
        name: median(value for value, number in zip(values, cell["rounds"]) if number in rounds)
        for name, values in cell["values"].items()
    }
    return cast(Cell, {**cell, **medians})
