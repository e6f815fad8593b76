"""Seeded labs whose truth is known, written as ordinary bundles: a machine, its faults, and a meter that watches it."""

from __future__ import annotations

import gzip
import itertools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ansible_collections.joulelab.storage.plugins.module_utils._bundle import journal
from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import Bundle
from ansible_collections.joulelab.storage.plugins.module_utils._bundle.names import meter_record
from ansible_collections.joulelab.storage.plugins.module_utils._model.meter import Meter
from ansible_collections.joulelab.storage.plugins.module_utils._model.window import Window

EPOCH = 1_780_000_000.0
_TICK_S = 0.02
_SPINNING_WATTS = 4.0
_HUMP = 0.2  # how much slower the slow mode is


class Setting(NamedTuple):
    """The truth about one cell, before any noise."""

    watts: float = 30.0
    mb_per_s: float = 100.0
    idle_watts: float = 20.0
    tail_s: float = 0.0  # it goes on for this long after each run,
    tail_watts: float = 0.0  # this far above idle
    shape: tuple[float, ...] = (1.0,)  # the relative power above idle in equal parts of a run; `watts` is the mean


SHAPES = {
    "flat": (1.0,),
    "burst first": (4, 1, 1, 1, 1, 1),
    "flush last": (1, 1, 1, 1, 1, 4),
    "peak in the middle": (1, 1, 4, 4, 1, 1),
    "dip in the middle": (3, 3, 1, 1, 3, 3),
    "rising": (1, 2, 3, 4, 5, 6),
    "falling": (6, 5, 4, 3, 2, 1),
    "uneven": (2, 5, 1, 4, 1, 6, 3),
}


@dataclass
class Lab:
    settings: dict[str, Setting] = field(default_factory=dict)
    factor: str = "cpu"  # or "disk"; or "node", which gives each its own meter
    goal: dict[str, Any] | None = None
    rounds: int = 6
    baselines: int = 6  # for each setting, one in each of the first rounds
    run_s: float = 30.0
    rest_s: float = 10.0

    noise: float = 0.01  # of a run's speed
    wander_watts: float = 0.1  # of the machine's power, from one window to the next
    drift: float = 0.0  # of a whole round's speed
    skew: float = 0.0  # the mean of a further slowdown, which is exponential
    humps: float = 0.0  # the chance that a run is in the slow mode
    spin_down: float = 0.0  # the chance that the disk sleeps through a baseline
    disk_state_known: bool = False

    period_s: float = 1.0
    lag_s: float = 0.0
    smoothing_s: float = 0.0  # the meter shows the mean over this time
    gain_error: float = 0.0  # each meter is off by up to this, and declares it
    counter_step_j: float = 0.0  # it is a counter with steps of this size

    def median_speed(self) -> float:
        """The share of a setting's speed that the median run has."""
        return float(np.median(self.slowdown(np.random.default_rng(0), 200_001)))

    def slowdown(self, random: np.random.Generator, count: int) -> np.ndarray:
        logs = random.normal(0, self.noise, count) - random.exponential(self.skew, count)
        return np.exp(logs) * (1 - _HUMP * (random.random(count) < self.humps))

    def write(self, path: Path, seed: int) -> Bundle:
        random = np.random.default_rng(seed)
        nodes = {name: [name] for name in self.settings} if self.factor == "node" else {"pc": list(self.settings)}
        manifest: dict[str, Any] = {"kind": "sweep", "name": "simulated", "goal": self.goal, "meters": []}
        bundle = Bundle.create(path, {**manifest, **self._manifest()})
        paces = np.exp(random.normal(0, self.drift, self.rounds))
        numbers = itertools.count(1)
        for node, names in nodes.items():
            windows, changes = self._sweep(random, node, names, paces, numbers)
            meter = self._meter(node)
            bundle.manifest["meters"].append(meter_record(meter))
            table = "time,channel,value\n" + "".join(f"{t:.3f},total,{v:.3f}\n" for t, v in self._read(random, changes))
            for file, content in (
                (bundle.samples_dir(meter.id) / "001.csv.gz", gzip.compress(table.encode(), 1)),
                (bundle.attempt_dir(node, 1) / "journal.jsonl", b"".join(map(_record, windows))),
            ):
                file.parent.mkdir(parents=True)
                file.write_bytes(content)
        bundle.save()
        return bundle

    def _manifest(self) -> dict[str, Any]:
        return {"cpu_settings": {"pc": {name: {} for name in self.settings}}}

    def _sweep(
        self, random: np.random.Generator, node: str, names: list[str], paces: np.ndarray, numbers: itertools.count
    ) -> tuple[list[Window], list[tuple[float, float]]]:
        """The windows of one node in shuffled rounds, and each time at which its true power changes."""
        windows, changes, now = [], [(0.0, self.settings[names[0]].idle_watts)], 2 * self.rest_s
        for repetition, pace in enumerate(paces, 1):
            resting = (names if self.factor == "cpu" else names[:1]) if repetition <= self.baselines else []
            steps = [("run", name) for name in names] + [("idle", name) for name in resting]
            for kind, name in (steps[place] for place in random.permutation(len(steps))):
                setting, wander = self.settings[name], random.normal(0, self.wander_watts)
                now += random.uniform(0, self.period_s)
                end, idle = now + self.run_s, setting.idle_watts + wander
                window = Window(kind, next(numbers), node, repetition=repetition, seconds=self.run_s)
                window.start, window.end = EPOCH + now, EPOCH + end
                window.factors = {"cpu": name} if self.factor == "cpu" else {}
                if kind == "run":
                    window.disk = name if self.factor == "disk" else "disk"
                    window.factors["workload"] = "work"
                    window.bytes = round(setting.mb_per_s * 1e6 * self.run_s * pace * self.slowdown(random, 1)[0])
                    above = (setting.watts - setting.idle_watts) * np.array(setting.shape) / np.mean(setting.shape)
                    changes += zip(np.linspace(now, end, len(above), endpoint=False), idle + above, strict=True)
                    changes += [(end, idle + setting.tail_watts), (end + setting.tail_s, idle)]
                else:
                    asleep = random.random() < self.spin_down
                    window.disk_power = {"disk": "standby" if asleep else "active"} if self.disk_state_known else {}
                    changes += [(now, idle - _SPINNING_WATTS * asleep), (end, idle)]
                windows.append(window)
                now = end + self.rest_s
        return windows, [*changes, (now + self.rest_s, changes[-1][1])]

    def _meter(self, node: str) -> Meter:
        meter = Meter(f"{node}/wall", "wall", "simulated", [node], "wall", period_s=self.period_s)
        meter.accuracy = self.gain_error
        if self.counter_step_j:
            meter.reading, meter.resolution_j = "counter", self.counter_step_j
        return meter

    def _read(self, random: np.random.Generator, changes: list[tuple[float, float]]) -> zip[tuple[float, float]]:
        moments, levels = np.array(changes).T
        moments = np.minimum.accumulate(moments[::-1])[::-1]  # the next window cuts a tail short
        energy = np.concatenate(([0], np.cumsum(levels[:-1] * np.diff(moments))))
        energy *= 1 + random.uniform(-self.gain_error, self.gain_error)
        width_s = max(self.smoothing_s, _TICK_S)
        times = np.arange(self.lag_s + width_s, moments[-1], self.period_s)
        joules = np.interp(times - self.lag_s, moments, energy)
        if self.counter_step_j:
            return zip(EPOCH + times, joules // self.counter_step_j * self.counter_step_j, strict=True)
        watts = (joules - np.interp(times - self.lag_s - width_s, moments, energy)) / width_s
        return zip(EPOCH + times, watts * random.normal(1, 0.004, len(times)), strict=True)


def _record(window: Window) -> bytes:
    return journal.encode(journal.record_of(window))
