"""Finds the samples that are no true readings: error codes, slips, and an old value that is repeated."""

from __future__ import annotations

from ..._model.meter import OVERFLOW, Meter
from ..._model.units import DAY_S
from ..libraries import np

# From the smallest board at work to a full rack, and from an SD card to a shelf of disks.
WATTS = {"wall": (0.5, 15_000), "board": (0.1, 5000), "cpu": (0.05, 3000), "dram": (0.02, 1000), "disk": (0.02, 1500)}
PEAK_TIMES = 20  # a short peak is a glitch above this many times the highest sustained power,
_PEAK_W = 100  # and above this, which a disk that wakes from standby does not reach
_HELD_PEAK_W = 2000  # or above this, if the reading stands for a longer time
_HELD_S = 10
_NO_PEAK_S = 300  # a reading that stands for this long is no short peak
# What a register holds when it has no reading, at any of the usual scales.
_CODES = [code / 10**shift for code in (9999, 99999, 2**15 - 1, 2**16 - 1, 2**31 - 1, 2**32 - 1) for shift in range(4)]
_CODE_TIMES = 3  # a code counts as one above this many times the highest sustained power
_SUSTAINED = 3  # readings in a row
_RECENT = 20  # changes, which show how often a meter's value usually changes


def among(meter: Meter, times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Which of a meter's values, in order of time, are glitches."""
    return _of_counter(values) if meter.reading == "counter" else _of_power(meter, times, values)


def stale(meter: Meter, times: np.ndarray, watts: np.ndarray) -> np.ndarray:
    """Which of a meter's values, in order of time, stayed the same for so long that the meter must have stopped."""
    if meter.reading == "counter" or meter.origin != "measured" or not len(watts):
        return np.zeros(len(watts), dtype=bool)
    starts = np.flatnonzero(np.diff(watts, prepend=np.nan))
    stops = np.append(starts[1:], len(watts))
    held = meter.reading == "change"
    values, lengths = watts[starts], times[np.minimum(stops - 1 + held, len(watts) - 1)] - times[starts]
    # A machine that is off or in standby may read the same for days, and so may a meter of whole watts.
    stopped = (lengths > DAY_S) & (values > np.median(values) / 5) & (held | (values % 1 != 0))
    pauses = np.diff(times[starts])
    for at in np.flatnonzero(lengths[_RECENT:] >= 30 * pauses[_RECENT - 1 :]):
        recent, value = values[at : at + _RECENT], values[at + _RECENT]
        was_noisy = recent.min() < value < recent.max() < 1.25 * recent.min() and len(set(recent)) >= 8
        stopped[at + _RECENT] |= was_noisy and lengths[at + _RECENT] >= 10 * pauses[at : at + _RECENT].max()
    return np.repeat(stopped, stops - starts)


def _of_power(meter: Meter, times: np.ndarray, watts: np.ndarray) -> np.ndarray:
    if not len(watts) or 0 < watts.max() <= _CODE_TIMES * watts.min():  # the usual case, and far quicker
        return np.zeros(len(watts), dtype=bool)
    known, held = np.abs(watts) < OVERFLOW, meter.reading == "change"
    coded = np.isin(watts.round(3), _CODES)
    positive = known & ~coded & (watts > 0)
    if positive.sum() < max(2 * _SUSTAINED, (known & (watts != 0)).sum() / 2):
        return np.zeros(len(watts), dtype=bool)
    # If the whole log is too high for its scope, its unit is wrong, and the check `absurd` says so.
    found = watts > max(WATTS[meter.scope][1] * len(meter.nodes), PEAK_TIMES * np.quantile(watts[positive], 0.1))
    sound = watts[positive & ~found]
    highest = np.minimum.reduce([sound[at : len(sound) - _SUSTAINED + 1 + at] for at in range(_SUSTAINED)]).max()
    stands_s = np.diff(times, append=times[-1]) if held else np.median(np.diff(times))
    peak = np.maximum(PEAK_TIMES * highest, np.where(held | (stands_s >= _HELD_S), _HELD_PEAK_W, _PEAK_W))
    found |= (coded & (watts > _CODE_TIMES * highest)) | ((watts > peak) & (stands_s < _NO_PEAK_S))
    if not (watts <= 0).any():
        return found & known
    # Noise around zero, and the instants of alternating current, are negative with good reason.
    clear_of_zero = np.quantile(sound, 0.05) > 3 * np.median(np.abs(np.diff(sound)))
    if clear_of_zero or held or (watts[watts < 0] == -1).all():
        found |= watts < 0
    if clear_of_zero and not held and len(sound) >= known.sum() / 2:
        found[1:-1] |= (watts[1:-1] == 0) & (np.minimum(watts[:-2], watts[2:]) > 2)
    return found & known


def _of_counter(joules: np.ndarray) -> np.ndarray:
    """Single readings far above their neighbours, which go on as before. One that falls is a reset to the analysis."""
    found = np.zeros(len(joules), dtype=bool)
    if len(joules) > 2 * _SUSTAINED:
        before, here, after = joules[:-2], joules[1:-1], joules[2:]
        usual = np.quantile(np.abs(np.diff(joules)), 0.75)
        far = here - after > PEAK_TIMES * np.maximum(after - before, usual)
        found[1:-1] = (before <= after) & far & (here < OVERFLOW)
    return found
