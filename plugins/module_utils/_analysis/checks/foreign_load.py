"""Other processes' energy is counted as the workload's."""

from __future__ import annotations

from ..observation import Member
from .finding import Finding, warning

LIMIT_PERCENT = 25


def check(member: Member) -> Finding | None:
    percent = member.window.foreign_cpu_percent
    if percent is not None and percent > LIMIT_PERCENT:
        return warning("foreign load", f"other processes used {percent:.0f}% of a core")
    return None
