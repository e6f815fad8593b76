"""What a meter's samples show of it: how often it has a new value, its step, and its answer to a burst of load."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, median, pstdev
from typing import TypedDict

from ...module_utils._model.meter import SLOWER_THAN_DECLARED, Meter
from .health import Samples, Series, trace

ENOUGH_CHANGES = 3


def changes(series: Series) -> Series:
    return [after for before, after in pairwise(series) if after[1] != before[1]]


def period_s(series: Series) -> float | None:
    """Estimates the period from the shorter pauses between changes, since a steady load hides refreshes."""
    pauses = [after[0] - before[0] for before, after in pairwise(changes(series))]
    if len(pauses) < ENOUGH_CHANGES - 1:
        return None
    poll_s = median(after[0] - before[0] for before, after in pairwise(series))
    return fmean(pause for pause in pauses if pause < min(pauses) + 1.5 * poll_s)


def step(series: Series) -> float | None:
    """The smallest difference between two values, if all others are multiples of it."""
    gaps = [high - low for low, high in pairwise(sorted({value for _time, value in series}))]
    fits = gaps and all(abs(gap / min(gaps) - round(gap / min(gaps))) < 0.1 for gap in gaps)
    return min(gaps) if fits and len(changes(series)) >= ENOUGH_CHANGES else None


def doubts(meter: Meter, channels: Samples) -> list[str]:
    """Returns a warning for each way in which the meter is not as declared."""
    if meter.reading == "counter":
        return []
    found = []
    periods = [seconds for seconds in map(period_s, channels.values()) if seconds]
    if periods and min(periods) > SLOWER_THAN_DECLARED * meter.spacing_s:
        found.append(
            f"had a new value only every {min(periods):.3g} s, where {meter.spacing_s:g} s is declared. If it is that "
            f"slow under a changing load too, short runs are understated: set `period: {min(periods):.2g}s`."
        )
    steps = [watts for watts in map(step, channels.values()) if watts]
    if steps and meter.resolution_w and min(steps) > 2.5 * meter.resolution_w:
        found.append(
            f"moved in steps of {min(steps):.3g} W, where {meter.resolution_w:g} W is declared. If it has no finer "
            f"ones, set `resolution_w: {min(steps):.3g}`."
        )
    zero = [name for name, series in channels.items() if not any(value for _time, value in series)]
    if zero and len(channels) > 1:
        found.append(
            f"reads 0 W on {', '.join(zero)}. A PDU may show a small load as 0 (APC: below 0.3 to 1 A), and the sum "
            "is then too low. Feed the machine through one outlet, or use a finer meter."
        )
    return [f"Meter {meter.id} {doubt}" for doubt in found]


@dataclass
class BurstResponse:
    rest_w: float
    busy_w: float
    lag_s: float | None  # until half of the rise shows; None if the meter did not rise


def response(watts: Series, rest: float, start: float, end: float) -> BurstResponse | None:
    """Measures the rise under a load from `start` to `end`, after a pause from `rest`. None with few samples."""
    before = [value for time, value in watts if (rest + start) / 2 <= time < start]
    during = [value for time, value in watts if start + (end - start) * 2 / 3 <= time <= end]
    if not before or not during:
        return None
    low, high = median(before), median(during)
    if high - low <= max(0.03 * abs(low), 3 * pstdev(before)):
        return BurstResponse(low, high, None)
    return BurstResponse(
        low, high, next(time for time, value in watts if time >= start and value > (low + high) / 2) - start
    )


class Burst(TypedDict):
    times: list[float]  # the start of the rest, of the load, and its end, by the node's clock
    clock_offset_s: float  # of the node against the controller


def describe(meter: Meter, samples: Samples, bursts: dict[str, Burst], offset_s: float) -> tuple[str, list[str]]:
    """Returns a line about the meter, and warnings. `offset_s` is that of the clock which stamps its samples."""
    watts, responses = trace(meter, samples), {}
    for node, burst in bursts.items():
        shift = 0 if meter.clock == node else offset_s - burst["clock_offset_s"]
        responses[node] = response(watts, *(time + shift for time in burst["times"]))
    periods = [seconds for seconds in map(period_s, samples.values()) if seconds]
    steps = [size for size in map(step, samples.values()) if size and meter.reading != "counter"]
    facts = [
        f"{watts[-1][1]:.4g} W" if watts else "no reading",
        f"a new value every {min(periods):.2g} s" if periods else "too few changes to show its period",
        *([f"steps of {min(steps):.2g} W"] if steps else []),
    ]
    warnings = doubts(meter, samples)
    for node, found in responses.items():
        rose = found and found.lag_s is not None
        if found and (rose or node in meter.nodes):
            lag = f", lag {found.lag_s:.1f} s" if rose else ""
            facts.append(f"{found.rest_w:.4g} W at rest and {found.busy_w:.4g} W with load on {node}{lag}")
        if rose and node not in meter.nodes:
            warnings.append(f"Meter {meter.id} rose with the load on {node}. Check which machine it feeds.")
        elif not rose and node in meter.nodes and meter.scope not in ("disk", "dram"):
            warnings.append(
                f"Meter {meter.id} did not rise with the load on {node}. Check that it feeds this machine; for a slow "
                "meter, try again with -e meters_burst_seconds=60."
            )
    return f"{meter.id}: {'; '.join(facts)}", warnings
