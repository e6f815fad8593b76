"""The changes that a tuning ends with, and why it leaves the other knobs as they are."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._analysis import columns
from ....module_utils._analysis.advice.spindown import RATED_SPIN_UPS
from ....module_utils._analysis.knobs import CPU
from ....module_utils._model.experiment import Goal
from ....module_utils._model.tuning import Sleeping, Span, Tuned, Worth
from .. import words
from ..results import Results
from . import terms

_MOST_WAKERS = 5
_NO_SUM = "Do not add these savings up, as the changes affect each other. Each is what you lose if you skip that one."


def sentences(results: Results, entry: Tuned) -> Iterator[str]:
    manifest, several, goal = results.bundles[0].manifest, len(entry["changes"]) > 1, results.goal(entry["bundle"])
    for number, change in enumerate(entry["changes"], 1):
        where = f" on {words.listed([change['disk'], *change['alike']])}" if change["disk"] else ""
        governors = "/".join(terms.governors(manifest, entry["node"])) or "the current setting"
        was = governors if change["key"] == CPU else change["was"]
        worth = _worth(change["worth"] if several else entry["together"], goal)
        yield f"{number}. {change['key']}{where}: {change['level']} in place of {was}. {worth}{_sleep(change['sleep'])}"
    if several:
        awake = " and the drives spinning" * any(change["sleep"] for change in entry["changes"])
        yield f"{_NO_SUM} {_speed(entry['together'], f'With all of them{awake}, on the worst workload')}".rstrip()
    for waker in entry["wakers"][:_MOST_WAKERS]:
        if hours := round(waker["hours_a_day"], 1):
            gain = (
                f"would let {words.listed(waker['disks'])} sleep {hours} h a day longer, with the best spin-down time"
            )
            yield f"Stopping {waker['name']} {gain}. That saves a further {_savings(waker['worth'], goal)}."
        else:
            yield f"Stopping only {waker['name']} would save nothing on {words.listed(waker['disks'])}."
    for error, levels in columns.grouped(entry["ended"], entry["ended"].get).items():
        yield f"Ended at once and not advised, since {error}: {_knobs(levels)}."
    titles = {
        "no_difference": "Left alone, as every value takes about the same energy",
        "left_as_found": "No other level was confirmed to be better",
        "not_measured": "Not measured",
    }
    for key, title in titles.items():
        for why, names in columns.grouped(entry[key], entry["reasons"].get).items():
            yield f"{title}: {_knobs(names)}{f', since {why}' if why else ''}."
    if description := manifest.get("experiment", {}).get("description"):
        yield description


def _knobs(names: list[str]) -> str:
    """As in "aspm; scheduler on hdd1, hdd2"."""
    by_key = columns.grouped((name.partition(" on ") for name in names), lambda parts: parts[0] + parts[1])
    return "; ".join(start + ", ".join(disk for *_start, disk in own) for start, own in by_key.items())


def _sleep(sleep: Sleeping | None) -> str:
    if not sleep:
        return ""
    text = ""
    if years := sleep["rated_years"]:
        hours, spin_ups = words.short(sleep["hours_a_day"]), round(sleep["spin_ups_a_day"], 1)
        text = f" The drives then sleep for {hours} hours and spin up {spin_ups:g} times a day"
        text += f", if {sleep['condition']}." if sleep["condition"] else " on days like those that were watched."
        text += f" A usual rating of {RATED_SPIN_UPS:,} spin-ups lasts {years:.0f} years at that rate."
        text += f" The first request after each sleep waits about {sleep['wait_s']:.0f} s." if sleep["wait_s"] else ""
    if seconds := sleep["learned_in_s"]:
        text += " Drives do not report their spin-down time. The current setting was found by leaving them unused "
        text += f"for {words.duration(seconds)}, to see if and when they stop."
    return text


def _savings(worth: Worth, goal: Goal) -> str:
    savings = [
        (worth["watts"], " W", words.short),
        (worth["kwh_per_year"], " kWh a year", words.short),
        (worth["money_per_year"], f"{words.currency(goal)} a year", words.money),
    ]
    return ", ".join(words.amount(span, unit, form) for span, unit, form in savings if span)


def _worth(worth: Worth | None, goal: Goal) -> str:
    if not worth:
        return "Its own saving is not known, as it was measured only together with the others."
    saves = _savings(worth, goal)
    return " ".join(filter(None, [saves and f"Saves {saves}.", _speed(worth, "On the worst workload")]))


def _speed(worth: Worth | None, opening: str) -> str:
    changes = [("speed", worth["throughput_percent"]), ("latency", worth["latency_percent"])] if worth else []
    costs = " and ".join(f"{name} {_change(span)}" for name, span in changes if span)
    return costs and f"{opening}, {costs}."


def _change(span: Span) -> str:
    if not round(span["low"], 1) and not round(span["high"], 1):
        return "does not change"
    verb = "shows no clear change" if span["low"] < 0 < span["high"] else f"changes by {span['value']:+z.1f}%"
    return f"{verb} ({span['low']:+z.1f}% to {span['high']:+z.1f}%)"
