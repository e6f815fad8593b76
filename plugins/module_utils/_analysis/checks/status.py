"""The workload did not run to its end."""

from __future__ import annotations

from ..observation import Member
from .finding import Finding, invalid


def check(member: Member) -> Finding | None:
    window = member.window
    if window.status == "ok":
        return None
    return invalid(window.status, window.message or "the workload did not run to its end")
