"""What the runner or the importer remarked on."""

from __future__ import annotations

from ..observation import Member
from .finding import Finding, warning


def check(member: Member) -> Finding | None:
    return warning("note", ", ".join(member.window.notes)) if member.window.notes else None
