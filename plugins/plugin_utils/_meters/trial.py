"""Trying the meters of one Telegraf before a sweep."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from ...module_utils._errors import JoulelabError
from ...module_utils._records.meter import Meter
from .._influx.database import Database
from . import health, schema
from .source import key_of

_LEAST_S = 8  # a time-out, and a busy machine
_AFTER_ERROR_S = 4  # a first error may be a passing one


def run(
    database: Database, meters: list[Meter], agent: dict[str, Any], ask: Callable[[], dict[str, Any]]
) -> dict[str, float]:
    """Watts by meter. `agent` is what telegraf_agent returned; `ask` makes Telegraf flush, and gives its errors."""
    began = time.monotonic()
    now = time.time() + agent["clock_offset_s"]

    def since(meter: Meter) -> float:
        # Samples from before Telegraf's start may be another configuration's; relayed ones are older by nature.
        earliest = now - agent["flush_seconds"] - health.patience_s(meter)
        return earliest if schema.delay_s(meter) else max(earliest, agent["started_at"] or now)

    def hopeless(meter: Meter) -> bool:
        complains = any(key_of(meter.id) in error for error in state["errors"])
        limit = _AFTER_ERROR_S if complains and not samples[meter.id] else _LEAST_S + health.patience_s(meter)
        return not state["running"] or waited > limit

    state: dict[str, Any] = {"running": True, "errors": []}
    while True:
        waited = time.monotonic() - began
        samples = health.recent(database, meters, min(map(since, meters)))
        samples = {meter.id: _after(samples[meter.id], since(meter)) for meter in meters}
        waiting = [meter for meter in meters if not _enough(meter, samples[meter.id])]
        failed = [meter for meter in waiting if hopeless(meter)]
        if failed or not waiting:
            break
        state = ask()

    readings = {meter.id: health.watts(meter, samples[meter.id]) for meter in meters if meter not in waiting}
    faults = {meter.id: health.implausible(meter, readings[meter.id]) for meter in meters if meter.id in readings}
    faults |= {meter.id: health.why_silent(meter, state["running"], state["errors"]) for meter in failed}
    if any(faults.values()):
        raise JoulelabError("\n".join(f"Meter {name} is not usable: {why}" for name, why in faults.items() if why))
    return readings


def _after(samples: health.Samples, since: float) -> health.Samples:
    kept = {channel: [sample for sample in found if sample[0] > since] for channel, found in samples.items()}
    return {channel: found for channel, found in kept.items() if found}


def _enough(meter: Meter, samples: health.Samples) -> bool:
    return all(len(samples.get(channel, [])) >= 1 + (meter.reading == "counter") for channel in meter.channels)
