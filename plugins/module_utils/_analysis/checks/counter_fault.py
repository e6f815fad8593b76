"""An energy counter that stood still or started again."""

from __future__ import annotations

from ..observation import Observation
from .finding import Finding, invalid


def check(observation: Observation) -> Finding | None:
    faults = observation.reading.faults if observation.reading else set()
    if "reset" in faults:
        return invalid("counter reset", "the energy counter fell, and a wrap does not explain it")
    if "stall" in faults:
        return invalid("counter stalled", "the energy counter stood still for more than three periods")
    return None
