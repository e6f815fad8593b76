"""What the importer found doubtful about a power log as a whole, such as a likely misalignment."""

from __future__ import annotations

from ..observation import Observation
from .finding import Finding, warning


def check(observation: Observation) -> Finding | None:
    doubts = observation.meter.details.get("warnings") if observation.meter and observation.completed else None
    return warning("doubtful log", " ".join(doubts)) if doubts else None
