"""The keys that records have on disk. They never change: when a field is renamed, it is mapped here."""

from __future__ import annotations

from typing import Any, Mapping, cast

from .._model.meter import Meter, MeterRecord


class Names:
    def __init__(self, keys: str, **fields: str) -> None:
        """`keys` are stored under their fields' own names. The others are given as key="field"."""
        self.fields = {**{key: key for key in keys.split()}, **fields}

    def read(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        return {field: stored[key] for key, field in self.fields.items() if key in stored}

    def write(self, record: object) -> dict[str, Any]:
        return {key: getattr(record, field) for key, field in self.fields.items()}


WINDOW = Names("""
    type run node disk factors repetition attempt status message notes start end seconds timing_error_s bytes
    read_bytes write_bytes operations read_operations latency_us target_operations_per_s extents device
    device_unchecked disk_power observed stints cpu_observed requested_khz observed_khz cpu_busy_percent
    foreign_cpu_percent throttle_events clock_step_s output flushed warm_up interval_bytes chores_at traffic
    drives fetched_bytes
""")
METER = Names(" ".join(MeterRecord.__annotations__))
WORKLOAD = Names("kind factors details")
EXPERIMENT = Names("name written repetitions rest_s idle_s seed disks shared_meters goal trial_s")
GROUP = Names("nodes mode cells runs steps")
PLAN = Names("skipped absent attempt lowest_number")


def meter_from(record: MeterRecord) -> Meter:
    return Meter(**METER.read(record))


def meter_record(meter: Meter) -> MeterRecord:
    return cast(MeterRecord, METER.write(meter))
