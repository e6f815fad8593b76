"""What limits each conclusion, and what would lift the limit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ....module_utils._analysis.advice import options, recommendations
from ....module_utils._analysis.checks import attribution, foreign_io, sampling, unserved, verdict
from ....module_utils._analysis.statistics import allowances
from ....module_utils._model.maps import Columns
from ....module_utils._model.meter import UNKNOWN_ACCURACY
from .. import words
from ..results import Results


class Limit(NamedTuple):
    cause: str
    remedy: str


_OF_CONCLUSIONS = {
    allowances.NOISE: Limit(
        "the runs are too few, or scatter too much, to show the difference", "add repetitions, or make the runs longer"
    ),
    allowances.TWO_METERS: Limit(
        "two meters were used, and each may read high or low",
        "measure both on one meter, or state each meter's accuracy; more repetitions will not help",
    ),
    allowances.SAMPLING: Limit(
        "the meter is slow or coarse for runs of this length", "make the runs longer, or use a faster or finer meter"
    ),
    allowances.TAIL: Limit(
        "a disk went on working after its runs, outside the measured time",
        "make the runs much longer, or set the workload's `window` long enough to hold that work",
    ),
    allowances.ESTIMATE: Limit(
        "the power comes from a model that knows nothing of CPU frequency or of disks", "measure with a real meter"
    ),
    allowances.APPARENT: Limit(
        "the meter gives volts times amps, which can overstate one side's power more than the other's",
        "use a meter of true watts",
    ),
    allowances.DRIFT: Limit(
        "the two ran at different times, so the interval is widened for drift",
        "measure both in one sweep",
    ),
    allowances.STEP: Limit(
        "the runs of a cell changed level part way, so the interval holds the levels before and after that step",
        "measure each state by itself: use `steady: true`, or longer rests",
    ),
    allowances.STOPPING: Limit(
        "cells stopped once their runs agreed, which runs also do by chance", "resume with a smaller `within`"
    ),
    options.FEW_BASELINES: Limit(
        "with under three idle baselines for each setting, a difference in idle power may be chance, such as a disk "
        "that spun down, and the advice does not rely on it",
        "sweep again with at least three repetitions, which takes a baseline in each round",
    ),
    options.NO_BASELINE: Limit(
        "the faster setting idles for longer, and without idle baselines the energy of a year is unknown",
        "give the experiment an idle time",
    ),
    recommendations.SHARED: Limit(
        "the percentage is of a meter that also feeds other nodes", "give the node a meter of its own"
    ),
}
OF_RUNS = {
    "foreign load": Limit(
        "other programs used the CPU, and their power is counted", "stop other programs while measuring"
    ),
    "contact": Limit(
        "somebody was logged in, which takes power", "log out while measuring; reattaching is a login too"
    ),
    unserved.UNCHECKED: Limit(
        "nothing shows that the work reached the disk, so the figures may be those of memory",
        "use a file system on a drive in /proc/diskstats; fio runs that you import need direct=1 or end_fsync=1",
    ),
    unserved.UNFLUSHED: Limit(
        "the writes may have stayed in memory, so the disk's time and energy are missing",
        "run fio with end_fsync=1 or direct=1",
    ),
    unserved.CACHED_WRITES: Limit(
        "the disk took fewer bytes than were written", "use direct I/O, or write each block once between flushes"
    ),
    unserved.CACHED_READS: Limit(
        "the reads came from memory, which says nothing about a disk", "use direct I/O, or read each block once"
    ),
    foreign_io.FOREIGN_IO: Limit(
        "other programs used a disk", "stop other programs that use it, or wait until a scrub or backup has ended"
    ),
    attribution.OVERLAP: Limit(
        "one meter saw different work at the same time", "run them one after another, or give each its own meter"
    ),
    attribution.NOT_SETTLED: Limit("the run before was still drawing power", "make the rests longer"),
    attribution.TAIL: _OF_CONCLUSIONS[allowances.TAIL],
    sampling.METER_LAG: Limit("the meter follows changes too slowly to be corrected in full", "make the runs longer"),
    sampling.COARSE_COUNTER: Limit(
        "the energy counter ticks only a few times in a run", "make the runs longer, or log watts"
    ),
    sampling.FAULTY_CHANNEL: Limit(
        "a part of the meter's sum is stuck, zero or reversed", "check its outlets or probes"
    ),
}
# For the reasons that neither have a limit above nor say what to do in their own detail.
_FIXES = {
    "check the meter and its connection; meters.yml tries it": (
        "no samples",
        "gap",
        "counter reset",
        "counter stalled",
        "glitch",
        "frozen reading",
    ),
    "keep the clocks in step, as NTP does": ("clock step", "clock offset not measured"),
    "make the runs longer": ("uncertain timing", "not together", "stability not checked"),
    "raise `steady_after` and `steady_limit`": ("never steady", "no longer steady", "not stable"),
    "ask for a lower rate": ("load not sustained", "mix not as labelled", "rate not as labelled"),
    "check the workload's size and time": ("zero bytes", "zero operations", "no window"),
    "remove the cause and resume with -e bundle=DIR": ("failed", "timeout", "interrupted", "skipped", "member missing"),
    "cool the machine better, or use a stronger power supply": ("throttled",),
    "pin a lower frequency, or turn boost off": ("frequency did not hold",),
    "sweep again once it has ended": ("pool maintenance",),
    "give the disk as a `device`, with no cache below it": ("reads never reached the disk",),
    "use direct I/O, or read each block once": ("reads came from the client's cache",),
    "run the sweep as root": ("metadata came from the cache",),
    "use a faster link": ("link was the limit",),
    "turn the disk's spin-down off while measuring": ("disk power state",),
}


def cause(row: Columns) -> str:
    """Returns the reasons for a row's verdict. The warnings on an invalid row no longer matter."""
    return row["reasons"].partition(verdict.SEPARATOR)[0] if row["verdict"] == "invalid" else row["reasons"]


def fix(kind: str, detail: str) -> str:
    """Returns a sentence on what to do about a run's reason, unless its detail says that already."""
    remedy = OF_RUNS[kind].remedy if kind in OF_RUNS else next((r for r, kinds in _FIXES.items() if kind in kinds), "")
    return f" To avoid that, {remedy}." if remedy.partition(",")[0] not in detail else ""


def causes(names: Iterable[str]) -> str:
    """A sentence to follow a conclusion, or nothing."""
    text = "; and ".join(_OF_CONCLUSIONS[name].cause for name in names)
    return text and f" What limits this: {text}."


def of_ratio(drift_percent: float | None, names: Iterable[str]) -> str:
    """The same for a ratio, which states its allowance for drift however small that is."""
    if drift_percent is None:
        return causes(names)
    drift = f" They ran at different times, so the interval is widened for a drift of {max(drift_percent, 0.1):.1f}%."
    return drift + causes(name for name in names if name != allowances.DRIFT)


def sentences(results: Results) -> Iterator[str]:
    document = results.document
    compared = Counter(name for entry in document["comparisons"] for name in entry["limits"])
    advised = {name for entry in document["recommendations"] for name in entry["limits"]}
    warned = Counter(kind for run in results.runs for kind in set(verdict.kinds(cause(run))) if kind in OF_RUNS)
    affected: dict[Limit, list[str]] = {}
    for name, limit in _OF_CONCLUSIONS.items():
        if name in advised:
            affected.setdefault(limit, []).append("the advice")
        if compared[name]:
            affected.setdefault(limit, []).append(_part_of(compared[name], len(document["comparisons"]), "comparison"))
    for kind, count in warned.items():
        affected.setdefault(OF_RUNS[kind], []).append(_part_of(count, len(results.runs), "run"))
    for limit, what in affected.items():
        yield f"For {words.listed(what)}, {limit.cause}. To lift this limit, {limit.remedy}."


def of_meters(results: Results) -> Iterator[str]:
    """What holds for every figure from a meter."""
    for bundle in results.bundles:
        unknown = {f"the meter {m.name}" for m in bundle.meters if m.accuracy is None and m.origin == "measured"}
        if unknown:
            yield (
                f"No accuracy is stated for {words.listed(sorted(unknown))}, so watts and joules "
                f"are taken to be within {UNKNOWN_ACCURACY:.0%}. That cancels between cells under one meter. To narrow "
                "it, give the meter's accuracy from its data sheet."
            )
    lags = {cell["meter"]: cell["lag_seconds"] for cell in results.cells if abs(cell["lag_seconds"] or 0) >= 0.75}
    for name, lag in lags.items():
        when = f"{abs(lag):.1f} s {'late' if lag > 0 else 'early'}"
        yield f"The meter {name} shows each change about {when}. Its windows are moved by that time."


def _part_of(count: int, total: int, noun: str) -> str:
    return f"the {noun}" if total == 1 else f"{'all' if count == total else f'{count:,} of'} {words.count(total, noun)}"
