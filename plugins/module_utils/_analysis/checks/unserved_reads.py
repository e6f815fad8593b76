"""Reads that came from memory say nothing about the disk."""

from __future__ import annotations

from ..observation import Member
from .finding import Finding, invalid, warning

LEAST_SHARE = 0.5


def check(member: Member) -> Finding | None:
    window = member.window
    direct = window.factors.get("direct")
    buffered = direct is not None and not direct
    if window.read_bytes and "read_bytes" in window.device:
        served, asked, unit = window.device["read_bytes"], window.read_bytes, "bytes"
    elif window.read_operations and "read_operations" in window.device and not buffered:
        # Read-ahead joins buffered requests, so counting them proves something only for direct reads.
        served, asked, unit = window.device["read_operations"], window.read_operations, "requests"
    else:
        return None
    if served >= LEAST_SHARE * asked:
        return None
    detail = f"the disk served {served:,} of {asked:,} {unit}"
    if direct:
        return invalid("reads never reached the disk", detail)
    if unit == "requests":
        return invalid("reads never reached the disk", f"{detail} (if they were buffered, state direct: false)")
    return warning("reads came from the cache", detail)
