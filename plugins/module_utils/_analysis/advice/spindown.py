"""Advice on spin-down times. It is calculated from the states of a long rest, and from when the drives are used."""

from __future__ import annotations

import math
from functools import cached_property
from statistics import fmean
from typing import Iterator, Mapping, NamedTuple, cast

from ..._model import spindown
from ..._model.experiment import Duty
from ..._model.node import disks_in, drive_name, drives_of
from ..._model.result import Baseline, Rest
from ..._model.spindown import seconds
from ..._model.tuning import CHECKING, RESTING, STAGE, TIMER, Sleeping, Unslept
from ..._model.units import DAY_S, show_duration
from .. import columns
from ..watch.records import Who
from ..watch.sleep import Sleep
from . import measurements, resting
from .measurements import Measured

KEY = "spindown"
RATED_SPIN_UPS, MOST_SPIN_UPS = 50_000, 27  # in all, and a day: at that rate they last five years


class Option(NamedTuple):
    """One spin-down time for one disk."""

    level: str
    watts: float  # saved over the whole day, against the present time
    low: float
    high: float
    sleep: Sleep


def _states(row: Baseline, disk: str) -> set[str]:
    """Returns what the disk's drives said of their power."""
    return {state for label, state in row["disk_power"].items() if disk in disks_in(label.partition(" ")[2])}


def _in_pairs(day: list[Duty]) -> list[Duty]:
    return [Duty(times=math.ceil(sum(duty.get("times", 1) for duty in day) / 2))]


def never_slept(level: object, rested_s: float) -> str:
    return (
        f"took a spin-down time of {level} and never spun down, even in {show_duration(rested_s)} of rest. "
        "Some drives ignore it while disk_apm is 128 or more, or while a program polls them"
    )


def unslept(rows: list[Baseline]) -> list[Unslept]:
    """Returns each spin-down time of a sweep that its baselines and rests did not outlast, or that a drive ignored."""
    timed = (r for r in rows if r["disk"] and r["seconds"] and STAGE not in r["factors"] and KEY in r["factors"])
    found = []
    for key, own in columns.grouped(timed, lambda r: (r["bundle"], r["node"], r["disk"], r["factors"][KEY])).items():
        bundle, node, disk, level = key
        longest_s, timer_s = max(cast(Rest, row).get("quiet_s", row["seconds"]) for row in own), seconds(level)
        states = [_states(row, disk) for row in own]
        if timer_s and all("active" in each or (longest_s <= timer_s and each <= {"unknown"}) for each in states):
            place = {"bundle": bundle, "node": node, "disk": disk, "level": level}
            found.append(Unslept(**place, longest_s=longest_s, outlasted=longest_s > timer_s))  # type: ignore[typeddict-item]
    return found


class Timers:
    """Those of one node's hard disks."""

    def __init__(self, measured: Measured) -> None:
        self.measured, goal, node = measured, measured.goal, measured.node
        self.first = next(iter(measured.rests_under((0,) * len(measured.knobs), RESTING)), None)
        self._facts = (measured.bundle.manifest.get("nodes") or {}).get(node, {}).get("disks") or {}
        owners = {drive_name(d): (name, d) for name in reversed(self._facts) for d in drives_of(self._facts[name])}
        spinning = columns.grouped((each for each in owners.values() if each[1]["rotational"]), lambda each: each[0])
        self.drives = {name: [drive for _name, drive in spinning[name]] for name in self._facts if name in spinning}
        self._watch, self.most_spin_ups = measured.watch, goal.get("max_spin_ups", MOST_SPIN_UPS)
        runs = [run for run in measured.runs if run["verdict"] != "invalid"]
        self._rest_s = max(DAY_S - sum(measurements.busy_s(runs, goal)), 1.0) if goal.get("day") else DAY_S

    def present_s(self, disk: str) -> float | None:
        """Returns the time after which it sleeps now, by the first rest and the inventory. None is never."""
        told_s, rest = seconds(self._facts[disk].get("spindown")), self.first
        if rest and rest["timer_s"] is not None and _states(rest, disk) != {"active"}:
            return min(told_s or rest["timer_s"], rest["timer_s"])
        return told_s if not rest or (told_s or 0) > rest["quiet_s"] else None

    def present(self, disk: str) -> str:
        """Returns its level: the inventory's, or the nearest to what the first rest showed."""
        seen_s = self.present_s(disk)
        near_s = seen_s and (round(seen_s / 60) * 60 if seen_s > 150 else seen_s)
        learned_s = min(filter(None, spindown.SECONDS.values()), key=lambda s: abs(s - near_s)) if near_s else 0
        return self._facts[disk].get("spindown") or spindown.level(f"{learned_s}s")

    def learned(self) -> dict[str, str]:
        """Returns the level of each disk, and off for the label of each pool's drive that did not sleep."""
        if not self.first:
            return {}
        awake = (label.partition(" ")[2] for label, state in self.first["disk_power"].items() if state == "active")
        return {**{label: "off" for label in awake if " (" in label}, **{d: self.present(d) for d in self.drives}}

    def watts(self, rest: Rest, advised: Mapping[str, object]) -> float | None:
        """Returns the mean power at rest, without cron jobs. None if the rest cannot tell.

        It is under the `advised` times if the rest saw the drives asleep, and else under the present ones.
        """
        timers = {disk: self.present_s(disk) for disk in self.drives}
        timers.update({disk: seconds(level) for disk, level in advised.items() if rest["asleep_watts"]})
        if rest["asleep_watts"] is None and any(timer is not None for timer in timers.values()):
            return None
        parts = [self._share(d) * resting.day(rest, self._use(d), timers[d], self._rest_s).watts for d in timers]
        return (sum(parts) or rest["awake_watts"]) - rest["spikes_watts"]

    def levels(self, disk: str) -> list[str]:
        """Returns the times that the user named for it, or else the usual ones."""
        named = [level for _leader, own in self._knobs(disk) for level in own.values()]
        return named or list(spindown.USUAL)

    def leader(self, disk: str) -> int | None:
        return next((leader for leader, _levels in self._knobs(disk)), None)

    def _knobs(self, disk: str) -> Iterator[tuple[int, dict[int, str]]]:
        """Yields the knob that gives it its time, if one is searched, with the levels that may be advised."""
        tuning = self.measured.tuning
        for knob, leader in zip(tuning["knobs"], measurements.leaders(tuning)):
            if (knob["disk"], knob.get("acts")) == (disk, TIMER) and leader is not None:
                places = (
                    place for place in range(1, len(knob["levels"])) if (leader, place) not in self.measured.ended
                )
                yield leader, {place: knob["levels"][place]["factors"][KEY] for place in places}

    def to_check(self) -> dict[int, tuple[int, float]]:
        """Returns by knob the shortest time that may be advised, as its place and its seconds."""
        found: dict[int, tuple[int, float]] = {}
        for disk in self.drives if self.first and self.measured.goal.get("day") else ():
            for leader, levels in self._knobs(disk):
                wanted = [*levels.values()]
                if self.first and self.first["asleep_watts"]:
                    wanted = [best.level] if (best := self.best(disk, wanted, self.first)) else []
                for place, level in levels.items():
                    if level in wanted and (own_s := seconds(level)) and own_s < found.get(leader, (0, math.inf))[1]:
                        found[leader] = place, own_s
        return found

    def advised(self, rest: Rest) -> dict[str, Option]:
        """Returns the best time for each disk that has one. It is no shorter than one that the disk has obeyed."""
        found = {}
        for disk in (disk for disk in self.drives if self.leader(disk) is not None):
            obeyed = [seconds(level) or math.inf for level, check in self.checks(disk) if self.slept(disk, check)]
            levels = [
                level for level in self.levels(disk) if (seconds(level) or math.inf) >= min(obeyed, default=math.inf)
            ]
            if best := self.best(disk, levels, rest):
                found[disk] = best
        return found

    def sleep_now(self, disk: str) -> Sleep:
        return Sleep(0.0, 0.0) if (timer_s := self.present_s(disk)) is None else self._use(disk)(timer_s)

    def best(self, disk: str, levels: list[str], rest: Rest, without: Who | None = None) -> Option | None:
        """Returns the level that saves most and spins up seldom enough, if any saves for certain."""
        options = (self._option(disk, level, rest, without) for level in levels)
        allowed = [o for o in options if o.low > 0 and o.sleep.spin_ups_a_day <= self.most_spin_ups]
        best = max(allowed, key=lambda option: option.watts, default=None)
        return best._replace(low=0.0) if best and not self._knows_the_times else best

    def _option(self, disk: str, level: str, rest: Rest, without: Who | None) -> Option:
        def saving(before: resting.Use, after: resting.Use) -> tuple[float, float, Sleep]:
            old = resting.day(rest, before, self.present_s(disk), self._rest_s)
            new = resting.day(rest, after, seconds(level), self._rest_s)
            longer = abs(new.sleep.hours_a_day - old.sleep.hours_a_day) / 24
            return (old.watts - new.watts) * self._rest_s / DAY_S * self._share(disk), longer, new.sleep

        watts, longer, slept = saving(self._use(disk), self._use(disk, without))
        day = self.measured.goal["day"]  # its sittings may come at random, or in pairs, and not evenly spread
        others = [resting.in_sittings(day, self._rest_s, True), resting.in_sittings(_in_pairs(day), self._rest_s)]
        ends = [watts, *(saving(use, use)[0] for use in others if not self._watch)]
        error = 2 * (rest["error_watts"] + (rest["rounding_watts"] or 0.0)) * longer * self._share(disk)
        error += abs(watts) * rest["accuracy_percent"] / 100
        return Option(level, watts, min(ends) - error, max(ends) + error, slept)

    @property
    def _knows_the_times(self) -> bool:
        return bool(self._watch) or all("times" in duty for duty in self.measured.goal["day"])

    def sleeping(self, disk: str, option: Option, rest: Rest) -> Sleeping:
        hours, spin_ups = option.sleep
        condition = "nothing else wakes them" if self._knows_the_times else "each part of the day wakes them only once"
        return Sleeping(
            hours_a_day=hours,
            spin_ups_a_day=spin_ups,
            rated_years=RATED_SPIN_UPS / 365.25 / spin_ups if spin_ups else None,
            wait_s=rest["waking_s"],
            condition=resting.assumed_of(self._watch) if self._watch else condition,
            learned_in_s=self.first["quiet_s"] if self.first and not self._facts[disk].get("spindown") else None,
        )

    def _use(self, disk: str, without: Who | None = None) -> resting.Use:
        if self._watch:
            return resting.as_watched(self._watch, self.drives[disk], without)
        return resting.in_sittings(self.measured.goal["day"], self._rest_s)

    def wakers(self, disk: str) -> list[Who]:
        drives = resting.measured_drives(self._watch, self.drives[disk]) if self._watch else []
        return list(dict.fromkeys(who for drive in drives for who in drive.wakers if who != Who()))

    def checks(self, disk: str) -> Iterator[tuple[str, Rest]]:
        """Yields each level that the disk was given in a long rest, with that rest."""
        for leader, levels in self._knobs(disk):
            for choice in (choice for _batch, choice in self.measured.batches(CHECKING) if choice[leader] in levels):
                yield from ((levels[choice[leader]], rest) for rest in self.measured.rests_under(choice, CHECKING))

    def was_used(self, disk: str, rest: Rest) -> bool:
        """Tells whether another program read from it or wrote to it during that rest."""
        windows = (w for w in self.measured.bundle.windows()[0] if (w.node, w.run) == (rest["node"], rest["run"]))
        return any(disk in disks_in(use["name"]) for window in windows for use in window.drives)

    def slept(self, disk: str, rest: Rest) -> bool:
        """Tells whether all of its drives fell asleep by themselves. Where they do not say, the meter does."""
        states = _states(rest, disk)
        return states == {"standby"} or ("active" not in states and rest["timer_s"] is not None)

    def _share(self, disk: str) -> float:
        return self._weights[disk] / sum(self._weights.values())

    @cached_property
    def _weights(self) -> dict[str, float]:
        """By disk, what its sleep saves: as measured with only its kind asleep, or else its number of drives."""
        found = {}
        for disk in self.drives:
            for _level, rest in self.checks(disk):
                asleep = sum(len(drives) for other, drives in self.drives.items() if self.slept(other, rest))
                if rest["asleep_watts"] and self.slept(disk, rest):
                    found[disk] = max(rest["awake_watts"] - rest["asleep_watts"], 0.01) / asleep
        usual = fmean(found.values()) if found else 1.0
        return {disk: len(drives) * found.get(disk, usual) for disk, drives in self.drives.items()}
