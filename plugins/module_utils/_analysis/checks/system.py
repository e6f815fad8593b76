"""Nodes under one meter must all have worked, and at the same time."""

from __future__ import annotations

from ..observation import Observation
from .finding import Finding, invalid, warning

WARNING_SHARE, INVALID_SHARE = 0.1, 0.5


def check(observation: Observation) -> Finding | None:
    present = {member.window.node for member in observation.members}
    absent = [node for node in observation.nodes if node not in present]
    if absent:
        return invalid("member missing", f"{', '.join(absent)} has no record of this run")
    if observation.completed and observation.window_s:
        share = observation.skew_s / observation.window_s
        if share > WARNING_SHARE:
            report = invalid if share > INVALID_SHARE else warning
            return report("not together", f"the nodes started {observation.skew_s:.3g} s apart")
    return None
