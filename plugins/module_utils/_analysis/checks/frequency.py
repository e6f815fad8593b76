"""A pinned frequency that did not hold would mislabel the run."""

from __future__ import annotations

from ..observation import Member
from .finding import Finding, invalid, warning

TOLERANCE = 0.05
SAMPLED_TOLERANCE = 0.25  # scaling_cur_freq is only a hint


def check(member: Member) -> Finding | None:
    requested, observed = member.window.requested_khz, member.window.observed_khz
    for policy, khz in requested.items():
        if policy in observed and abs(observed[policy] / khz - 1) > TOLERANCE:
            detail = f"{policy} ran at {observed[policy] / 1000:.0f} MHz, not {khz / 1000:.0f} MHz"
            return invalid("frequency did not hold", detail)
    sampled = member.conditions.get("frequency_khz")
    if requested and sampled and not observed:
        # A sleeping core reports a low or stale figure, so only the fastest is believed.
        fastest, highest = max(sampled.values()), max(requested.values())
        if abs(fastest / highest - 1) > SAMPLED_TOLERANCE:
            detail = f"the fastest CPU was sampled at {fastest / 1000:.0f} MHz, not {highest / 1000:.0f} MHz"
            return warning("frequency did not hold", detail)
    return None
