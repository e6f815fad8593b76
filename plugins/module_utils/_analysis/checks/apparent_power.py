"""On AC, volts times amps overstates the power."""

from __future__ import annotations

from ..observation import Observation
from .finding import Finding, warning


def check(observation: Observation) -> Finding | None:
    if observation.meter and observation.meter.apparent and observation.watts is not None:
        return warning("apparent power", "volts x amps on AC with no power factor, so the true power may be lower")
    return None
