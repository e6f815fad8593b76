"""Over the network, a figure may be that of the link or of a client, and not of the server."""

from __future__ import annotations

from .. import traffic
from ..energy.observation import Member
from . import timing
from .finding import Finding, invalid, warning

FULL_LINK = 0.85  # the counters leave out Ethernet's gaps, and with offloading most headers
BUSY_CLIENT_PERCENT, BUSY_CORE_PERCENT = 90, 95
CROSSED, HARDLY_CROSSED = 0.75, 0.2
LINK_LIMIT, CLIENT_LIMIT = "link was the limit", "client was the limit"


def link(member: Member) -> Finding | None:
    window = member.window
    use = traffic.busiest(window.traffic, window.seconds) if window.traffic and window.seconds else None
    if use and use.fraction >= FULL_LINK:
        detail = (
            f"{use.where} ran at {min(use.fraction, 1):.0%} of {use.mbit_per_s:g} Mbit/s, so the server could do more"
        )
        return warning(LINK_LIMIT, detail)
    return None


def client_cpu(member: Member) -> Finding | None:
    for client in member.window.traffic["clients"] if member.window.traffic else ():
        whole, core = client["cpu_percent"] or 0, client["busiest_cpu_percent"] or 0
        if whole >= BUSY_CLIENT_PERCENT or core >= BUSY_CORE_PERCENT:
            detail = f"{client['name']} was {whole:.0f}% busy, and one of its cores {core:.0f}%, so add jobs or clients"
            return warning(CLIENT_LIMIT, detail)
    return None


def together(member: Member) -> Finding | None:
    window = member.window
    late_s = max(client["late_s"] for client in window.traffic["clients"]) if window.traffic else 0
    if window.seconds and late_s > timing.WARNING_FRACTION * window.seconds:
        report = invalid if late_s > timing.INVALID_FRACTION * window.seconds else warning
        return report("not together", f"the clients started {late_s:.3g} s apart")
    return None


def client_cache(member: Member) -> Finding | None:
    """A protocol may compress, or use further links, so a server's counters decide where there are any."""
    window = member.window
    decides = window.device_unchecked and window.factors.get("cache") != "warm"
    for client in window.traffic["clients"] if window.traffic else ():
        asked, its = client["read_bytes"], client["link"]
        if asked and its and its["received_bytes"] < CROSSED * asked:
            detail = f"{client['name']} received {its['received_bytes']:,} of {asked:,} bytes on {its['interface']}"
            report = invalid if decides and its["received_bytes"] < HARDLY_CROSSED * asked else warning
            return report("reads came from the client's cache", detail)
    return None
