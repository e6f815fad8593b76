"""Intervals. docs/method.md gives the reasoning, and tests check the coverage by simulation."""

from __future__ import annotations

import math
from functools import lru_cache
from statistics import median
from typing import Iterable, NamedTuple, Sequence

from .columns import Row

ALPHA = 0.05
SAME, TOO_FEW = "cannot tell apart", "too few runs"


@lru_cache(maxsize=None)
def median_interval(n: int) -> tuple[int, float]:
    """How many sorted values lie outside each end of the interval, and its true coverage.

    The narrowest interval that covers 95%; below n = 6 there is none, and the whole range is given.
    """
    from scipy.special import bdtr

    outside = 0
    while 2 * bdtr(outside + 1, n, 0.5) <= ALPHA:
        outside += 1
    return outside, 1 - 2 * float(bdtr(outside, n, 0.5))


def lilliefors_p(values: Sequence[float]) -> float | None:
    if len(values) < 4 or max(values) - min(values) <= 1e-9 * abs(max(values)):
        return None
    from statsmodels.stats.diagnostic import lilliefors

    return float(lilliefors(values)[1])


class Estimate(NamedTuple):
    value: float
    variance: float  # of the value
    freedom: float  # degrees of freedom behind the variance; 0 when it is unknown


def mean(values: Sequence[float]) -> Estimate:
    n = len(values)
    centre = math.fsum(values) / n
    return Estimate(centre, sum((value - centre) ** 2 for value in values) / (n * (n - 1)) if n > 1 else 0.0, n - 1)


def combine(terms: Iterable[tuple[float, Estimate]]) -> Estimate:
    """A weighted sum of independent estimates, with Welch and Satterthwaite's degrees of freedom."""
    parts = [Estimate(weight * term.value, weight**2 * term.variance, term.freedom) for weight, term in terms]
    value, variance = sum(part.value for part in parts), sum(part.variance for part in parts)
    if not all(part.freedom for part in parts):
        return Estimate(value, variance, 0)
    spread = sum(part.variance**2 / part.freedom for part in parts)
    return Estimate(value, variance, variance**2 / spread if spread else 1)


def margin(estimate: Estimate, tests: int) -> float:
    """Half the width of an interval such that `tests` of them all hold 95% of the time (Bonferroni)."""
    from scipy.special import stdtrit

    return float(-stdtrit(estimate.freedom, ALPHA / 2 / tests)) * estimate.variance**0.5


class Logs(NamedTuple):
    """A sample of positive values, on the scale where ratios are differences."""

    median: float
    mean: Estimate

    @classmethod
    def of(cls, values: Sequence[float]) -> Logs:
        return cls(math.log(median(values)), mean([math.log(value) for value in values]))


def ratio(a: Logs, b: Logs, tests: int, rounding: float = 0.0) -> Row:
    """The ratio of the medians, in the narrowest interval around it that contains Welch's interval.

    `rounding` is the relative error that repetition cannot average away.
    """
    centre = a.median - b.median
    difference = combine([(1, a.mean), (-1, b.mean)])
    if not difference.freedom:
        return {"ratio": math.exp(centre), "low": None, "high": None, "outcome": TOO_FEW}
    # The floor keeps floating-point dust from counting as a difference; the ceiling keeps exp() finite.
    half = min(margin(difference, tests) + abs(centre - difference.value) + rounding + 1e-6, 100.0)
    outcome = "higher" if centre > half else "lower" if centre < -half else SAME
    return {
        "ratio": math.exp(centre),
        "low": math.exp(centre - half),
        "high": math.exp(centre + half),
        "outcome": outcome,
    }
