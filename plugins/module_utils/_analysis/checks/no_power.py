"""A mean power of zero or less shows that the meter is wired or set up wrongly, unless the machine was off."""

from __future__ import annotations

from ..observation import Observation
from .finding import Finding, invalid


def check(observation: Observation) -> Finding | None:
    watts = observation.watts
    if watts is not None and (watts < 0 or (watts == 0 and not observation.may_be_off)):
        return invalid("no power", f"the meter read {watts:.3g} W, so check its outlet, sign and offset")
    return None
