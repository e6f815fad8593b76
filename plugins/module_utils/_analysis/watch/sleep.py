"""How long a drive would sleep under a spin-down time, calculated from the gaps between its requests.

It assumes that every request wakes the drive, and that a drive is awake when a recording begins.
"""

from __future__ import annotations

from typing import NamedTuple, Sequence

from ..._model.units import DAY_S
from ..libraries import np
from . import spans


class Sleep(NamedTuple):
    hours_a_day: float
    spin_ups_a_day: float


def asleep(busy: np.ndarray, recorded: np.ndarray, timer_s: float) -> np.ndarray:
    """Returns the spans in which the drive would sleep. `busy` may be unsorted, and `recorded` is merged."""
    awake = np.concatenate((busy, recorded[:, [0, 0]])) + np.array([0, timer_s])
    found = spans.common(spans.outside(spans.merged(awake)), recorded)
    return found[found[:, 1] > found[:, 0]]


def daily(sleeps: np.ndarray, recorded: np.ndarray) -> Sleep:
    """Sums up spans of sleep. One that lasts to the end of a recording has no spin-up."""
    days = spans.seconds(recorded) / DAY_S
    woken = int((~np.isin(sleeps[:, 1], recorded[:, 1])).sum())
    return Sleep(spans.seconds(sleeps) / 3600 / days, woken / days)


def under(busy: np.ndarray, recorded: np.ndarray, timer_s: float) -> Sleep:
    """For a pool, or for a drive without one of its wakers, concatenate the spans that count into `busy`."""
    return daily(asleep(busy, recorded, timer_s), recorded)


def lost(wakers: Sequence[np.ndarray], recorded: np.ndarray, timer_s: float) -> list[tuple[float, float]]:
    """Returns two figures for each waker, in hours a day: the sleep that it costs, and what stopping only it gains.

    Time in which several keep the drive awake is shared equally among them, so two pollers cannot hide each other.
    """
    awake = [spans.common(spans.merged(busy + np.array([0, timer_s])), recorded) for busy in wakers]
    starts, ends = np.sort(np.concatenate([np.empty((0, 2)), *awake]), axis=0).T
    edges = np.union1d(starts, ends)
    count = (starts.searchsorted(edges, "right") - ends.searchsorted(edges, "right"))[:-1]
    hours = np.diff(edges) * 24 / spans.seconds(recorded)
    totals = [np.append(0, (hours * part).cumsum()) for part in (1 / np.maximum(count, 1), count == 1)]
    places = (edges.searchsorted(own) for own in awake)
    return [(spans.seconds(totals[0][at]), spans.seconds(totals[1][at])) for at in places]
