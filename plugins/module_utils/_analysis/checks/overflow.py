"""Values by which an instrument says that it has no reading."""

from __future__ import annotations

from ..observation import Observation
from .finding import Finding, warning


def check(observation: Observation) -> Finding | None:
    count = observation.reading.overflows if observation.reading else 0
    return warning("overflow", f"{count} of the samples had no reading and did not count") if count else None
