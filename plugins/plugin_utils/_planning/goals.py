"""A goal as users write it: in an experiment, or anew for a bundle that exists."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from ...module_utils._bundle import watched
from ...module_utils._bundle.bundle import Bundle
from ...module_utils._model import units
from ...module_utils._model.errors import JoulelabError
from ...module_utils._model.experiment import Duty, Experiment, Goal
from .. import _documents
from .._documents import Keys, UserDocument, likely
from .._paths import user_path

_HIGHEST_PRICE, _LONGEST_CURRENCY = 1e9, 16  # as in the schema
_TIMES, _SIZES = {"h": 3600, "min": 60, "s": 1}, {"TiB": 2**40, "GiB": 2**30, "MiB": 2**20, "bytes": 1}
_STORED_AS = {"max_latency": "max_latency_us"}


def of_experiment(document: UserDocument, experiment: Experiment) -> Goal:
    names = [workload.factors["workload"] for workload in experiment.workloads]
    goal = _read(document, names, experiment.levels)
    for index, duty in enumerate(goal["day"]):
        if names.count(duty["workload"]) > 1:
            document.fail(
                ["goal", "day", index],
                f"the workload '{duty['workload']}' has lists, so it is not one kind of work. Give it single values.",
            )
    if goal["day"] and not experiment.idle_s:
        document.fail(["idle"], "a duty cycle needs the idle power. Give the baseline a length.")
    return _with_watch(document, goal, [duty["workload"] for duty in goal["day"]] or names)


def _with_watch(document: UserDocument, goal: Goal, workloads: list[str]) -> Goal:
    """Makes the day that of the goal's watch, if it names one. Its time at work is shared among these workloads."""
    if "watched" not in document.data["goal"]:
        return goal
    from ...module_utils._analysis.advice import resting  # slow to import

    watch = document.convert(
        ["goal", "watched"], lambda path: Bundle.open(user_path(path)), document.data["goal"]["watched"]
    )
    nodes = watch.manifest["nodes"] if watch.manifest.get("kind") == "watch" else ()
    goal = {**goal, "watched": str(watch.path)}
    if not (seen := [found for node in nodes if (found := resting.watch_of(watch.path, node))]):
        document.fail(["goal", "watched"], f"{watch.path} holds no watch. Name a bundle that watch.yml has collected.")
    return {**goal, "day": resting.watched_day(workloads, max(seen, key=resting.busy_s))}


def require_watched(goal: Goal, nodes: Iterable[str]) -> None:
    """Refuses a watch that lacks one of these nodes."""
    for node in nodes if "watched" in goal else ():
        if not next(watched.slices(Bundle(Path(goal["watched"]), {}), node), None):
            raise JoulelabError(
                f"The watch {goal['watched']} has no record of {node}. Watch it under that name, or leave it out."
            )


def short_watches(goal: Goal, nodes: Iterable[str]) -> Iterator[str]:
    """Warns of each node that the goal's watch saw for less than a day."""
    for node in nodes if "watched" in goal else ():
        from ...module_utils._analysis.advice import resting  # slow to import

        if (watch := resting.watch_of(Path(goal["watched"]), node)) and (assumed := resting.assumed_of(watch)):
            yield f"{node}: The advice will hold only if {assumed}. Watch for a day or more first."


def restated(given: Any, bundles: list[Bundle], watch: str | None = None) -> Goal:
    """Reads the keys that replace those of the bundles' own goals. A key given as null is removed."""
    document = _document(given)
    written, schema = document.data["goal"], _documents.schema_named("experiment")
    if isinstance(written, dict):
        written = {"watched": None} | written if "day" in written else written  # a new day replaces the watch
        written = written | {"watched": watch} if watch else written
        known = schema["$defs"]["goal"]["properties"]
        document.data["goal"] = {key: item for key, item in written.items() if item is not None or key not in known}
    _documents.validate(document, {"$defs": schema["$defs"], "properties": {"goal": schema["properties"]["goal"]}})
    runs = (window for bundle in bundles for window in bundle.windows()[0] if window.type == "run")
    names = {str(window.factors["workload"]) for window in runs if "workload" in window.factors}
    goal = _read(document, sorted(names), [key for bundle in bundles for key in bundle.manifest.get("knobs") or ()])
    meters = sorted({meter.name for bundle in bundles for meter in bundle.meters})
    if goal["meter"] is not None and goal["meter"] not in meters:
        document.fail(["goal", "meter"], f"there is no meter '{goal['meter']}'. {likely(goal['meter'], meters)}")
    day = goal["day"] or [duty for bundle in bundles for duty in bundle.goal.get("day", [])]
    goal = _with_watch(document, goal, [duty["workload"] for duty in day] or sorted(names))
    require_watched(goal, (node for bundle in bundles for node in {window.node for window in bundle.windows()[0]}))
    keys = [_STORED_AS.get(name, name) for name in written] + ["day"] * ("watched" in goal)
    changed: Any = {key: goal.get(key) for key in keys}
    return changed


def priced(price_per_kwh: Any, currency: Any) -> Goal:
    """Reads the variables price_per_kwh and currency as keys of a goal. An empty one is left out."""
    goal = Goal()
    if price_per_kwh not in (None, ""):
        try:
            goal["price_per_kwh"] = float(str(price_per_kwh))
        except ValueError:
            goal["price_per_kwh"] = math.nan
        if not 0 <= goal["price_per_kwh"] <= _HIGHEST_PRICE:
            raise JoulelabError(
                f"price_per_kwh is '{price_per_kwh!s:.60}'. Give a number with a decimal point, and the currency "
                "apart, as in -e price_per_kwh=0.30 -e currency=EUR."
            )
    if currency not in (None, ""):
        if not isinstance(currency, str) or len(currency) > _LONGEST_CURRENCY:
            raise JoulelabError(f"currency is '{currency!s:.60}'. Give a short label, as in -e currency=EUR.")
        goal["currency"] = currency
    return goal


def _document(given: Any) -> UserDocument:
    """Reads a mapping, or a file that holds a goal alone or under the key `goal`."""
    if isinstance(given, dict):
        return UserDocument(Path("-e goal"), {"goal": given})
    if not isinstance(given, str) or given.lstrip().startswith("{"):
        raise JoulelabError(
            f"goal is {given!r:.60}. Name a YAML file, as in -e goal=goal.yml, or put all of it in braces, as in "
            "-e '{goal: {price_per_kwh: 0.30}}'."
        )
    document = _documents.load(user_path(given), {"type": "object"})
    return document if "goal" in document.data else _Bare(document.path, {"goal": document.data}, document.tree)


class _Bare(UserDocument):
    """A file with a goal's keys at its top."""

    def fail(self, keys: Keys, message: str) -> Any:
        super().fail(keys[1:], message)


def _read(document: UserDocument, workloads: list[str], settings: Collection[str]) -> Goal:
    written = document.data["goal"]
    goal = Goal(max_throughput_loss=None, max_latency_us=None, day=[], meter=written.get("meter"))
    for index, key in enumerate(written.get("accept_risks", [])):
        if key not in settings:
            advice = likely(key, settings)
            document.fail(["goal", "accept_risks", index], f"'{key}' is not among the settings. {advice}")
        goal.setdefault("accept_risks", []).append(key)
    if "price_per_kwh" in written:
        if math.isnan(written["price_per_kwh"]):
            document.fail(["goal", "price_per_kwh"], "give a number, like 0.30.")
        goal["price_per_kwh"] = written["price_per_kwh"]
    if "currency" in written:
        goal["currency"] = written["currency"]
    if "max_throughput_loss" in written:
        loss = written["max_throughput_loss"]
        goal["max_throughput_loss"] = document.convert(["goal", "max_throughput_loss"], units.fraction, loss)
    if "max_spin_ups" in written:
        goal["max_spin_ups"] = written["max_spin_ups"]
    if "max_latency" in written:
        latency_s = document.convert(["goal", "max_latency"], units.duration, written["max_latency"])
        goal["max_latency_us"] = latency_s * 1e6
    goal["day"] = [_duty(document, index, workloads) for index in range(len(written.get("day", [])))]
    if sum(duty.get("seconds", 0) for duty in goal["day"]) > units.DAY_S:
        document.fail(["goal", "day"], "this comes to more than 24 hours. Shorten it.")
    return goal


def _duty(document: UserDocument, index: int, workloads: list[str]) -> Duty:
    keys: Keys = ["goal", "day", index]
    duty = document.data["goal"]["day"][index]
    name = duty["workload"]
    if name not in workloads:
        document.fail(keys, f"there is no workload '{name}'. {likely(name, workloads)}")
    if ("for" in duty) == ("amount" in duty):
        document.fail(keys, "give either 'for' (a time) or 'amount' (a size).")
    found = Duty(workload=name, times=int(duty["times"])) if "times" in duty else Duty(workload=name)
    if "for" in duty:
        return {**found, "seconds": document.convert(keys, units.duration, duty["for"])}
    return {**found, "bytes": document.convert(keys, units.size, duty["amount"])}


def day_in_words(day: list[Duty]) -> str:
    """Describes a day, as in "3 h of streaming, 50 GiB of backup, and idle for the rest"."""
    parts = []
    for duty in day:
        amount = _in_units(duty["seconds"], _TIMES) if "seconds" in duty else _in_units(duty["bytes"], _SIZES)
        sittings = f" in {units.count(duty['times'], 'sitting')}" if "times" in duty else ""
        parts.append(f"{amount} of {duty['workload']}{sittings}")
    return ", ".join([*parts, "and idle for the rest"]) if parts else "idle all day"


def limits_in_words(goal: Goal) -> list[str]:
    loss, latency_us = goal.get("max_throughput_loss"), goal.get("max_latency_us")
    limits = [] if loss is None else [f"at most {100 * loss:g}% less throughput than now"]
    return limits + ([] if latency_us is None else [f"a latency of at most {latency_us / 1000:g} ms"])


def _in_units(amount: float, scales: dict[str, int]) -> str:
    unit = next((unit for unit, scale in scales.items() if amount >= scale), list(scales)[-1])
    return f"{amount / scales[unit]:.4g} {unit}"
