"""The windows under one meter in the order of time, with the rests between them and their overlaps."""

from __future__ import annotations

from dataclasses import dataclass

from ..._model.window import Window
from ..libraries import np
from .observation import Observation
from .samples import Samples

_NEGLIGIBLE = 0.02  # of the shorter of two windows


@dataclass
class Slot:
    observation: Observation
    start: float
    end: float
    rest_from: float  # the end of the window before
    rest_until: float  # when the next work begins
    following: Observation | None

    def lead_in(self, step_s: float) -> tuple[float, float]:
        """The end of the rest before the work began."""
        begin = self.start - ramp_s(self.observation.window)
        return max(begin - max(10.0, 5 * step_s), (self.rest_from + begin) / 2), begin


class Trace:
    """A meter's power against time, with NaN at each gap."""

    def __init__(self, samples: Samples) -> None:
        self.times, self.watts = samples.trace()
        self.step_s = max((channel.step_s for channel in samples.channels.get(None, {}).values()), default=0.0)
        changes = np.abs(np.diff(self.watts))
        changes = changes[np.isfinite(changes) & (changes > 0)]  # a meter that is asked too often repeats itself
        # Half of the changes between readings with normal noise exceed 0.95 standard deviations. A quiet meter may
        # change only at the edges of runs, and has no noise to speak of.
        self.noise_watts = float(np.median(changes)) / 0.95 if len(changes) > len(self.watts) / 4 else 0.0
        self.noise_watts = max(self.noise_watts, (samples.meter.resolution_w or 0.0) / 2)

    def between(self, start: float, end: float) -> tuple[np.ndarray, np.ndarray]:
        """Up to the first gap."""
        part = slice(*self.times.searchsorted((start, end)))
        times, watts = self.times[part], self.watts[part]
        gaps = np.flatnonzero(np.isnan(watts))
        return (times[: gaps[0]], watts[: gaps[0]]) if len(gaps) else (times, watts)

    def level(self, start: float, end: float) -> float | None:
        watts = self.between(start, end)[1]
        return float(np.median(watts)) if len(watts) else None


def slots(observations: list[Observation]) -> list[Slot]:
    placed = sorted(((item.span, item) for item in observations if item.clocked and item.span), key=lambda p: p[0])
    found, busy_until = [], -np.inf
    for place, ((start, end), observation) in enumerate(placed):
        slot = Slot(observation, start, end, busy_until, np.inf, None)
        if place + 1 < len(placed):
            (next_start, _end), slot.following = placed[place + 1]
            slot.rest_until = next_start - ramp_s(slot.following.window)
        slot.rest_until = min(slot.rest_until, end + min(member.quiet_s for member in observation.members))
        found.append(slot)
        busy_until = max(busy_until, end)
    return found


def ramp_s(window: Window) -> float:
    """How long the workload ran before its window opened."""
    ramp = window.factors.get("ramp_time_s")
    return (ramp if isinstance(ramp, (int, float)) else 0.0) + (window.warm_up["seconds"] if window.warm_up else 0.0)


def overlapping(observations: list[Observation]) -> list[list[Observation]]:
    """The runs, in groups that overlap. A run that overlaps no other is a group of one."""
    runs = [item for item in observations if item.window.type == "run"]
    found = [[item] for item in runs if not (item.clocked and item.span)]
    open_group: list[Observation] = []
    for item in sorted((item for item in runs if item.clocked and item.span), key=lambda item: item.span or ()):
        if open_group and overlap(max(open_group, key=lambda other: (other.span or (0, 0))[1]), item):
            open_group.append(item)
        else:
            open_group = [item]
            found.append(open_group)
    return found


def overlap(a: Observation, b: Observation) -> bool:
    if not (a.clocked and b.clocked and a.span and b.span):
        return False
    shared_s = min(a.span[1], b.span[1]) - max(a.span[0], b.span[0])
    shorter_s = min(a.span[1] - a.span[0], b.span[1] - b.span[0])
    error_s = sum(item.window.timing_error_s or 0.0 for item in (a, b))
    return shared_s > min(_NEGLIGIBLE * shorter_s + error_s, shorter_s / 2)


def one_system(group: list[Observation]) -> bool:
    """Whether different nodes or disks each did the same work, so that their sum is a run of one cell."""
    windows = [member.window for item in group for member in item.members]
    distinct = len({(window.node, window.disk) for window in windows}) == len(windows)
    return distinct and all(window.factors == windows[0].factors for window in windows)
