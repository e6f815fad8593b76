"""Which windows a resumed sweep must repeat because a meter missed them."""

from __future__ import annotations

from .._bundle.bundle import Bundle
from . import installed
from .observing import observe


def lost(bundle: Bundle) -> set[tuple[str, int]]:
    """(node, run) of each completed run or baseline for which some meter has no samples, a gap or a stale value."""
    installed.require()
    return {
        (member.window.node, member.window.run)
        for observation in observe(bundle)
        if observation.meter and observation.meter.type != "import"  # repeating a run would not extend a saved log
        if observation.stale or (observation.reading and observation.reading.faults & {"absent", "gap", "stale"})
        for member in observation.members
    }
