"""The samples must cover the window. A gap is never bridged."""

from __future__ import annotations

from ..observation import Observation
from .finding import Finding, invalid


def check(observation: Observation) -> Finding | None:
    reading = observation.reading
    if reading and "absent" in reading.faults:
        return invalid("no samples", "the meter, or one of its channels, recorded nothing during the window")
    if reading and "gap" in reading.faults:
        return invalid("gap", f"no sample for {reading.gap_s:.3g} s, where one is due every {reading.step_s:.3g} s")
    return None
