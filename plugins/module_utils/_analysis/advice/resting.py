"""The time that a day leaves a machine in each resting state, and the mean power that this comes to."""

from __future__ import annotations

import math
from pathlib import Path
from statistics import fmean
from typing import Callable, Iterable, NamedTuple, Sequence, cast

from ..._bundle.bundle import Bundle
from ..._model.experiment import Duty
from ..._model.node import DiskFacts, drive_name
from ..._model.rest import States
from ..._model.result import Rest
from ..._model.units import DAY_S, show_duration
from ..energy.observation import Observation
from ..libraries import np
from ..statistics import rows
from ..watch import records, sleep, spans
from ..watch.records import Drive, Node, Who
from ..watch.sleep import Sleep

_WORK_PER_S = 2  # reads and writes. Fewer, as from a poller, keep a drive awake and are no work
Use = Callable[[float], Sleep]  # for a spin-down time in seconds, how the drives would sleep


class RestingDay(NamedTuple):
    watts: float  # the mean over the time at rest
    sleep: Sleep


def row(observation: Observation, bundle: str, block: str | None) -> Rest:
    """Returns the row of a long rest, or of the quiet time after a run."""
    planned = observation.window.type == "rest"
    found = {**rows.of_baseline(observation, bundle, block), **(observation.states or {}), "planned": planned}
    return cast(Rest, found if planned else {**found, "verdict": "valid", "reasons": "", "rounding_watts": None})


def in_sittings(day: Sequence[Duty], rest_s: float, at_random: bool = False) -> Use:
    """Returns the use of a day whose sittings are evenly spread, or else come at random. With no `times`, one each."""
    count = sum(duty.get("times", 1) for duty in day)

    def under(timer_s: float) -> Sleep:
        share = timer_s * count / max(rest_s, 1.0)  # of a mean gap
        asleep, woken = (math.exp(-share),) * 2 if at_random else (max(1 - share, 0.0), share < 1)
        return Sleep(asleep * rest_s / 3600, count * woken)

    return under


def watch_of(path: Path, node: str) -> Node | None:
    """Returns what the watch at this path recorded of the node."""
    return records.read(Bundle(path, {}), node)


def assumed_of(watch: Node) -> str | None:
    """Returns what a year has to assume if the watch saw less than a day."""
    seconds = spans.seconds(watch.recorded)
    return f"the whole day is like the {show_duration(seconds)} that were watched" if seconds < 0.95 * DAY_S else None


def measured_drives(watch: Node, drives: Sequence[DiskFacts]) -> list[Drive]:
    """Returns the watch's hard disks that are among these, which a long rest wakes. If none is known, all count."""
    spinning = [drive for drive in watch.drives if drive.facts["rotational"]]
    serials, names = (
        {drive.get("serial") for drive in drives} - {None},
        {drive_name(d) for d in drives if d.get("kernel_name")},
    )
    own = [d for d in spinning if (d.facts["serial"] in serials if serials else d.facts["name"] in names)]
    return own or spinning or watch.drives


def as_watched(watch: Node, measured: Sequence[DiskFacts] = (), without: Who | None = None) -> Use:
    """Returns the mean use of its `measured_drives`, or what that would be without one waker."""
    uses = []
    for drive in measured_drives(watch, measured):
        left = [own for who, own in drive.wakers.items() if who != without] if without else [drive.busy]
        uses.append((np.concatenate([drive.busy[:0], *left]), drive.recorded))

    def under(timer_s: float) -> Sleep:
        return Sleep(*map(fmean, zip(*(sleep.under(busy, recorded, timer_s) for busy, recorded in uses))))

    return under


def busy_s(watch: Node, least_per_s: float = 0.0) -> float:
    """Returns the seconds a day in which some drive had at least so many reads and writes a second."""
    used = (row for drive in watch.drives for row in drive.activity)
    busy = [row[:2] for row in used if row[4] >= least_per_s * (row[1] - row[0])]
    return spans.seconds(spans.merged(busy)) * DAY_S / spans.seconds(watch.recorded)


def watched_day(workloads: Iterable[str], watch: Node) -> list[Duty]:
    """Shares the watch's time at work equally among these workloads."""
    names = dict.fromkeys(workloads)
    return [Duty(workload=name, seconds=busy_s(watch, _WORK_PER_S) / len(names)) for name in names]


def day(rest: States, use: Use, timer_s: float | None, rest_s: float) -> RestingDay:
    """Sums up the states. `rest_s` is the day's time without work, and a timer of None is drives that never sleep."""
    settling_s = min(rest["settling_s"], math.inf if timer_s is None else timer_s)
    joules = rest["settling_joules"] / (rest["settling_s"] or 1) * max(rest_s - use(settling_s).hours_a_day * 3600, 0.0)
    slept = Sleep(0.0, 0.0)
    if timer_s is not None and rest["asleep_watts"] is not None:
        slept = use(timer_s)
        joules -= (rest["awake_watts"] - rest["asleep_watts"]) * slept.hours_a_day * 3600
        joules += (rest["waking_joules"] or 0.0) * slept.spin_ups_a_day
    return RestingDay(rest["awake_watts"] + joules / max(rest_s, 1.0), slept)
