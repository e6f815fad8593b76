"""A run that was to be measured in a steady state, and was not."""

from __future__ import annotations

from statistics import fmean

from ..._workloads import steady
from ..energy.observation import Member, Observation
from ..libraries import np
from .finding import Finding, invalid, warning

INVALID_CHANGE = 0.3
STABLE_WITHIN, SMOOTHING = 0.05, 0.1


def warm_up(member: Member) -> Finding | None:
    window, warmed = member.window, member.window.warm_up
    if not warmed:
        return None
    if not warmed["steady"]:
        spread = f"{warmed['spread_percent']:g}%"
        return warning("never steady", f"after {warmed['seconds']:.0f} s, throughput still strayed by {spread}")
    if not window.seconds or not warmed["operations_per_s"]:
        return None
    change = (window.operations or 0) / window.seconds / warmed["operations_per_s"] - 1
    allowed = steady.setting(window.factors, "steady_within_percent") / 100
    if abs(change) <= allowed:
        return None
    # With buffered I/O, the window differs from the warm-up by its cold start and its final flush.
    report = invalid if window.factors.get("direct") and abs(change) > max(INVALID_CHANGE, allowed) else warning
    return report("no longer steady", f"throughput in the window was {change:+.0%} from the warm-up's")


def stability(observation: Observation) -> Finding | None:
    """Over the parts of a window, neither a straight line nor a smoothed average of work per joule may stray."""
    moved = [sum(parts) for parts in zip(*(member.window.interval_bytes for member in observation.members))]
    if not moved or not observation.joules:
        return None
    joules = [each for each in observation.interval_joules if each and each > 0]
    if len(joules) < len(moved) or not any(moved):
        return warning("stability not checked", "the work or the energy of some part of the window is unknown")
    values = [count / energy for count, energy in zip(moved, joules)]
    slope, first = np.polyfit(range(len(values)), values, 1)
    drift = abs(slope) * (len(values) - 1) / (first if first > 0 else fmean(values))
    smoothed = mean = fmean(values)
    strayed = 0.0
    for value in values:
        smoothed += SMOOTHING * (value - smoothed)
        strayed = max(strayed, abs(smoothed / mean - 1))
    if max(drift, strayed) <= STABLE_WITHIN:
        return None
    return warning("not stable", f"work per joule drifted by {drift:.1%}, and its smoothed average by {strayed:.1%}")
