"""After a step of the node's clock, the window no longer names the right samples."""

from __future__ import annotations

from ..observation import Member
from .finding import Finding, invalid

LIMIT_S = 0.05


def check(member: Member) -> Finding | None:
    step = member.window.clock_step_s or 0.0
    if abs(step) > LIMIT_S:
        return invalid("clock step", f"the node's clock jumped by {step:+.3g} s during the window")
    return None
