"""Checks that a window is at the right time, on every node and on the meter's clock."""

from __future__ import annotations

from ..energy.observation import Member, Observation
from .finding import Finding, invalid, warning

CLOCK_STEP_S = 0.05
WARNING_FRACTION, INVALID_FRACTION = 0.1, 0.5


def clock_step(member: Member) -> Finding | None:
    """After a step of the node's clock, the window no longer names the right samples."""
    step = member.window.clock_step_s or 0.0
    if abs(step) > CLOCK_STEP_S:
        return invalid("clock step", f"the node's clock jumped by {step:+.3g} s during the window")
    return None


def alignment(observation: Observation) -> Finding | None:
    """How well the window is placed on the meter's clock."""
    meter, length = observation.meter, observation.window_s
    if not observation.reading or not observation.clocked or not length or not meter or meter.reading == "constant":
        return None
    error_s = observation.timing_error_s
    detail = f"the window of {length:.3g} s may be {error_s:.3g} s off on the meter's clock"
    if error_s > INVALID_FRACTION * length:
        return invalid("uncertain timing", detail)
    hosts = sorted({host for shift in observation.shifts for host in shift.unmeasured})
    if hosts:
        return warning("clock offset not measured", f"the clock of {' and '.join(hosts)} was taken to be right")
    return warning("uncertain timing", detail) if error_s > WARNING_FRACTION * length else None


def together(observation: Observation) -> Finding | None:
    """Nodes under one meter must all have worked, and at the same time."""
    present = {member.window.node for member in observation.members}
    absent = [node for node in observation.nodes if node not in present]
    if absent:
        return invalid("member missing", f"{', '.join(absent)} has no record of this run")
    if observation.completed and observation.window_s:
        fraction = observation.skew_s / observation.window_s
        if fraction > WARNING_FRACTION:
            report = invalid if fraction > INVALID_FRACTION else warning
            return report("not together", f"the nodes started {observation.skew_s:.3g} s apart")
    return None
