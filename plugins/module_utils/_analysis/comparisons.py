"""Ratios between cells, with intervals that hold for all of a summary's comparisons at once."""

from __future__ import annotations

from . import inference, metrics, pairing
from .columns import Row

_WITHOUT_METER = ("mb_per_s", "operations_per_s")


def compare(cells: list[Row], factors: list[str]) -> list[Row]:
    contests = list(pairing.contests(cells, factors))
    tests = sum(contest.tests for contest in contests)
    logs = [
        {name: inference.Logs.of(values) for name, values in cell["values"].items() if min(values) > 0}
        for cell in cells
    ]
    found: dict[frozenset[int], Row] = {}
    for group, contest in enumerate(contests):
        for a, b in contest.pairs:
            metric = metrics.leading(a, b)
            if metrics.merit(b, metric) > metrics.merit(a, metric):
                a, b = b, a
            first, second = logs[a["cell"]], logs[b["cell"]]
            rounding = sum(cell["rounding_watts"] / cell["watts"] for cell in (a, b) if cell["watts"])
            ratios = {
                name: inference.ratio(first[name], second[name], tests, 0.0 if name in _WITHOUT_METER else rounding)
                for name in (metrics.efficiency(a, b), metrics.throughput(a, b), "watts", "joules")
                if name in first and name in second
            }
            if metric in ratios:
                which = {"factor": contest.factor, "group": group, "a": a["cell"], "b": b["cell"], "metric": metric}
                found.setdefault(frozenset((a["cell"], b["cell"])), {**which, **ratios[metric], "metrics": ratios})
    return list(found.values())
