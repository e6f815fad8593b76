"""What each setting does over everything else that was swept, and where that does not hold."""

from __future__ import annotations

import math
from statistics import fmean
from typing import Any, Iterator, Mapping, NamedTuple

from ..._model.result import Baseline, Cell, Departure, Effect, Ratio, Row, RunRow
from .. import columns, metrics
from ..knobs import CPU, FactorColumns, Knobs
from . import inference
from .baselines import ENOUGH
from .inference import Estimate, Noise, Sample

IDLE = "idle_watts"
_LOWER_IS_BETTER = ("joules", IDLE)
_LATENCIES = ("latency_p99_us", "latency_mean_us")
# The effects get half the risk of a false verdict that the comparisons have. Those on idle power get a fifth of
# that again, and so do the exceptions to an unclear effect.
_SMALLER_RISK = 2
_SIDE_QUESTIONS = 5


class _Case(NamedTuple):
    """One combination of levels."""

    levels: Mapping[str, Any]
    logs: dict[str, Sample]  # by metric
    error: float  # the fraction of its energy that repetition cannot make certain
    watts: float | None  # where the power is apparent


class _Study(NamedTuple):
    """One setting of one disk or node, under one meter."""

    source: Row
    setting: str
    metric: str
    others: list[str]  # the factors that vary beside it
    levels: dict[Any, dict[tuple[object, ...], _Case]]  # the best first, each with its cases by the others' levels


def analyse(
    cells: list[Cell], runs: list[list[RunRow]], idle: list[Baseline], factors: FactorColumns, knobs: dict[str, Knobs]
) -> list[Effect]:
    found = []
    for studies, weight in (
        (list(_at_work(cells, runs, factors, knobs)), 1),
        (list(_at_rest(idle, factors, knobs)), _SIDE_QUESTIONS),
    ):
        # Several meters that watch the same runs ask one question.
        questions = len({(*map(study.source.get, ("bundle", "node", "disk")), study.setting) for study in studies})
        effects = (_effect(study, questions * weight * _SMALLER_RISK) for study in studies)
        found += sorted(filter(None, effects), key=lambda effect: -abs(math.log(effect["ratio"])))
    return found


def _at_work(
    cells: list[Cell], runs: list[list[RunRow]], factors: FactorColumns, knobs: dict[str, Knobs]
) -> Iterator[_Study]:
    working = [cell for cell in cells if cell.get("load_percent") != 0 and metrics.leading(cell)]
    for group in columns.by(working, ["bundle", "node", "disk", "meter", *metrics.BASIS]):
        metric = metrics.leading(*group)
        if group[0]["origin"] == "estimated":  # a model knows nothing of what a setting does to power
            metric = metrics.throughput(*group)
        if metric and all(cell[metric] for cell in group) and len(columns.by(group, factors.settings)) > 1:
            names = [metric, metrics.throughput(*group), *["watts"] * (metric not in metrics.UNMETERED)]
            names += [name for name in _LATENCIES if all(cell[name] for cell in group)][:1]
            cases = [_of_cell(cell, runs[cell["cell"]], names) for cell in group]
            yield from _studies(group[0], cases, metric, factors, knobs[group[0]["bundle"]])


def _of_cell(cell: Cell, runs: list[RunRow], names: list[str]) -> _Case:
    """The energy used after the runs is charged, so that no level wins by putting off its work."""
    tail = 1 + metrics.tail_fraction(cell)
    scale = {"joules": tail, **dict.fromkeys(columns.EFFICIENCY, 1 / tail)}
    logs = {
        name: Sample.of(runs, (run[name] * scale.get(name, 1) for run in runs)).logs()
        for name in names
        if all(run[name] for run in runs)
    }
    return _Case(cell, logs, metrics.sampling_error(cell), cell["watts"] if cell["apparent"] else None)


def _at_rest(idle: list[Baseline], factors: FactorColumns, knobs: dict[str, Knobs]) -> Iterator[_Study]:
    usable = [row for row in idle if row["verdict"] != "invalid" and row["watts"] and row["origin"] == "measured"]
    for group in columns.by(usable, ["bundle", "node", "disk", "meter"]):
        cases = []
        for rows in columns.grouped(group, lambda row: tuple(map(row["factors"].get, factors.settings))).values():
            sample = Sample.of(rows, (row["watts"] for row in rows))
            if sample.independent >= ENOUGH:
                error = fmean(map(metrics.sampling_error, rows))
                cases.append(_Case(rows[0]["factors"], {IDLE: sample.logs()}, error, None))
        yield from _studies(group[0], cases, IDLE, factors, knobs[group[0]["bundle"]])


def _studies(source: Row, cases: list[_Case], metric: str, factors: FactorColumns, knobs: Knobs) -> Iterator[_Study]:
    cases = [case for case in cases if metric in case.logs]
    varying = [name for name in factors.own if len({case.levels.get(name) for case in cases}) > 1]
    node = (source.get("members") or [source["node"]])[0]
    for setting in (key for key in (CPU, *knobs.others) if key in varying):
        others = [name for name in varying if name != setting]
        levels: dict[Any, dict[tuple[object, ...], _Case]] = {}
        for case in cases:
            if case.levels.get(setting) is not None:
                levels.setdefault(case.levels[setting], {})[tuple(map(case.levels.get, others))] = case
        # A goal adds the machine as found. A level that only this has cannot be judged over the other settings.
        most = max(map(len, levels.values()))
        levels = {
            level: own
            for level, own in levels.items()
            if len(own) == most or any(knobs.changed(case.levels, node, source["disk"]) for case in own.values())
        }
        if len(ranked := _ranked(levels, metric)) > 1:
            yield _Study(source, setting, metric, others, {level: levels[level] for level in ranked})


def _ranked(levels: dict[Any, dict[tuple[object, ...], _Case]], metric: str) -> list[Any]:
    """By how each level does against the others that ran under the same circumstances."""
    means = [(where, level, fmean(c.logs[metric].values)) for level, own in levels.items() for where, c in own.items()]
    leads: dict[Any, list[float]] = {}
    for rivals in columns.grouped(means, lambda entry: entry[0]).values():
        centre = fmean(mean for _where, _level, mean in rivals)
        for _where, level, mean in rivals if len(rivals) > 1 else ():
            leads.setdefault(level, []).append(mean - centre)
    return sorted(leads, key=lambda level: fmean(leads[level]), reverse=metric not in _LOWER_IS_BETTER)


def _effect(study: _Study, questions: int) -> Effect | None:
    metric, (best, *rest) = study.metric, study.levels
    pairs = {level: _pairs(study, best, level) for level in rest}
    estimates = {level: _difference(own, metric) for level, own in pairs.items() if own}
    if not estimates:
        return None
    # The two ends are picked after seeing the data, so every pair of levels counts as asked.
    tests = questions * len(study.levels) * len(rest) // 2
    noise = Noise.of(estimates.values(), len(estimates) + 1)
    ratios = {level: _ratio(pairs[level], metric, tests, noise) for level in estimates}
    worst = max(ratios, key=lambda level: (_is_clear(ratios[level]), _sign(metric) * estimates[level].value))
    ends = pairs[worst]
    each = [math.exp(fmean(a.logs[metric].values) - fmean(b.logs[metric].values)) for a, b in ends]
    names = [name for name in ends[0][0].logs if all(name in case.logs for pair in ends for case in pair)]
    return {
        "setting": study.setting,
        "bundle": study.source["bundle"],
        "node": study.source["node"],
        "disk": study.source["disk"],
        "meter": study.source["meter"],
        "scope": study.source["scope"],
        "origin": study.source["origin"],
        "metric": metric,
        "best": best,
        "worst": worst,
        **ratios[worst],
        "cases": len(ends),
        "case_ratios": [min(each), max(each)],
        "metrics": {name: _ratio(ends, name, tests) for name in names if name != metric},
        "levels": [{"level": level, **ratio} for level, ratio in ratios.items()],
        "exceptions": list(_exceptions(study, ends, ratios[worst], tests * _SIDE_QUESTIONS)),
    }


def _exceptions(study: _Study, pairs: list[tuple[_Case, _Case]], overall: Ratio, tests: int) -> Iterator[Departure]:
    """Where a clear effect is shown to be under half its size, or reversed; or where an unclear one is clear."""
    parts: dict[frozenset[int], tuple[str, Any, list[tuple[_Case, _Case]]]] = {}
    for name in sorted(study.others, key=lambda name: name != "workload"):
        for level, part in columns.grouped(pairs, lambda pair: pair[0].levels.get(name)).items():  # noqa: B023
            if level is not None and len(part) < len(pairs):
                parts.setdefault(frozenset(map(id, part)), (name, level, part))  # factors that go together count once
    sign = _sign(study.metric)
    for name, level, part in parts.values():
        own = _ratio(part, study.metric, len(parts) * (1 if _is_clear(overall) else tests))
        most = own["high"] if sign > 0 else own["low"]
        smaller = most is not None and sign * math.log(most) < sign * math.log(overall["ratio"]) / 2
        if smaller if _is_clear(overall) else _is_clear(own):
            yield {"factor": name, "level": level, **own}


def _pairs(study: _Study, first: Any, second: Any) -> list[tuple[_Case, _Case]]:
    theirs = study.levels[second]
    return [(case, theirs[where]) for where, case in study.levels[first].items() if where in theirs]


def _difference(pairs: list[tuple[_Case, _Case]], metric: str) -> Estimate:
    return inference.total((1 / len(pairs), a.logs[metric], b.logs[metric]) for a, b in pairs)


def _ratio(pairs: list[tuple[_Case, _Case]], metric: str, tests: int, noise: Noise | None = None) -> Ratio:
    """The geometric mean over the pairs."""
    logs, less, more = _difference(pairs, metric), 0.0, 0.0
    if metric not in (*metrics.UNMETERED, *_LATENCIES):
        error = fmean(a.error + b.error for a, b in pairs)
        # A supply's power factor rises with its load, and at most in proportion.
        load = fmean(math.log(a.watts / b.watts) if a.watts and b.watts else 0.0 for a, b in pairs)
        less, more = error + max(-load, 0.0), error + max(load, 0.0)
    below, above = (more, less) if metric in columns.EFFICIENCY else (less, more)
    return inference.ratio(math.exp(logs.value), logs, tests, noise, below, above)


def _sign(metric: str) -> int:
    return -1 if metric in _LOWER_IS_BETTER else 1


def _is_clear(ratio: Ratio) -> bool:
    return ratio["outcome"] in ("higher", "lower")
