"""A level of graduated load that was not reached. The run still counts: the shortfall is the result."""

from __future__ import annotations

from ..observation import Member
from .finding import Finding, warning

LEAST_SHARE = 0.95


def check(member: Member) -> Finding | None:
    window = member.window
    if not window.target_operations_per_s or window.operations is None or not window.seconds:
        return None
    share = window.operations / window.seconds / window.target_operations_per_s
    return warning("load not sustained", f"it reached {share:.0%} of its target") if share < LEAST_SHARE else None
