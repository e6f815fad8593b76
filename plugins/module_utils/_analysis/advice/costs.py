"""What a setting saves against the current one. Energy adds up, so these are means where the tables have medians."""

from __future__ import annotations

from statistics import fmean
from typing import Any, Callable, Hashable, Iterator, NamedTuple

from ..._model.result import Cell, RunRow
from ..._model.units import DAY_S
from .. import metrics
from ..statistics import allowances, inference, ratios
from ..statistics.baselines import Idle
from ..statistics.engine import Question
from ..statistics.inference import Estimate, Sample

KWH_FOR_A_WATT = 24 * 365.25 / 1000  # in a year


class UnknownCostError(Exception):
    """The runs do not give this setting's cost. The message says why."""


class MeasuredSetting(NamedTuple):
    """One setting. Every setting has its cells in the same order."""

    cells: list[Cell]
    runs: list[list[RunRow]]  # of each cell
    idle: Idle | None
    elsewhere: list[Estimate | None]  # for each cell, the watts that changes to the other disks would add


class CellDuty(NamedTuple):
    """What a day asks of one cell."""

    seconds: float = 0.0
    amount: float = 0.0
    unit: str | None = "bytes"  # the column that counts the amount; None for whole runs


class Gain(NamedTuple):
    """The current setting's cost less another's: as a fraction of its day, or as a logarithm per unit of work."""

    question: Question
    by_round: dict[Hashable, float]  # how far each round moves the estimate
    current: dict[Hashable, float]  # the part of that which is the current setting's
    doubtful_idle: float = 0.0  # the part of the estimate that rests on too few baselines

    @property
    def value(self) -> float:
        return self.question.estimate.value


def _gain(estimate: Estimate, systematic: float, terms: list[tuple[float, Sample, Sample]], idle: float = 0.0) -> Gain:
    """Every run's energy is paid for, so the interval also holds the saving with its outliers."""
    below, above = (systematic + max(-side * estimate.trimmed, 0.0) + max(side * idle, 0.0) for side in (1, -1))
    question = Question(estimate, min(len(sample.values) for sample in terms[0][1:]), below, above)
    current = [(weight, first) for weight, first, _second in terms]
    others = [(-weight, second) for weight, _first, second in terms]
    return Gain(question, _by_round(current + others), _by_round(current), idle)


def per_work(current: MeasuredSetting, other: MeasuredSetting) -> Gain:
    """The geometric mean over the workloads, so that none outweighs the others."""
    working = [place for place, cell in enumerate(current.cells) if cell.get("load_percent") != 0]
    if not working:
        raise UnknownCostError("no workload did any work")
    terms, systematic = [], 0.0
    for place in working:
        cells = current.cells[place], other.cells[place]
        unit = _unit(*cells)
        if unit and not all(run[unit] for side in (current, other) for run in side.runs[place]):
            raise UnknownCostError("a workload has no figure for its energy")
        first, second = (
            Sample.of(runs, (_joules(run, cell) / (run[unit] if unit else 1) for run in runs)).logs()
            for cell, runs in zip(cells, (current.runs[place], other.runs[place]))
        )
        terms.append((1 / len(working), first, second))
        systematic += sum(map(_systematic_error, cells)) + _reactive(*cells) / cells[0]["watts"]
        systematic += allowed(allowances.drift, *cells) + allowed(allowances.step, *cells)
    return _gain(inference.total(terms), systematic / len(working), terms)


def stated_day(cells: list[Cell], day: list[dict[str, Any]]) -> list[CellDuty]:
    """Each item's time or bytes, shared equally among the cells of its workload."""
    duties = [CellDuty()] * len(cells)
    for name in dict.fromkeys(item["workload"] for item in day):
        places = [place for place, cell in enumerate(cells) if cell.get("workload") == name]
        seconds, size = (sum(i.get(key) or 0 for i in day if i["workload"] == name) for key in ("seconds", "bytes"))
        if (
            not places
            or not all(cells[place]["n"] for place in places)
            or (size and not all(_moves_bytes(cells[place]) for place in places))
        ):
            raise UnknownCostError(f"the day's workload {name} has no usable runs")
        for place in places:
            duties[place] = CellDuty(seconds / len(places), size / len(places))
    return duties


def _moves_bytes(cell: Cell) -> bool:
    return bool(cell["bytes"] if cell["bytes_low"] is None else cell["bytes_low"])


def whole_day(side: MeasuredSetting, duties: list[CellDuty]) -> tuple[Estimate, float]:
    """One setting's joules a day, and the systematic error of those at work."""
    times = _times(side, duties)
    rest_s = _rest_s(times)
    idle = _idle(side, rest_s)
    work = [
        inference.mean_of(_above_idle(side, place, duty, idle)) for place, duty in enumerate(duties) if times[place]
    ]
    joules = sum(part.value for part in work) + idle.mean.value * DAY_S
    estimate = inference.combine([(rest_s, idle.mean), *((1.0, part) for part in work)])
    return estimate._replace(value=joules), sum(
        _systematic_error(c) * c["watts"] * t for c, t in zip(side.cells, times) if t
    )


def resting_s(side: MeasuredSetting, duties: list[CellDuty]) -> float:
    return _rest_s(_times(side, duties))


def _rest_s(times: list[float]) -> float:
    if sum(times) > DAY_S * 1.001:
        raise UnknownCostError(f"the day's work would take {sum(times) / 3600:.1f} hours")
    return DAY_S - sum(times)


def full_day(current: MeasuredSetting, other: MeasuredSetting) -> list[CellDuty]:
    """As much of each workload as keeps the slower of the two busy. The faster one finishes early, and idles."""
    duties, each_s = [], DAY_S / len(current.cells)
    for place, cells in enumerate(zip(current.cells, other.cells)):
        one = CellDuty(amount=1.0, unit=_unit(*cells))
        if cells[0].get("load_percent") == 0:
            duties.append(CellDuty(seconds=each_s))
        else:
            slower_s = max(fmean(_busy_s(run, one) for run in side.runs[place]) for side in (current, other))
            duties.append(one._replace(amount=each_s / slower_s))
    return duties


def per_day(current: MeasuredSetting, other: MeasuredSetting, duties: list[CellDuty]) -> tuple[Gain, float]:
    """The gain, and the current setting's joules a day."""
    sides = (current, other)
    rest_s = [_rest_s(_times(side, duties)) for side in sides]
    resting = [_idle(side, seconds) for side, seconds in zip(sides, rest_s)]
    # Each term is net of idle, and idle is then charged for the whole day. Its error acts only while the node rests.
    terms, systematic = [], 0.0
    for place, duty in enumerate(duties):
        first, second = (_above_idle(side, place, duty, idle) for side, idle in zip(sides, resting))
        terms.append((1.0, first, second))
    for side, seconds in zip(sides, rest_s):
        times = _times(side, duties)
        systematic += sum(_systematic_error(cell) * cell["watts"] * t for cell, t in zip(side.cells, times))
        systematic += sum(inference.margin(add) * t for add, t in zip(side.elsewhere, times) if add and add.dof)
        systematic += _idle_rounding(side.cells) * max(seconds, 0.0)
    pairs = list(zip(current.cells, other.cells))
    for pair, seconds in zip(pairs, _times(other, duties)):
        systematic += (_reactive(*pair) + allowed(allowances.step, *pair) * pair[1]["watts"]) * seconds
    daily = sum(fmean(first.values) for _weight, first, _second in terms) + resting[0].mean.value * DAY_S
    terms = [(1 / daily, first, second) for _weight, first, second in terms]
    idle_terms = [(1 / daily, _scaled(resting[0].sample, rest_s[0]), _scaled(resting[1].sample, rest_s[1]))]
    means = [idle.mean.value / daily for idle in resting]
    if all(idle.repeated for idle in resting):
        estimate, doubtful = inference.total(terms + idle_terms), 0.0
        value = estimate.value + means[0] * (DAY_S - rest_s[0]) - means[1] * (DAY_S - rest_s[1])
    else:
        errors = [(seconds / daily, idle.mean) for idle, seconds in zip(resting, rest_s) if idle.mean.dof]
        work, doubtful = inference.total(terms), (means[0] - means[1]) * max(rest_s)
        estimate, value = inference.combine([(1.0, work), *errors]), work.value + (means[0] - means[1]) * DAY_S
    systematic = systematic / daily + abs(value) * current.cells[0]["accuracy_percent"] / 100
    systematic += fmean(allowed(allowances.drift, *pair) for pair in pairs)
    return _gain(estimate._replace(value=value), systematic, terms + idle_terms, doubtful), daily


def allowed(kind: Callable[[Cell, Cell, str], Iterator[allowances.Allowance]], a: Cell, b: Cell) -> float:
    metric = metrics.efficiency(a, b)
    return sum(max(item.below, item.above) for item in kind(a, b, metric if ratios.has(metric, a, b) else "joules"))


def _systematic_error(cell: Cell) -> float:
    """The fraction of a cell's energy that repetition cannot make certain."""
    return metrics.sampling_error(cell) + allowances.of_stopping(cell)


def _above_idle(side: MeasuredSetting, place: int, duty: CellDuty, idle: Idle) -> Sample:
    """The joules of one cell's duty, by each of its runs."""
    cell, runs, elsewhere = side.cells[place], side.runs[place], side.elsewhere[place]
    floor = idle.mean.value - (elsewhere.value if elsewhere else 0.0)
    return Sample.of(runs, ((steady_watts(run, cell) - floor) * _busy_s(run, duty) for run in runs))


def steady_watts(run: RunRow, cell: Cell) -> float:
    """Returns the power of a long sitting like this run. A spin-up, and the idling after it, belong to the resting."""
    return (run["joules"] - run["spin_up_joules"] if run.get("spin_up_seconds") else _joules(run, cell)) / run[
        "window_seconds"
    ]


def _idle(side: MeasuredSetting, rest_s: float) -> Idle:
    if side.idle:
        return side.idle
    if rest_s > DAY_S / 50:
        raise UnknownCostError("it has no valid idle baseline")
    watts = fmean(cell["watts"] for cell in side.cells)  # it hardly rests, so the idle power does not matter
    return Idle(Sample([watts], [None]), Estimate(watts, 0.0, 0))


def _times(side: MeasuredSetting, duties: list[CellDuty]) -> list[float]:
    return [fmean(_busy_s(run, duty) for run in runs) if runs else 0.0 for runs, duty in zip(side.runs, duties)]


def _busy_s(run: RunRow, duty: CellDuty) -> float:
    paced = run.get("rate_bytes_per_s") or run.get("rate_iops")  # fio then makes up for the wait
    seconds = run["window_seconds"] - (0 if paced else run.get("spin_up_seconds") or 0)
    return duty.seconds + (duty.amount and duty.amount * seconds / (run[duty.unit] if duty.unit else 1))


def _unit(*cells: Cell) -> str | None:
    return next((name for name in ("bytes", "operations") if all(cell[name] for cell in cells)), None)


def _joules(run: RunRow, cell: Cell) -> float:
    return run["joules"] * (1 + metrics.tail_fraction(cell))


def _idle_rounding(cells: list[Cell]) -> float:
    """In watts. Averaging sees finer than one step only when the reading moves between steps."""
    step = max(cell["resolution_watts"] or 0.0 for cell in cells)
    return step / 2 if min(cell["noise_watts"] or 0.0 for cell in cells) < step / 2 else 0.0


def _reactive(current: Cell, other: Cell) -> float:
    """The watts by which apparent power may flatter a setting that draws more, as the power factor rises with load."""
    return max(other["watts"] - current["watts"], 0.0) if current["apparent"] else 0.0


def _scaled(sample: Sample, factor: float) -> Sample:
    return sample._replace(values=[value * factor for value in sample.values])


def _by_round(terms: list[tuple[float, Sample]]) -> dict[Hashable, float]:
    moves: dict[Hashable, float] = {}
    for weight, sample in terms:
        centre = fmean(sample.values)
        for key, value in zip(sample.rounds, sample.values):
            moves[key] = moves.get(key, 0.0) + weight * (value - centre) / len(sample.values)
    return moves
