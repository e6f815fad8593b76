"""Checks that the meter's samples cover the window closely enough."""

from __future__ import annotations

from ..._model.meter import ENOUGH_READINGS
from ..._model.units import count
from ..energy.observation import Observation
from .finding import Finding, invalid, warning

LEAST_SAMPLES = 2
ERROR_FRACTION = 0.02
COARSE_COUNTER, METER_LAG, FAULTY_CHANNEL = "coarse counter", "meter lag", "faulty channel"


def coverage(observation: Observation) -> Finding | None:
    """The samples must cover the window. A gap is never bridged."""
    reading = observation.reading
    if reading and "absent" in reading.faults:
        return invalid("no samples", "the meter, or one of its channels, recorded nothing during the window")
    if reading and "gap" in reading.faults:
        return invalid("gap", f"no sample for {reading.gap_s:.3g} s, where one is due every {reading.step_s:.3g} s")
    return None


def counter_fault(observation: Observation) -> Finding | None:
    """An energy counter that stood still or started again."""
    faults = observation.reading.faults if observation.reading else set()
    if "reset" in faults:
        return invalid("counter reset", "the energy counter fell, and a wrap does not explain it")
    if "stall" in faults:
        return invalid("counter stalled", "the energy counter stood still for more than three periods")
    return None


def few_samples(observation: Observation) -> Finding | None:
    """A window that is too short for its meter."""
    reading, meter = observation.reading, observation.meter
    if not reading or not meter or reading.faults or meter.reading == "constant":
        return None
    detail = f"the meter gave {count(reading.samples, 'reading')} in {observation.window_s:.3g} s"
    detail += f", so make {'`idle`' if observation.window.type == 'idle' else 'the runs'} longer or use a faster meter"
    if reading.samples < LEAST_SAMPLES or reading.joules is None:
        return invalid("too few samples", detail)
    return warning("few samples", detail) if reading.samples < ENOUGH_READINGS else None


def error(observation: Observation) -> Finding | None:
    joules, reading = observation.joules, observation.reading
    if not joules or not reading or joules < 0 or reading.samples < LEAST_SAMPLES:  # other checks make these invalid
        return None
    if observation.sampling_error_j <= ERROR_FRACTION * joules:
        return None
    error = f"the energy may be {observation.sampling_error_j / joules:.1%} off, so make the runs longer"
    if reading.step_error_j >= observation.edge_error_j:
        return warning(COARSE_COUNTER, f"the meter counts in steps that are large for this window, and {error}")
    if observation.refresh_s:
        pace = f"every {observation.refresh_s:.3g} s, where {reading.step_s:.3g} s is declared"
        return warning("slow meter", f"the meter had a new value only {pace}, and {error}")
    late = f"{observation.lag_s:.2g} s late" if abs(observation.lag_s or 0.0) > reading.step_s / 2 else "slowly"
    return warning(METER_LAG, f"the meter shows changes {late}, and {error}")


def channels(observation: Observation) -> Finding | None:
    odd = observation.reading.odd_channels if observation.reading else {}
    if not odd:
        return None
    detail = ", ".join(f"{name} {fault}" for name, fault in odd.items()) + ", so check what is summed"
    return (invalid if "reads below zero" in odd.values() else warning)(FAULTY_CHANNEL, detail)
