"""A meter that has a new value less often than it declares, or too seldom to show the rests, and what that may cost.

Such a meter is late by a different time at every edge, so no one lag undoes it.
"""

from __future__ import annotations

from ..._model.meter import SLOWER_THAN_DECLARED
from ..libraries import np
from .samples import Samples
from .timeline import Slot, Trace, ramp_s

_SHORTEST = 0.1  # the fraction of pauses that jitter may have shortened


def allow_for(slots: list[Slot], trace: Trace, samples: Samples) -> None:
    """Raises the windows' errors. Their energy stays, since a steady load can hide a meter's refreshes."""
    if samples.meter.reading == "counter" or not slots:
        return
    refresh_s = _refresh_s(slots, samples, SLOWER_THAN_DECLARED * trace.step_s)
    misses_rests = np.median([slot.start - slot.rest_from for slot in slots]) < 2 * trace.step_s
    if not (refresh_s or (misses_rests and samples.meter.clock)):
        return
    # A mean over one period, held for the next, is on average up to one and a half of them old.
    most_j = 1.5 * refresh_s * float(np.nanmax(trace.watts) - np.nanmin(trace.watts)) if refresh_s else np.inf
    for slot in (slot for slot in slots if slot.observation.timeable):
        observation = slot.observation
        settling_s = max(2 * (refresh_s or trace.step_s), observation.lag_s or 0.0) + trace.step_s
        error_j = _against_settled(slot, slot.start + settling_s, samples, trace.step_s)
        error_j = min(most_j, np.inf if error_j is None else error_j)
        if observation.edge_error_j < error_j < np.inf:
            observation.edge_error_j, observation.refresh_s = error_j, refresh_s


def _against_settled(slot: Slot, settled: float, samples: Samples, step_s: float) -> float | None:
    """How far the window's energy is from that at the power of its later readings, which no rest affects."""
    joules = samples.read(settled, slot.end).joules if settled + step_s <= slot.end else None
    if joules is None or slot.observation.watts is None:
        return None
    return abs(joules / (slot.end - settled) - slot.observation.watts) * (slot.end - slot.start)


def _refresh_s(slots: list[Slot], samples: Samples, slow_s: float) -> float | None:
    """The usual shortest pause between changes, if it is over `slow_s` and the meter's own doing."""
    channels = samples.channels[None].values()
    changes = [channel.stamps[1:][np.abs(np.diff(channel.values)) > 0] for channel in channels]
    changes = [times for times in changes if len(times) > 1]
    if not changes:
        return None
    refresh_s = min(float(np.quantile(np.diff(times), _SHORTEST)) for times in changes)
    if refresh_s <= slow_s:
        return None
    # A quick but quiet meter changes seldom too. It does so only when work starts or ends, and always equally late.
    edges = np.sort([at for slot in slots for at in (slot.start - ramp_s(slot.observation.window), slot.end)])
    times = np.concatenate(changes)
    places = edges.searchsorted(times + slow_s / 2)
    delays = (times - edges[places - 1])[(places > 0) & (times < edges[-1] + refresh_s)]
    return refresh_s if len(delays) and np.ptp(delays) > slow_s else None
