"""Readings that cannot be true: error codes, slips, and an old value that is repeated."""

from __future__ import annotations

from ..observation import Observation
from .finding import Finding, invalid, warning


def check(observation: Observation) -> Finding | None:
    if observation.stale or (observation.reading and "stale" in observation.reading.faults):
        return invalid("stale reading", "the meter only repeated an old value, so check that it still reports")
    if observation.impossible_watts is not None:
        read = f"the meter read {observation.impossible_watts:,.1f} W for part of the window"
        return invalid(
            "impossible reading", f"{read}, which this machine cannot draw while it runs, so check the meter"
        )
    values = observation.reading.glitches if observation.reading else []
    if not values:
        return None
    named = ", ".join(f"{value:.10g}" for value in list(dict.fromkeys(values))[:3])
    return warning("glitch", f"{len(values)} of the samples cannot be true ({named}) and did not count")
