"""A power log with no runs: all of it counts as idle time."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from ...module_utils._analysis.energy.channel import GAP_PERIODS, ChannelSamples
from ...module_utils._model.errors import JoulelabError
from ...module_utils._model.meter import ENOUGH_READINGS
from ...module_utils._model.window import Window
from .meters import CHANNEL, Log
from .runs import UNNUMBERED, Found, Ledger, identity

REMARK = (
    "There are no runs, so all of the log counts as idle time. To use only a part, list it under `idle`. To add the "
    "log to a bundle that has runs, name that with -e bundle=DIR."
)
_PARTS = 12  # their scatter gives the mean its interval
_READINGS = 4 * ENOUGH_READINGS  # in a part, where the log is long enough


def add_baselines(log: Log, ledger: Ledger) -> None:
    """Adds baselines for the times that have none yet. No baseline spans a gap, or readings that are left out."""
    if log.samples is None:
        return
    meter, times = log.meter, log.samples["time"].to_numpy()
    taken = [(w.start or 0, w.end or 0) for w in ledger.known.values() if w.node in meter.nodes]
    channel = ChannelSamples(meter, CHANNEL, times, log.samples["value"].to_numpy(), may_be_off=True)
    logged = channel.stamps[channel.stamps <= times[-1]]
    longest_s = GAP_PERIODS * channel.step_s * 1.001
    spans = [own for own in _unbroken(logged, longest_s, taken) if len(own) >= ENOUGH_READINGS]
    if not spans and not taken:
        raise JoulelabError(
            f"The log never has {ENOUGH_READINGS} readings in a row without a gap, or its value stays the same for "
            "over a day. Record a longer one, and check that the meter still reports."
        )
    part_s = max(sum(own[-1] - own[0] for own in spans) / _PARTS, _READINGS * meter.spacing_s)
    for own in spans:
        edges = np.linspace(own[0], own[-1], max(round((own[-1] - own[0]) / part_s), 1) + 1).tolist()
        for start, end in itertools.pairwise(edges):
            for node in meter.nodes:
                window = Window("idle", 0, node, repetition=UNNUMBERED, start=start, end=end, seconds=end - start)
                together = identity(meter.nodes, start, end) if len(meter.nodes) > 1 else None
                ledger.add(Found(window, identity(node, start, end), "this log", together=together))


def _unbroken(times: np.ndarray, longest_s: float, taken: list[tuple[float, float]]) -> Iterator[np.ndarray]:
    breaks = np.diff(times) > longest_s
    for start, end in taken:
        breaks[max(times.searchsorted(start, "right") - 1, 0) : times.searchsorted(end)] = True
    yield from np.split(times, np.flatnonzero(breaks) + 1)
