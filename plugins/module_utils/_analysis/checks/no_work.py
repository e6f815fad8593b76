"""A run that succeeded and did nothing."""

from __future__ import annotations

from ..observation import Member
from .finding import Finding, invalid


def check(member: Member) -> Finding | None:
    window = member.window
    if window.type != "run" or window.factors.get("load_percent") == 0 or window.bytes or window.operations:
        return None
    if window.bytes == 0:
        return invalid("zero bytes", "the workload moved no data")
    if window.operations == 0:
        return invalid("zero operations", "the workload completed nothing")
    return None
