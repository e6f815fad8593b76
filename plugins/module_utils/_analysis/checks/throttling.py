"""Heat or a weak supply slowed the CPU."""

from __future__ import annotations

from ..observation import Member
from .finding import Finding, warning


def check(member: Member) -> Finding | None:
    if member.window.throttle_events or any(member.conditions.get("throttled", {}).values()):
        return warning("throttled", "the CPU was slowed by heat or by its power supply")
    return None
