"""A figure that nothing of its scope can have, as when milliwatts or kilowatt-hours are taken for watts or joules."""

from __future__ import annotations

from ..glitches import WATTS
from ..observation import Observation
from .finding import Finding, invalid

MOST_MB_PER_JOULE = 1e6


def check(observation: Observation) -> Finding | None:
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
