"""What a tuning ends with: the worth of each change that it advises, and why it leaves the other knobs as they are."""

from __future__ import annotations

import math
from typing import Any, Iterator, Sequence, TypeVar

from ..._model.experiment import Goal
from ..._model.result import Baseline, Cell, Recommendation, Rest
from ..._model.tuning import (
    CHECKING,
    CONFIRMATION,
    RESTING,
    STAGE,
    Span,
    Tuned,
    TunedChange,
    WakerWorth,
    Worth,
    knob_name,
)
from ..._model.units import DAY_S
from .. import columns, metrics
from ..knobs import CPU, CURRENT, SLEEP_KNOBS
from ..statistics import engine, inference
from ..statistics.inference import Sample
from . import choices, confirmed, costs, left_alone
from .choices import AS_FOUND, Choices, KnobChange
from .costs import KWH_FOR_A_WATT, MeasuredSetting
from .measurements import Measured
from .spindown import KEY, Option, Timers

_Row = TypeVar("_Row", Cell, Baseline)
_SAVING = ("saving_kwh_per_year", "saving_kwh_per_year_low", "saving_kwh_per_year_high")


def confirming(rows: Sequence[_Row]) -> list[_Row]:
    """Without a tuning's screening and search: their runs chose a setting, and so may not vouch for it."""
    return [row for row in rows if row.get("factors", row).get(STAGE) in (None, CONFIRMATION)]  # type: ignore[attr-defined]


def conclude(entry: Recommendation, timers: Timers, tested: Choices) -> Tuned:
    """Lists the node's changes. It adds the alike disks and the spin-down times to the recommendation."""
    measured, goal, chosen = timers.measured, timers.measured.goal, _chosen(entry)
    rest = _states(timers, chosen)
    timed = list(_timers(timers, rest)) if rest and entry["outcome"] != "no setting meets the goal" else []
    advised = {disk: change["level"] for change in timed for disk in (str(change["disk"]), *change["alike"])}
    with_timers = tested.with_timers(advised) if isinstance(tested, confirmed.Confirmed) else tested
    changes = [_change(change, chosen, with_timers, measured) for change in choices.ordered(chosen)]
    _complete(entry, changes, timed)
    together = _worth(tested, AS_FOUND, chosen, goal, 1) if chosen else None
    kwh: list[Any] = [entry[key] for key in _SAVING]
    if None not in kwh:  # these allow for the choice's having been picked
        together = _priced([each / KWH_FOR_A_WATT for each in kwh], goal, together)
    last = confirmed.changes(measured.tuning["knobs"], measured.tuning["batches"][-1]["choices"][:2][-1])
    worths = {change: _worth(tested, last - {change}, last, goal, len(last)) for change in choices.ordered(last)}
    doubted = (change for change, own in worths.items() if own and own["watts"] and own["watts"]["low"] <= 0)
    ended = ((level, error["text"]) for error in measured.errors for level in error["ended"])
    return Tuned(
        bundle=entry["bundle"],
        node=entry["node"],
        changes=changes + timed,
        together=together,
        wakers=sorted(_wakers(timers, rest), key=lambda each: -each["hours_a_day"]) if rest else [],
        unconfirmed=[knob_name(change.key, change.disk) for change in doubted],
        ended={knob_name(f"{level['key']}={level['level']}", level["disk"]): text for level, text in ended},
        **left_alone.analyse(timers, rest, changes + timed),
    )


def _change(change: KnobChange, chosen: frozenset[KnobChange], tested: Choices, measured: Measured) -> TunedChange:
    """Its worth is what is lost without it. Where the advice is a part of what was tested, that is on the whole."""
    wholes = (each for each in (chosen, *tested.simple()) if each >= chosen and tested.was_run(each - {change}))
    whole, own = next(wholes, chosen), [knob for knob in measured.tuning["knobs"] if knob["key"] == change.key]
    alike = [str(knob["disk"]) for knob in own if change.disk and knob["follows"] == change.disk and "acts" in knob]
    was = next(knob for knob in own if knob["disk"] == change.disk)["levels"][0]["factors"][change.key]
    worth = _worth(tested, whole - {change}, whole, measured.goal, len(chosen))
    return TunedChange(**change._asdict(), alike=alike, was=was, worth=worth, sleep=None)  # type: ignore[typeddict-item]


def _timers(timers: Timers, rest: Rest) -> Iterator[TunedChange]:
    advised = timers.advised(rest)
    for first, *alike in columns.grouped(advised, lambda disk: (timers.leader(disk), advised[disk].level)).values():
        worth = _priced(_summed([advised[disk] for disk in (first, *alike)]), timers.measured.goal)
        level, was, sleep = advised[first].level, timers.present(first), timers.sleeping(first, advised[first], rest)
        yield TunedChange(disk=first, alike=alike, key=KEY, was=was, level=level, worth=worth, sleep=sleep)


def _chosen(entry: Recommendation) -> frozenset[KnobChange]:
    changes = [KnobChange(None, key, level) for key, level in entry["node_settings"].items()]
    changes += [
        KnobChange(disk, key, level) for disk, own in entry["disk_settings"].items() for key, level in own.items()
    ]
    return frozenset(changes + [KnobChange(None, CPU, entry["cpu"])] * (entry["cpu"] not in (None, CURRENT)))


def _states(timers: Timers, chosen: frozenset[KnobChange]) -> Rest | None:
    """Returns the longest rest that shows the drives awake and asleep, with their heads parking as advised."""
    measured, found = timers.measured, []
    parking = {change for change in chosen if change.key in SLEEP_KNOBS}
    for batch, choice in measured.batches(RESTING, CHECKING, CONFIRMATION) if measured.goal.get("day") else ():
        made = {change for change in confirmed.changes(measured.knobs, choice) if change.key != KEY}
        if {change for change in made if change.key in SLEEP_KNOBS} == parking:
            found += [(bool(made) == bool(chosen), row) for row in measured.rests_under(choice, batch["stage"])]
    seen = ((alike, row) for alike, row in found if row["asleep_watts"])
    return max(seen, key=lambda pair: (pair[0], pair[1]["seconds"]), default=(False, None))[1]


def _summed(options: list[Option]) -> list[float]:
    return [sum(each) for each in zip(*((option.watts, option.low, option.high) for option in options))]


def _complete(entry: Recommendation, changes: list[TunedChange], timed: list[TunedChange]) -> None:
    """Makes the recommendation name every disk, and adds the spin-down times with their saving."""
    named, entry["disk_settings"] = [], {}
    for change in changes + timed:
        disks = [change["disk"], *change["alike"]] if change["disk"] else []
        named.append(KnobChange(", ".join(disks) or None, change["key"], change["level"]))
        for disk in disks:
            entry["disk_settings"].setdefault(disk, {})[change["key"]] = change["level"]
    entry["label"] = choices.label(frozenset(named)) or None
    if [candidate["unknown"] or candidate["breaks"] for candidate in entry["candidates"]] == [None]:
        entry.update({"outcome": "keep", "reason": "No other setting was shown to save."})  # it had only timers to try
    if timed and entry["outcome"] != "change":
        entry.update({"outcome": "change", "answer": engine.BETTER, "within_percent": None, "runs_needed": None})
        entry.update({"cpu": CURRENT, "setting": {}, "limits": [], "reason": "No other change was shown to save."})
    for span in (change["worth"]["kwh_per_year"] for change in timed if change["worth"]):
        for key, kwh in zip(_SAVING, span.values() if span else ()):
            entry[key] = (entry[key] or 0.0) + kwh  # type: ignore[operator]


def _wakers(timers: Timers, rest: Rest) -> Iterator[WakerWorth]:
    """Yields what stopping each would save beyond the advice, with the best spin-down time that the disks then have."""
    for who in dict.fromkeys(who for disk in timers.drives for who in timers.wakers(disk)):
        disks, gains, hours = [disk for disk in timers.drives if who in timers.wakers(disk)], [0.0] * 3, []
        for disk in disks:
            without, now = (timers.best(disk, timers.levels(disk), rest, each) for each in (who, None))
            if without and (share := 1 - (now.watts / without.watts if now else 0.0)) > 0:
                gains = [total + share * part for total, part in zip(gains, _summed([without]))]
                hours.append(without.sleep.hours_a_day - (now.sleep if now else timers.sleep_now(disk)).hours_a_day)
        name = (who.program or f"the ZFS dataset {who.dataset}") + f" ({who.unit})" * bool(who.unit)
        worth = _priced(gains, timers.measured.goal)
        yield WakerWorth(name=name, disks=disks, hours_a_day=sum(hours) / len(disks), worth=worth)


def _worth(
    measured: Choices, old: frozenset[KnobChange], new: frozenset[KnobChange], goal: Goal, tests: int
) -> Worth | None:
    try:
        before, after = measured.measured(old), measured.measured(new)
    except costs.UnknownCostError:
        return None
    # A disk that the change does not touch has the same runs on both sides.
    both = enumerate(zip(before.cells, after.cells))
    pairs = [(place, a, b) for place, (a, b) in both if a.get("load_percent") != 0 and a["cell"] != b["cell"]]
    speeds = [_percent(before, after, place, metrics.throughput(a, b)) for place, a, b in pairs]
    delays = [
        _percent(before, after, p, "latency_p99_us" if a["latency_p99_us"] else "latency_mean_us") for p, a, _b in pairs
    ]
    worth = _priced(None, goal)
    worth["throughput_percent"] = min(filter(None, speeds), key=lambda span: span["value"], default=None)
    worth["latency_percent"] = max(filter(None, delays), key=lambda span: span["value"], default=None)
    day: Any = goal.get("day")
    try:
        duties = costs.stated_day(after.cells, day) if day else costs.full_day(before, after)
        gain, daily = costs.per_day(before, after, duties)
    except costs.UnknownCostError:
        return worth
    found = engine.answer(gain.question, inference.ALPHA / tests)
    return _priced([part * daily / DAY_S for part in (found.value, found.low, found.high)], goal, worth)


def _priced(watts: list[float] | None, goal: Goal, effects: Worth | None = None) -> Worth:
    """Returns the worth of this saving and its two ends, with the speed and latency of `effects`."""

    def scaled(factor: float) -> Span | None:
        return Span(value=factor * watts[0], low=factor * watts[1], high=factor * watts[2]) if watts else None

    return Worth(
        watts=scaled(1),
        kwh_per_year=scaled(KWH_FOR_A_WATT),
        money_per_year=scaled(KWH_FOR_A_WATT * goal["price_per_kwh"]) if "price_per_kwh" in goal else None,
        throughput_percent=effects["throughput_percent"] if effects else None,
        latency_percent=effects["latency_percent"] if effects else None,
    )


def _percent(before: MeasuredSetting, after: MeasuredSetting, place: int, metric: str) -> Span | None:
    if not all(run[metric] for side in (before, after) for run in side.runs[place]):
        return None
    new, old = (
        Sample.of(side.runs[place], (run[metric] for run in side.runs[place])).logs() for side in (after, before)
    )
    logs = inference.difference(new, old)
    half = inference.margin(logs)
    value, low, high = (100 * math.expm1(min(logs.value + side * half, 100)) for side in (0, -1, 1))
    return Span(value=value, low=low, high=high)
