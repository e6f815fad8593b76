"""What each night says about one figure: a level, and how far its runs leave that level in doubt.

Runs are on the log scale, one row for each night, padded with NaN.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_MODES_APART = 4  # standard deviations within a mode. One bell curve, cut in two, gives 2.7
_LEAST_RUNS = 12  # to tell two modes from chance


@dataclass
class NightMeans:
    means: np.ndarray
    counts: np.ndarray
    variances: np.ndarray  # between a night's runs; 0 for a single run

    @classmethod
    def of(cls, runs: np.ndarray) -> NightMeans:
        counts = np.isfinite(runs).sum(axis=1)
        means = np.nansum(runs, axis=1) / counts
        return cls(means, counts, np.nansum((runs - means[:, None]) ** 2, axis=1) / np.maximum(counts - 1, 1))


def parts(runs: np.ndarray, recent: np.ndarray, past: np.ndarray) -> list[np.ndarray]:
    """The runs as they are or, if the nights `recent` show two modes, as two parts that add up to them.

    The first part changes when the modes move, and the second when runs move from one mode to the other. The second is
    far noisier, and would drown the first.
    """
    if found := _modes(runs[recent]):
        ordered = np.sort(runs, axis=1)
        aligned = _aligned(ordered, *found)
        if np.nanvar(aligned[past]) < np.nanvar(runs[past]) / 3:  # or it was only a long tail
            return [aligned, ordered - aligned]
    return [runs]


def _modes(runs: np.ndarray) -> tuple[float, float] | None:
    """The centres of the low and the high mode, if the runs fall into two."""
    values = np.sort(runs[np.isfinite(runs)])
    count = len(values)
    if count < _LEAST_RUNS:
        return None
    below, sums = np.arange(1, count), np.cumsum(values)[:-1]
    lows, highs = sums / below, (values.sum() - sums) / (count - below)
    explained = below * (count - below) / count * (highs - lows) ** 2
    cut = int(explained.argmax())
    spread = np.sqrt(max(values.var() * count - explained[cut], 0) / (count - 2))
    return (lows[cut], highs[cut]) if highs[cut] - lows[cut] > _MODES_APART * spread else None


def _aligned(ordered: np.ndarray, low: float, high: float) -> np.ndarray:
    """The runs with the high mode moved onto the low one, so that it no longer matters how many fell into which."""
    gap = high - low
    jumps = np.nan_to_num(np.diff(ordered, axis=1, prepend=ordered[:, :1]))
    has_both = jumps.max(axis=1) > gap / 2
    result = ordered - gap * (has_both[:, None] & (np.arange(ordered.shape[1]) >= jumps.argmax(axis=1)[:, None]))
    # A night with one mode does not say which it is. It is the nearer one, going by the last night that had both.
    means = NightMeans.of(result).means
    latest = np.maximum.accumulate(np.where(has_both, np.arange(len(ordered)), -1))
    is_high = ~has_both & (means > np.where(latest < 0, low, means[latest]) + gap / 2)
    return np.asarray(result - gap * is_high[:, None])
