"""Marks the windows whose readings cannot be true, given that the machine was running or at work."""

from __future__ import annotations

from ..columns import grouped
from ..libraries import np
from .channel import GAP_PERIODS
from .glitches import PEAK_TIMES, WATTS
from .observation import Observation
from .samples import Samples
from .timeline import Slot, Trace, ramp_s

_SURGE_W = 500  # below this, a machine may draw many times its idle power
_BEFORE_S = 30  # the readings of this time before a window help to tell the machine's usual power
_AC_CYCLE_S = 0.05  # the instants of alternating current are near zero, or at their peak, for less than this
_RELAYS = ("mqtt", "influxdb")  # these pass on what they were last given, whether or not the meter still works


def mark_impossible(observations: list[Observation], samples: Samples) -> None:
    """Sets `impossible_watts` where a running machine reads next to nothing, or far more than it can draw."""
    meter = samples.meter
    traces = {run: samples.trace(run) for run in samples.channels}
    least, most = WATTS[meter.scope]
    for item in observations:
        if not item.span or not item.reading or (item.watts or 0.0) <= 0 or item.may_be_off or not traces:
            continue
        times, watts = traces[None if item.clocked else item.window.run]
        start, end = (at + (item.lag_s or 0.0) for at in item.span)
        before, first, last = times.searchsorted((start - _BEFORE_S, start, end))
        near, inside = watts[before:last], watts[first:last]
        near = near[near >= least]
        if not len(near):
            continue
        low, high = np.quantile(near, (0.05, 0.95))
        odd = inside > max(most * len(meter.nodes), PEAK_TIMES * low)
        # A CPU or a drive may go from next to nothing to full power. A whole machine does not.
        if meter.scope in ("wall", "board"):
            surge_w = max(PEAK_TIMES * low, _SURGE_W)
            usual = near[near <= surge_w]
            if len(usual) < 2 or np.median(np.abs(np.diff(usual))) < np.median(usual) / 3:  # not the instants of AC
                off = inside < min(least, high / PEAK_TIMES)
                odd |= (inside > surge_w) | (off & (off.sum() > 1))  # a lone zero is left out as a glitch
        lengths = np.diff(np.flatnonzero(np.diff(odd, prepend=False, append=False)))[::2]
        if lengths.max(initial=0) * item.reading.step_s >= _AC_CYCLE_S:
            item.impossible_watts = float(np.median(inside[odd]))


def mark_stale(slots: list[Slot], trace: Trace, samples: Samples) -> None:
    """Sets `stale` on each run that the meter did not react to although it should have, and on all with that value.

    It should have if it reacted to the same work at another time. A value that is only passed on is also stale if it
    never changes again. Any other meter may just be too coarse for the load.
    """
    meter = samples.meter
    relayed = meter.reading == "change" or meter.type in _RELAYS
    runs = (slot for slot in slots if slot.observation.window.type == "run" and slot.observation.timeable)
    stopped = set()
    for same in grouped(runs, lambda slot: _work(slot.observation)).values():
        highest = max(slot.observation.watts or 0.0 for slot in same)
        for slot in same:
            run = slot.observation
            if not run.reading or not run.reading.unchanged or run.window.factors.get("load_percent") == 0:
                continue
            since, until = run.reading.unchanged
            missed = since < slot.start - ramp_s(run.window) - GAP_PERIODS * trace.step_s and until >= slot.end
            if missed and (highest > 1.1 * (run.watts or 0.0) or (relayed and until == np.inf)):
                stopped.add(run.reading.unchanged)
    for slot in slots:
        reading = slot.observation.reading
        slot.observation.stale = bool(reading and reading.unchanged in stopped and meter.origin == "measured")


def _work(run: Observation) -> str:
    return repr((run.nodes, run.window.disk, run.window.factors))
