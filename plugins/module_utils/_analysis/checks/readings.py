"""Checks that the meter's values can be true."""

from __future__ import annotations

from ..energy.glitches import WATTS
from ..energy.observation import Observation
from .finding import Finding, invalid, warning

MOST_MB_PER_JOULE = 1e6
DOUBTFUL_LOG, OVERFLOW, FROZEN, APPARENT = "doubtful log", "overflow", "frozen reading", "apparent power"


def no_power(observation: Observation) -> Finding | None:
    """A mean power of zero or less shows that the meter is wired or set up wrongly, unless the machine was off."""
    watts = observation.watts
    if watts is not None and (watts < 0 or (watts == 0 and not observation.may_be_off)):
        return invalid("no power", f"the meter read {watts:.3g} W, so check its outlet, sign and offset")
    return None


def absurd(observation: Observation) -> Finding | None:
    """A figure that nothing of its scope can have, as when milliwatts are taken for watts."""
    watts, meter = observation.watts, observation.meter
    if not meter or watts is None or watts <= 0:
        return None
    least, most = WATTS[meter.scope]
    moved = sum(member.window.bytes or 0 for member in observation.members)
    efficiency = moved / 1e6 / (observation.joules or 1)
    if watts > most * len(meter.nodes) or (moved and watts < least):  # at rest, a disk may draw next to nothing
        figure = f"{watts:,.0f} W" if watts > most else f"{watts:.3g} W"
    elif efficiency > MOST_MB_PER_JOULE:
        figure = f"{efficiency:,.0f} MB/J"
    else:
        return None
    return invalid("absurd", f"{figure} is not plausible for the scope {meter.scope}, so check the unit and `scale`")


def doubtful_log(observation: Observation) -> Finding | None:
    """What the importer found doubtful about a power log as a whole, such as a likely misalignment."""
    doubts = observation.meter.details.get("warnings") if observation.meter and observation.completed else None
    return warning(DOUBTFUL_LOG, " ".join(doubts)) if doubts else None


def overflow(observation: Observation) -> Finding | None:
    """Values by which an instrument says that it has no reading."""
    count = observation.reading.overflows if observation.reading else 0
    return warning(OVERFLOW, f"{count} of the samples had no reading and did not count") if count else None


def glitch(observation: Observation) -> Finding | None:
    """Readings that cannot be true: error codes, slips, and an old value that is repeated."""
    if observation.stale or (observation.reading and "stale" in observation.reading.faults):
        return invalid("stale reading", "the meter only repeated an old value, so check that it still reports")
    if observation.impossible_watts is not None:
        read = f"the meter read {observation.impossible_watts:,.1f} W for part of the window"
        return invalid(
            "impossible reading", f"{read}, which this machine cannot draw while it runs, so check the meter"
        )
    values = observation.reading.glitches if observation.reading else []
    if not values:
        return None
    named = ", ".join(f"{value:.10g}" for value in list(dict.fromkeys(values))[:3])
    return warning("glitch", f"{len(values)} of the samples cannot be true ({named}) and did not count")


def frozen(observation: Observation) -> Finding | None:
    """A measured value that never changes suggests a stuck meter. An estimate may rightly be constant."""
    reading, meter = observation.reading, observation.meter
    if reading and meter and reading.frozen and meter.origin == "measured":
        return warning(FROZEN, "the value did not change, so the meter is stuck or too coarse for this load")
    return None


def apparent_power(observation: Observation) -> Finding | None:
    """On AC, volts times amps overstates the power."""
    if observation.meter and observation.meter.apparent and observation.watts is not None:
        return warning(APPARENT, "volts x amps on AC with no power factor, so the true power may be lower")
    return None
