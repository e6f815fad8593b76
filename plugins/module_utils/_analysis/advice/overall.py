"""One effect for each factor, over everything else that was measured, and where it does not hold."""

from __future__ import annotations

import itertools
import math
from statistics import fmean
from typing import Any, Dict, Iterator, List, NamedTuple

from ..._model.answers import Factored, Overall, Where
from ..._model.result import Cell, Comparison
from .. import columns, metrics
from ..knobs import CPU, FactorColumns
from ..statistics import pooling
from ..statistics.pooling import Pair, Pool, is_clear
from . import yearly

_Case = Dict[Any, List[Cell]]  # cells that are alike but for one factor, by its level
_PLACES = ("workload", "node", "disk")
_SMALLER_RISK, _SIDE_QUESTIONS = 2, 5  # as for the effects of settings


class _Question(NamedTuple):
    factor: str
    metric: str
    bundle: str | None
    basis: tuple[object, ...]


def analyse(cells: list[Cell], compared: list[Comparison], factors: FactorColumns) -> list[Overall]:
    """The largest first. Several settings have `effects`, graduated load its scores, and bundles their `changes`."""
    questions: dict[_Question, list[_Case]] = {}
    for question, case in _cases(cells, compared, factors):
        questions.setdefault(question, []).append(case)
    # Several meters that watch the same runs ask one question.
    asked, pool = len({(question.factor, question.bundle) for question in questions}), Pool()
    found = [_effect(question, cases, asked * _SMALLER_RISK, factors, pool) for question, cases in questions.items()]
    for effect in found:
        rivals = [c for c in cells if effect["bundle"] in (None, c["bundle"]) and c["meter"] == effect["meter"]]
        effect["only"] = {name: level for name, level in effect["only"].items() if len(columns.by(rivals, [name])) > 1}
    return sorted(found, key=lambda effect: (not is_clear(effect), -abs(math.log(effect["ratio"]))))


def _cases(cells: list[Cell], compared: list[Comparison], factors: FactorColumns) -> Iterator[tuple[_Question, _Case]]:
    elsewhere = {"bundle", "load_percent", *(factors.settings if factors.settings != [CPU] else ())}
    numbered = {cell["cell"]: cell for cell in cells}
    for entries in columns.by(compared, ["group", "metric"]):
        factor, metric = entries[0]["factor"], entries[0]["metric"]
        own = [numbered[number] for number in sorted({entry[side] for entry in entries for side in "ab"})]
        if factor in elsewhere or (factor == CPU and own[0].get("load_percent") is not None):
            continue
        if factor == CPU and own[0]["origin"] == "estimated":  # a model knows nothing of what a setting does to power
            metric = metrics.throughput(*own)
        bundles = {cell["bundle"] for cell in own}
        question = _Question(
            factor, metric, bundles.pop() if len(bundles) == 1 else None, tuple(map(own[0].get, metrics.BASIS))
        )
        known = [cell for cell in own if cell[factor] is not None and pooling.has(metric, cell)]
        for alike in columns.grouped(known, metrics.rate_limit).values():
            if len(case := columns.grouped(alike, lambda cell: cell[factor])) > 1:  # noqa: B023
                yield question, case


def _effect(question: _Question, cases: list[_Case], asked: int, factors: FactorColumns, pool: Pool) -> Overall:
    metric = question.metric
    others = [name for name in (*_PLACES, *factors.own) if name != question.factor]
    best, *rest = _ranked(cases, metric)
    # The two ends are picked after seeing the data, so every pair of levels counts as asked.
    tests = asked * (len(rest) + 1) * len(rest) // 2
    pairs = {level: own for level in rest if (own := _pairs(cases, best, level, others))}
    ratios = {level: pool.ratio(own, metric, tests) for level, own in pairs.items()}
    worst = max(ratios, key=lambda level: (is_clear(ratios[level]), abs(math.log(ratios[level]["ratio"]))))
    ends = pairs[worst]
    used = [cell for pair in ends for cell in pair]
    sides = [metrics.throughput(*used), *["watts"] * (metric not in metrics.UNMETERED)]
    return {
        "factor": question.factor,
        "bundle": question.bundle,
        **yearly.metered(used[0]),
        "only": {name: used[0].get(name) for name in _PLACES if len(columns.by(used, [name])) == 1},
        "metric": metric,
        "best": best,
        "worst": worst,
        **ratios[worst],
        "example": [cell["cell"] for cell in ends[0]],
        "metrics": {n: pool.ratio(ends, n, tests) for n in sides if n != metric and pooling.has(n, *used)},
        "levels": [{"level": level, **ratio} for level, ratio in ratios.items()],
        "exceptions": _exceptions(ends, others, metric, ratios[worst], tests * _SIDE_QUESTIONS, pool),
    }


def _ranked(cases: list[_Case], metric: str) -> list[Any]:
    """By how each level does against the others that ran under the same circumstances."""
    leads: dict[Any, list[float]] = {}
    for case in cases:
        merits = {
            level: fmean(math.log(metrics.merit_with_tail(c, metric)) for c in own) for level, own in case.items()
        }
        centre = fmean(merits.values())
        for level, merit in merits.items():
            leads.setdefault(level, []).append(merit - centre)
    return sorted(leads, key=lambda level: -fmean(leads[level]))


def _pairs(cases: list[_Case], first: Any, second: Any, others: list[str]) -> list[Pair]:
    """Where a level has several cells in a case, as NFS has beside one local run, those that are most alike."""

    def apart(pair: Pair) -> int:
        return sum(len({cell.get(name) for cell in pair} - {None}) > 1 for name in others)

    found: list[Pair] = []
    for case in cases:
        crossed = list(itertools.product(case.get(first, ()), case.get(second, ())))
        found += min(columns.grouped(crossed, apart).items())[1] if len(crossed) > 1 else crossed
    return found


def _exceptions(
    pairs: list[Pair], others: list[str], metric: str, overall: Factored, tests: int, pool: Pool
) -> list[Where]:
    """Where a clear effect is shown to be under half its size, or reversed; or where an unclear one is clear."""
    parts: dict[frozenset[tuple[int, int]], tuple[str, Any, list[Pair]]] = {}
    for name in others:
        alike = [(a, b) for a, b in pairs if a.get(name) is not None and a.get(name) == b.get(name)]
        for level, part in columns.grouped(alike, lambda pair: pair[0].get(name)).items():  # noqa: B023
            if len(part) < len(pairs):  # factors that go together count once
                parts.setdefault(frozenset((a["cell"], b["cell"]) for a, b in part), (name, level, part))
    size, found = math.log(overall["ratio"]), []
    for name, level, part in parts.values():
        own = pool.ratio(part, metric, len(parts) * (1 if is_clear(overall) else tests))
        most = own["high"] if size > 0 else own["low"]
        if (most is not None and math.log(most) / size < 0.5) if is_clear(overall) else is_clear(own):
            entry: Where = {"factor": name, "level": level, **own}
            found.append(entry)
    return sorted(found, key=lambda entry: -abs(math.log(entry["ratio"]) - size))
