"""Baselines as runs that did no work, so that an experiment with no workload gets advice like any other."""

from __future__ import annotations

from typing import Any, cast

from ..._bundle.bundle import Bundle
from ..._model.result import Baseline, Cell, RunRow
from .. import columns
from ..knobs import FactorColumns
from ..statistics import cells
from ..statistics.baselines import Baselines


def as_cells(
    bundle: Bundle, idle: list[Baseline], factors: FactorColumns, baselines: Baselines
) -> tuple[list[Cell], list[list[RunRow]]]:
    runs = []
    for row in idle:
        run: dict[str, Any] = {**dict.fromkeys(columns.of_runs(factors.names)), **row, **row["factors"]}
        run.update(members=bundle.members(row["node"]), cpu_busy_percent={}, window_seconds=row["seconds"])
        run.update(joules=row["watts"] and row["watts"] * row["seconds"])
        run.update(resolution_watts=2 * (row["rounding_watts"] or 0.0))
        runs.append(cast(RunRow, run))
        baselines.subtract(runs[-1])
    found, usable = cells.gather(runs, factors, baselines, {row["bundle"]: None for row in idle})
    for cell in found:
        cell["load_percent"] = 0
    return found, usable
