"""One ratio from many pairs of cells: their geometric mean, with the errors that the pairs do not cancel."""

from __future__ import annotations

import math
from collections import Counter
from statistics import fmean
from typing import NamedTuple, Tuple

from ..._model.answers import Factored
from ..._model.result import Cell, Ratio
from .. import columns, metrics
from . import comparisons, inference, stopping
from .inference import Estimate, Sample

Pair = Tuple[Cell, Cell]


class _Term(NamedTuple):
    samples: tuple[Sample, Sample]
    difference: Estimate
    of_medians: float  # the logarithm of their ratio
    allowances: list[comparisons.Allowance]


def is_clear(ratio: Ratio | Factored) -> bool:
    return ratio["outcome"] in ("higher", "lower")


def has(metric: str, *cells: Cell) -> bool:
    return all(min(cell["values"].get(metric, [0])) > 0 for cell in cells)


class Pool:
    """Keeps what it has worked out of each pair, since the same pairs are pooled in many ways."""

    def __init__(self) -> None:
        self._terms: dict[tuple[int, int, str], _Term] = {}
        self._logs: dict[tuple[int, str], Sample] = {}

    def ratio(self, pairs: list[Pair], metric: str, tests: int) -> Factored:
        """The first of each pair over the second. `tests` such intervals hold together."""
        terms, weight = [self._term(a, b, metric) for a, b in pairs], 1 / len(pairs)
        logs = inference.combine((weight, term.difference) for term in terms)
        if any(sample.blocks for term in terms for sample in term.samples):
            tied = inference.total((weight, *term.samples) for term in terms)
            logs = tied._replace(variance=max(tied.variance, logs.variance))
        # A cell that is in several pairs moves them together, by no more than this.
        logs = logs._replace(variance=logs.variance * max(Counter(c["cell"] for p in pairs for c in p).values()))
        errors: dict[str, tuple[float, float]] = {}
        for limit, own in columns.grouped((a for term in terms for a in term.allowances), lambda a: a.limit).items():
            errors[limit] = weight * sum(item.less for item in own), weight * sum(item.more for item in own)
        less, more = (sum(ends[side] for ends in errors.values()) for side in (0, 1))
        below, above = (more, less) if metric in columns.EFFICIENCY else (less, more)
        each = [term.of_medians for term in terms]
        centre = math.exp(fmean(each))
        found = inference.ratio(centre, logs, tests, None, below, above)
        limits = [limit for limit, ends in errors.items() if max(ends) > comparisons.WORTH_NAMING]
        if not is_clear(inference.ratio(centre, logs, tests)):
            limits.insert(0, comparisons.NOISE)
        elif not is_clear(found) and not limits and errors:
            limits = [max(errors, key=lambda limit: max(errors[limit]))]
        saved, added = errors.get(comparisons.TAIL, (0.0, 0.0))
        tails = math.exp((saved - added) * (1 if metric in columns.EFFICIENCY else -1))
        return {
            **found,
            "cases": len(pairs),
            "ahead": sum((value > 0) == (centre > 1) for value in each if value),
            "case_ratios": [math.exp(min(each)), math.exp(max(each))],
            "ratio_with_tail": centre * tails if comparisons.TAIL in limits else None,
            "limits": limits,
        }

    def _term(self, a: Cell, b: Cell, metric: str) -> _Term:
        key = a["cell"], b["cell"], metric
        if key not in self._terms:
            samples = self._sample(a, metric), self._sample(b, metric)
            a, b = stopping.in_shared_rounds(a, b)
            errors = [] if metric in metrics.UNMETERED else list(comparisons.allowances(a, b))
            errors = [item for item in errors if (item.limit, metric) != (comparisons.TAIL, "watts")]
            difference = stopping.floored(inference.difference(*samples), a, b)
            self._terms[key] = _Term(samples, difference, math.log(a[metric] / b[metric]), errors)
        return self._terms[key]

    def _sample(self, cell: Cell, metric: str) -> Sample:
        if (cell["cell"], metric) not in self._logs:
            self._logs[cell["cell"], metric] = comparisons.logs_of(cell, metric)
        return self._logs[cell["cell"], metric]
