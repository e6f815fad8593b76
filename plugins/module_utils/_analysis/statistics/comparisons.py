"""Ratios between cells, with intervals that hold for all of a summary's comparisons at once."""

from __future__ import annotations

import math
from typing import Iterator, NamedTuple

from ..._model.result import Cell, Comparison, Ratio
from .. import columns, metrics
from ..knobs import FactorColumns
from . import inference, pairing, stopping
from .inference import Estimate, Noise, Sample

# What may limit a comparison. The report says what each means, and what would lift it.
NOISE, TWO_METERS, SAMPLING, TAIL = "noise", "two meters", "slow or coarse meter", "work after the run"
ESTIMATE, APPARENT = "estimated power", "apparent power"
WORTH_NAMING = 0.02
_POWER_FACTOR = math.log(2)  # a computer's lies between 0.5 and 1


class _Pair(NamedTuple):
    factor: str
    group: int
    a: Cell
    b: Cell
    metric: str
    logs: dict[str, Estimate]  # by metric, the difference of the logarithms


class Allowance(NamedTuple):
    """How much lower and higher than measured A's energy may be against B's, as logarithms."""

    limit: str
    less: float
    more: float


def compare(cells: list[Cell], factors: FactorColumns) -> list[Comparison]:
    contests = list(pairing.contests(cells, factors))
    tests = sum(contest.tests for contest in contests)
    pairs = list(_pairs(cells, contests))
    found = {}
    for family in columns.grouped(pairs, _family).values():
        noise = {}
        for name in columns.COMPARED:
            known = [pair for pair in family if name in pair.logs]
            # All cells in the same formats or boots count as one observation of how much those differ.
            unit = family[0].factor if _crosses_blocks(family[0]) else "cell"
            count = len({cell[unit] for pair in known for cell in (pair.a, pair.b)})
            noise[name] = Noise.of((pair.logs[name] for pair in known), count)
        found.update({id(pair): _comparison(pair, tests, noise, factors.settings) for pair in family})
    return [found[id(pair)] for pair in pairs]


def _crosses_blocks(pair: _Pair) -> bool:
    first, second = (set(_blocks(cell)) for cell in (pair.a, pair.b))
    return bool(first or second) and first.isdisjoint(second)


def _blocks(cell: Cell) -> list[tuple[str, str, str]]:
    return [(cell["bundle"], cell["node"], block) for block in cell["stints"]]


def logs_of(cell: Cell, metric: str) -> Sample:
    """Rounds of different bundles are different rounds."""
    return Sample(cell["values"][metric], [(cell["bundle"], n) for n in cell["rounds"]], _blocks(cell)).logs()


def _family(pair: _Pair) -> tuple[object, ...]:
    """Pairs that scatter alike. A format's own effect cancels within it, and not between two."""
    return (*map(pair.a.get, metrics.BASIS), _crosses_blocks(pair) and pair.factor)


def _pairs(cells: list[Cell], contests: list[pairing.Contest]) -> Iterator[_Pair]:
    logs = {}
    for cell in cells:
        logs[cell["cell"]] = {name: logs_of(cell, name) for name, values in cell["values"].items() if min(values) > 0}
    seen = set()
    for group, contest in enumerate(contests):
        for a, b in (stopping.in_shared_rounds(*pair) for pair in contest.pairs):
            metric = metrics.leading(a, b)
            if metrics.merit(b, metric) > metrics.merit(a, metric):
                a, b = b, a
            first, second, key = logs[a["cell"]], logs[b["cell"]], frozenset((a["cell"], b["cell"]))
            if metric and metric in first and metric in second and key not in seen:
                seen.add(key)
                names = (metrics.efficiency(a, b), metrics.throughput(a, b), "watts", "joules")
                known = {n: inference.difference(first[n], second[n]) for n in names if n in first and n in second}
                known = {name: stopping.floored(difference, a, b) for name, difference in known.items()}
                yield _Pair(contest.factor, group, a, b, metric, known)


def _comparison(pair: _Pair, tests: int, noise: dict[str, Noise], settings: list[str]) -> Comparison:
    a, b, metric = pair.a, pair.b, pair.metric
    metered = metric not in metrics.UNMETERED
    errors = list(allowances(a, b)) if metered else []
    # A model of power from utilisation knows nothing of frequency, of how deeply a CPU sleeps, or of disks.
    blind = metered and a["origin"] == "estimated" and any(a.get(name) != b.get(name) for name in settings)
    ratios: dict[str, Ratio] = {}
    for name, logs in pair.logs.items():
        counted = [item for item in errors if name not in metrics.UNMETERED and (item.limit, name) != (TAIL, "watts")]
        less, more = sum(item.less for item in counted), sum(item.more for item in counted)
        below, above = (more, less) if name in columns.EFFICIENCY else (less, more)
        ratios[name] = inference.ratio(a[name] / b[name], logs, tests, noise[name], below, above)
        if blind and name not in metrics.UNMETERED:
            ratios[name].update({"low": None, "high": None, "outcome": inference.SAME})
    result = ratios[metric]
    by_noise_alone = inference.ratio(result["ratio"], pair.logs[metric], tests, noise[metric])
    limits = [ESTIMATE] if blind else [NOISE] if by_noise_alone["outcome"] not in ("higher", "lower") else []
    # Where the runs alone would decide and the interval does not, even a small error is the cause.
    decisive = not limits and result["outcome"] == inference.SAME
    least = max((max(item.less, item.more) for item in errors), default=0.0) / 2 if decisive else math.inf
    limits += [item.limit for item in errors if max(item.less, item.more) > min(least, WORTH_NAMING)]
    tails = (1 + metrics.tail_fraction(a)) / (1 + metrics.tail_fraction(b))
    return {
        "factor": pair.factor,
        "group": pair.group,
        "a": a["cell"],
        "b": b["cell"],
        "metric": metric,
        "ratio": result["ratio"],
        "low": result["low"],
        "high": result["high"],
        "outcome": result["outcome"],
        "metrics": ratios,
        "limits": limits,
        "ratio_with_tail": result["ratio"] * tails ** (1 if metric == "joules" else -1) if TAIL in limits else None,
    }


def allowances(a: Cell, b: Cell) -> Iterator[Allowance]:
    """The errors that the comparison does not cancel."""
    sampling = metrics.sampling_error(a) + metrics.sampling_error(b)
    yield Allowance(SAMPLING, sampling, sampling)
    if a["instrument"] != b["instrument"]:
        first, second = (min(cell["accuracy_percent"] / 100, 0.99) for cell in (a, b))
        yield Allowance(TWO_METERS, math.log((1 + first) / (1 - second)), math.log((1 + second) / (1 - first)))
    tails = math.log((1 + metrics.tail_fraction(a)) / (1 + metrics.tail_fraction(b)))
    yield Allowance(TAIL, max(-tails, 0.0), max(tails, 0.0))
    if a["apparent"] and a["node"] != b["node"]:
        yield Allowance(APPARENT, _POWER_FACTOR, _POWER_FACTOR)
    elif a["apparent"]:  # one supply's power factor rises with its load, and at most in proportion
        load = math.log(a["watts"] / b["watts"])
        yield Allowance(APPARENT, min(max(-load, 0.0), _POWER_FACTOR), min(max(load, 0.0), _POWER_FACTOR))
