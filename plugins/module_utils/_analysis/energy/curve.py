"""Power against time over one stretch of samples that has no gap."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..libraries import np

_USUAL_PERIOD_S = 1.0
_MOST_SAMPLES = 2_000_000


@dataclass
class Curve:
    """Straight lines between the points or, when `stepwise`, watts[i] held from times[i - 1] to times[i]."""

    times: np.ndarray
    watts: np.ndarray
    stepwise: bool = False
    faults: list[tuple[str, float, float]] = field(default_factory=list)  # "reset" or "stall", from, to

    def joules(self, start: float, end: float) -> float:
        """Beyond the first and last points, their power is held."""
        first, last = self.times.searchsorted((start, end))
        edges = np.concatenate(([start], self.times[first:last], [end]))
        if self.stepwise:
            heights = self.watts.take(np.arange(first, last + 1), mode="clip")
        else:
            near = slice(max(first - 1, 0), last + 1)
            levels = np.interp(edges, self.times[near], self.watts[near])
            heights = (levels[1:] + levels[:-1]) / 2
        return float(heights @ (edges[1:] - edges[:-1]))

    def inside(self, start: float, end: float) -> np.ndarray:
        return self.watts[self.times.searchsorted(start) : self.times.searchsorted(end, "right")]


def held(times: np.ndarray, watts: np.ndarray, period_s: float | None) -> tuple[np.ndarray, np.ndarray, float]:
    """Turns a log of changes into polled samples: times, the watts up to each, and their spacing.

    After a NaN, nothing is known until the next value.
    Nothing says when the log ended, so its last value holds for as long as any before it did, and no longer.
    """
    if len(times) < 2:
        return times[:0], watts[:0], period_s or _USUAL_PERIOD_S
    gaps = np.diff(times)
    end = times[-1] + gaps.max()
    step_s = max(period_s or min(_USUAL_PERIOD_S, float(np.median(gaps))), (end - times[0]) / _MOST_SAMPLES)
    moments = np.union1d(np.append(times, end), np.arange(times[0], end, step_s))
    levels = watts[np.maximum(times.searchsorted(moments) - 1, 0)]
    known = np.isfinite(levels)
    return moments[known], levels[known], step_s
