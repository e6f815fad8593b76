"""How well the window is placed on the meter's clock."""

from __future__ import annotations

from ..observation import Observation
from .finding import Finding, invalid, warning

WARNING_SHARE, INVALID_SHARE = 0.1, 0.5


def check(observation: Observation) -> Finding | None:
    meter, length = observation.meter, observation.window_s
    if not observation.reading or not observation.clocked or not length or not meter or meter.reading == "constant":
        return None
    error_s = max(shift.error_s for shift in observation.shifts)
    error_s += max(member.window.timing_error_s or 0.0 for member in observation.members)
    detail = f"the window of {length:.3g} s may be {error_s:.3g} s off on the meter's clock"
    if error_s > INVALID_SHARE * length:
        return invalid("uncertain timing", detail)
    hosts = sorted({host for shift in observation.shifts for host in shift.unmeasured})
    if hosts:
        return warning("clock offset not measured", f"the clock of {' and '.join(hosts)} was taken to be right")
    return warning("uncertain timing", detail) if error_s > WARNING_SHARE * length else None
