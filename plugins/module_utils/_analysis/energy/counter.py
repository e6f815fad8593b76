"""An energy counter as power: wraps are undone, resets and stalls are found."""

from __future__ import annotations

from ..libraries import np
from .curve import Curve

STALL_PERIODS = 3
COARSE_PERIODS = 1.5  # a counter that changes less often than this is held back by its steps
_COARSE_STALL_STEPS = 10  # a counter with large steps ticks more slowly whenever the power falls
_NEIGHBOURS = 5
_PLAUSIBLE = 4  # times the highest power nearby


def curve(stamps: np.ndarray, joules: np.ndarray, wraps_at: float | None, step_s: float, may_be_off: bool) -> Curve:
    # Repeated values are dropped: the energy of each change was used since the change before. Where the machine may
    # be off, they mean 0 W.
    changed = np.concatenate(([True], joules[1:] != joules[:-1])) | may_be_off
    times, levels = stamps[changed], joules[changed]
    spans = np.diff(times)
    watts = np.diff(levels) / spans
    faults = []
    for index in np.flatnonzero(watts < 0):
        limit = _PLAUSIBLE * np.nanmax(_around(watts, int(index)), initial=0)
        wrapped = watts[index] + (wraps_at or 0) / spans[index]
        if 0 <= wrapped <= limit:
            watts[index] = wrapped
            continue
        # One bad reading is a fall and then a leap back; neither is energy.
        last = index + 1 if index + 1 < len(watts) and watts[index + 1] > limit else index
        watts[index : last + 1] = np.nan
        faults.append(("reset", float(times[index]), float(times[last + 1])))

    usual_s = float(np.median(spans)) if len(spans) >= _NEIGHBOURS else 0.0
    limit_s = _COARSE_STALL_STEPS * usual_s if usual_s > COARSE_PERIODS * step_s else STALL_PERIODS * step_s
    ends = np.append(times[1:], stamps[-1])
    usual_j = float(np.median(np.diff(levels))) if len(spans) >= _NEIGHBOURS else 0.0
    for i in np.flatnonzero(ends - times > limit_s * 1.001):
        # A wait that ends with no leap may be a rest at low power, of which a run sees only the beginning or the end.
        leap = levels[i + 1] - levels[i] if i + 1 < len(levels) else 0.0
        edge_s = STALL_PERIODS * max(usual_s, step_s) if usual_j and leap <= 2 * usual_j else 0.0
        faults.append(("stall", float(times[i]) + edge_s, float(ends[i]) - edge_s))

    if len(watts) > 1 and changed.mean() < 0.75 and spans[0] <= spans[1]:
        watts[0] = watts[1]  # the first value was already old when it was read
    return Curve(times, np.concatenate((watts[:1], watts)) if len(watts) else np.array([np.nan]), True, faults)


def _around(watts: np.ndarray, index: int) -> np.ndarray:
    """Without the very next value, which may be a leap back."""
    return np.concatenate((watts[max(index - _NEIGHBOURS, 0) : index], watts[index + 2 : index + 2 + _NEIGHBOURS]))
