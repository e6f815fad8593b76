"""A login costs the node energy."""

from __future__ import annotations

from ..observation import Member
from .finding import Finding, warning


def check(member: Member) -> Finding | None:
    return warning("contact", "somebody was logged in to the node during the window") if member.contacted else None
