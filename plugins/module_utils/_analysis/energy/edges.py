"""Finds a meter's lag from the edges of runs, moves its windows by that lag, and estimates the error that remains.

A lag delays the rise and the fall alike. A workload that starts slowly delays only the rise, and a disk that works on
only the fall, so the smaller of the two delays is the meter's.
"""

from __future__ import annotations

from dataclasses import replace
from statistics import fmean, median
from typing import NamedTuple

from ..._model.meter import ENOUGH_READINGS
from ..libraries import np
from .samples import Samples
from .timeline import Slot, Trace

_CLEAR = 6  # a step of this many times the noise has edges that can be timed
_NOISE = 0.02  # a change of less than this fraction of a reading is noise, which repetitions show
_LONGEST_LAG_S = 60.0
_SHORTEST_BLUR_S = 2.0  # where power is not flat, the edges look sharper than they are
_LONGEST_UNCONFIRMED_S = 5.0


class Edge(NamedTuple):
    delay_s: float  # until the reading is half way
    settling_s: float  # from then until it has made 95% of the step


class StepResponse(NamedTuple):
    lag_s: float
    blur_s: float  # readings this close to a delayed edge mix the run with the rest
    latest_s: float  # the lag may be as long as this
    measured: bool = True


class Outside(NamedTuple):
    joules: float  # beside a window, above the rest's power
    rest_watts: float


def correct(slots: list[Slot], trace: Trace, samples: Samples) -> StepResponse:
    """Moves each window by the meter's lag, and sets its `lag_s` and `edge_error_j`."""
    slots = [slot for slot in slots if slot.observation.timeable]
    runs = [slot for slot in slots if slot.observation.window.type == "run"]
    response = _response(runs, trace, 0.0)
    if response.measured and response.latest_s > trace.step_s:  # the runs' last power may show later
        again = _response(runs, trace, response.latest_s)
        response = again._replace(blur_s=max(again.blur_s, response.blur_s)) if again.measured else response
    for slot in slots:
        observation = slot.observation
        if response.measured and observation.reading:
            moved = samples.read(slot.start + response.lag_s, slot.end + response.lag_s)
            if moved.joules is not None:
                observation.reading = replace(moved, uncorrected_joules=observation.reading.uncorrected_joules)
                observation.lag_s = response.lag_s
        observation.edge_error_j = _error_j(slot, response, trace, samples)
    return response


def _edges(slot: Slot, trace: Trace, lag_s: float) -> tuple[Edge | None, Edge | None]:
    """The run's rise and fall, as far as the rests show them."""
    seconds = min(slot.observation.seconds or np.inf, slot.end - slot.start)
    since, begin = slot.lead_in(trace.step_s)
    finish, before_s = slot.start + seconds, begin - since
    low, high = trace.level(since, begin), trace.level(finish + lag_s - seconds / 3, finish + lag_s)
    if low is None:  # the rest was too short for a reading in its second half
        low = trace.level(max(slot.rest_from, begin - trace.step_s), begin)
    rest = trace.between(since, begin)[1]  # changes of the load itself are no noise
    noise = min(trace.noise_watts, float(rest.std())) if len(rest) >= ENOUGH_READINGS else trace.noise_watts
    if low is None or high is None or high - low <= max(_CLEAR * noise, 0.01 * high):
        return None, None
    reach_s = min(seconds * 5 / 6, _LONGEST_LAG_S)
    times, watts = trace.between(slot.start - before_s, slot.start + reach_s)
    rise = _edge(times - slot.start, (watts - low) / (high - low)) if begin == slot.start else None
    times, watts = trace.between(finish - min(seconds / 2, before_s), min(finish + reach_s, slot.rest_until))
    return rise, _edge(times - finish, (high - watts) / (high - low))


def _edge(times: np.ndarray, progress: np.ndarray) -> Edge | None:
    """Where `progress` goes from 0 to 1. The best place for one step is found first, so a blip is not taken for it."""
    if len(times) < 2:
        return None
    last_low = int(np.cumsum(0.5 - progress.clip(0, 1)).argmax())
    if last_low + 1 == len(times) or not progress[last_low] < 0.5 <= progress[last_low + 1]:
        return None

    def crossing(fraction: float) -> float:
        reached = np.flatnonzero(progress[last_low:] >= fraction)
        if not len(reached):
            return float(times[-1])
        pair = slice(last_low + reached[0] - 1, last_low + reached[0] + 1)
        return float(np.interp(fraction, progress[pair], times[pair]))

    return Edge(crossing(0.5), crossing(0.95) - crossing(0.5))


def _response(runs: list[Slot], trace: Trace, expected_s: float) -> StepResponse:
    found, period = [_edges(slot, trace, expected_s) for slot in runs], trace.step_s
    rises, falls = [rise for rise, _fall in found if rise], [fall for _rise, fall in found if fall]
    if not rises:
        return StepResponse(0.0, period, _LONGEST_UNCONFIRMED_S, measured=False)
    rise, agreeing = _earliest(rises, period)
    fall = _earliest(falls, period)[0] if falls else Edge(np.inf, np.inf)
    blur_s = min(rise.settling_s, fall.settling_s) + period
    if abs(rise.delay_s - fall.delay_s) <= blur_s and rise.delay_s * fall.delay_s > 0:
        lag_s = (rise.delay_s + fall.delay_s) / 2
    elif fall.delay_s < rise.delay_s:  # the workload is slow to start
        lag_s = max(fall.delay_s, min(rise.delay_s, 0.0))
    elif rise.delay_s <= period / 2:  # the disk works on
        lag_s = min(fall.delay_s, 0.0)
    elif agreeing >= 3 and rise.delay_s <= _LONGEST_UNCONFIRMED_S + period:
        lag_s = rise.delay_s
    else:
        return StepResponse(0.0, blur_s, rise.delay_s, measured=False)
    return StepResponse(lag_s, blur_s, max(lag_s, rise.delay_s))


def _earliest(edges: list[Edge], period: float) -> tuple[Edge, int]:
    """The mean of the promptest edges, and their number. Sampling alone spreads them over one period."""
    anchor = sorted(edge.delay_s for edge in edges)[len(edges) // 4]
    near = [edge for edge in edges if abs(edge.delay_s - anchor) <= 1.1 * period]
    return Edge(fmean(edge.delay_s for edge in near), median(edge.settling_s for edge in near)), len(near)


def _error_j(slot: Slot, response: StepResponse, trace: Trace, samples: Samples) -> float:
    """How far the meter's lag and period, and the clocks, may leave the window's energy from the true one."""
    observation, meter = slot.observation, samples.meter
    lag_s = observation.lag_s or 0.0
    start, end = slot.start + lag_s, slot.end + lag_s
    error_j = 0.0 if meter.integrates else _between_readings(trace, start, end)
    if observation.window.type == "run":
        earliest, latest = min(slot.rest_from + lag_s, start), max(slot.rest_until + lag_s, end)
        since = min(slot.start - trace.step_s, start - response.blur_s) - observation.timing_error_s
        until = slot.end + response.latest_s + max(2 * response.blur_s, _SHORTEST_BLUR_S) + observation.timing_error_s
        before = _outside(trace, samples, start, max(since, earliest), earliest)
        after = _outside(trace, samples, end, min(until, latest), latest)
        # A lag costs nothing where the load was already there before the window, as after a warm-up.
        opening = trace.between(since, slot.start + response.latest_s + trace.step_s)[1]
        was_loaded = len(opening) and opening.min() > ((observation.watts or 0.0) + after.rest_watts) / 2
        error_j += before.joules + (0.0 if was_loaded else after.joules)
    if shift_s := meter.details.get("misaligned_s"):
        other = samples.read(slot.start - shift_s, slot.end - shift_s).joules
        error_j += abs((other or 0.0) - (observation.joules or 0.0))
    return error_j


def _between_readings(trace: Trace, start: float, end: float) -> float:
    """The joules that depend on when the power changed between two readings."""
    part = slice(max(int(trace.times.searchsorted(start)) - 1, 0), int(trace.times.searchsorted(end)) + 1)
    times, watts = trace.times[part], trace.watts[part]
    fractions = np.diff(times.clip(start, end)) / np.diff(times)
    changes = np.abs(np.diff(watts))
    changes[changes < _NOISE * watts[1:]] = 0.0
    most = changes * np.maximum(np.diff(times), trace.step_s) / 2 * fractions**2
    # Both edges lose energy. The errors inside are independent and uniform: add two standard deviations of their sum.
    return float(np.nansum(most[fractions < 1]) + 2 * np.sqrt(np.nansum(most[fractions == 1] ** 2) / 3))


def _outside(trace: Trace, samples: Samples, edge: float, limit: float, bound: float) -> Outside:
    """The joules above idle from a window's edge to `limit`, which may be the run's. The rest ends at `bound`."""
    since, until = sorted((edge, limit))
    times, watts = trace.between(since, until)
    watts, times = watts[times != edge], times[times != edge]
    joules = samples.read(since, until).joules if len(times) else None
    if joules is None:
        return Outside(0.0, 0.0)
    near, far = (0, -1) if edge < limit else (-1, 0)
    if not samples.meter.integrates:  # the line to the nearest reading outside is no evidence; the reading is
        joules -= (np.interp(edge, trace.times, trace.watts) - watts[near]) * abs(times[near] - edge) / 2
    beyond = trace.level(*sorted((limit, min(2 * limit - edge, bound, key=lambda at: abs(at - edge)))))
    rest_watts = max(watts[far], beyond or 0.0)
    return Outside(float(max(0.0, joules - rest_watts * (until - since))), rest_watts)
