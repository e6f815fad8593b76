"""A run of unknown length has no throughput and no energy."""

from __future__ import annotations

from ..observation import Observation
from .finding import Finding, invalid


def check(observation: Observation) -> Finding | None:
    if observation.completed and not observation.span:
        return invalid("no window", "the run has no duration")
    return None
