"""What a machine draws at rest, and what it costs in a year."""

from __future__ import annotations

from ....module_utils._analysis import columns
from ....module_utils._analysis.knobs import CURRENT
from ....module_utils._model.answers import Cost, Resting
from ....module_utils._model.units import show_duration
from .. import words
from ..results import Results

_SPELLED_OUT = 3


def leading(results: Results) -> list[Cost]:
    """Each machine as it was found, or else under every setting."""
    places = columns.by(results.document["costs"], ["bundle", "node", "disk"])
    return [cost for own in places for cost in [c for c in own if c["setting"] == CURRENT] or own]


def tiles(results: Results) -> list[tuple[str, str]]:
    """For a single machine: each figure, and what it is."""
    if len(costs := leading(results)) != 1:
        return []
    (cost,) = costs
    guess = "estimated, " * (cost["origin"] == "estimated")
    found = [
        (f"{words.short(cost['idle_watts']['value'])} W", f"{guess}idle, {words.where(cost)}"),
        (f"{words.short(cost['kwh_per_year']['value'])} kWh", f"{guess}a year{_assumed(cost)}"),
    ]
    if money := cost["money_per_year"]:
        found.append((words.money(money["value"]) + words.currency(cost), f"{guess}a year, at {words.price(cost)}"))
    return found + [(_idle_percent(cost), "of that is idle power")] * bool(cost["day"])


def _assumed(cost: Cost) -> str:
    parts = ["always idle" * (not cost["day"] and not cost.get("times_from")), cost.get("condition")]
    parts.append("the disks seldom wake" if cost["day"] and cost.get("awake_watts") and not cost["times_from"] else "")
    return f", if {' and '.join(filter(None, parts))}" * any(parts)


def sentences(results: Results) -> list[str]:
    costs = leading(results)
    if len(costs) <= _SPELLED_OUT:
        return [_sentence(results, cost) for cost in costs]
    return [_range(results, own) for own in columns.by(costs, ["scope", "origin", "apparent"])]


def _subject(results: Results, cost: Cost) -> str:
    text = results.place(cost) + (f" with {words.level('disk', cost['disk'])}" if cost["disk"] else "")
    text += "" if cost["setting"] == CURRENT else f" under {words.printable(cost['setting'])}"
    return text + (f", with {words.level('node', cost['shared_with'])} on the same meter," * bool(cost["shared_with"]))


def _sentence(results: Results, cost: Cost) -> str:
    idle, where = words.estimated(cost) + words.amount(cost["idle_watts"], " W"), words.where(cost)
    text = f"{_subject(results, cost)} idles at {idle} {where}"
    if awake := cost.get("awake_watts"):
        text += f" once its disks sleep, which is after {show_duration(cost['timer_s'] or 0)}, "
        text += f"and at {words.short(awake['value'])} W before"
    elif cost["disk_power"]:
        text += f", with {words.disk_power(cost['disk_power'])}"
    always = not cost["day"] and not cost.get("times_from")
    text += ". If it always idles, that is " if always else f". On {day(cost)} that comes to "
    text += words.amount(cost["kwh_per_year"], " kWh a year")
    if money := cost["money_per_year"]:
        text += f", or {words.amount(money, words.currency(cost), words.money)} at {words.price(cost)}"
    text += condition(cost).replace(", if", ", and if" if always else ", if") + "."
    if cost["day"]:
        text += f" Idle power is {words.short(cost['idle_kwh_per_year'])} kWh of it ({_idle_percent(cost)})."
    if awake and cost["times_from"]:
        hours, spin_ups = cost["asleep_hours_a_day"], cost["spin_ups_a_day"]
        text += f" The disks sleep for {hours:.1f} hours and spin up {spin_ups:.0f} times a day."
    elif awake:
        text += " The year supposes the fewest wake-ups. The top of its interval is for disks that never sleep."
        text += " To narrow it, give a recording with -e watched, or give each item of the goal's day its times."
    return text + (f" The assumed day is left out, since {cost['day_unknown']}." if cost["day_unknown"] else "")


def day(cost: Resting) -> str:
    return "the watched days" if cost.get("times_from") == "watch" else "the assumed day"


def condition(*years: Resting) -> str:
    """Returns the end of a sentence that quotes these years."""
    assumed = dict.fromkeys(part for year in years for part in (year.get("condition") or "").split(" and ") if part)
    opening = ", if " if all(year.get("condition") for year in years) else ", for some only if "
    return opening + " and ".join(assumed) if assumed else ""


def _range(results: Results, costs: list[Cost]) -> str:
    if len(costs) == 1:
        return _sentence(results, costs[0])
    ordered = sorted(costs, key=lambda cost: cost["idle_watts"]["value"])
    ends = [
        f"{words.estimated(cost)}{words.short(cost['idle_watts']['value'])} W ({_subject(results, cost).rstrip(',')})"
        for cost in (ordered[0], ordered[-1])
    ]
    kwh = sorted(cost["kwh_per_year"]["value"] for cost in costs)
    days = sum(bool(cost["day"]) for cost in costs)
    day = (
        "on the assumed day" if days == len(costs) else "on the assumed day where it is known" if days else "of idling"
    )
    text = f"Idle power {words.where(costs[0])} ranges from {' to '.join(ends)}. "
    text += f"A year {day} takes {words.short(kwh[0])} to {words.short(kwh[-1])} kWh"
    money = sorted(amount["value"] for cost in costs if (amount := cost["money_per_year"]))
    text += f", and costs {words.extremes(money, words.money)}{words.currency(costs[0])}" if money else ""
    return f"{text}{condition(*costs)}."


def _idle_percent(cost: Cost) -> str:
    percent = cost["idle_percent"]
    return "over 99.9%" if percent > 99.9 else f"{percent:.{1 if percent > 99 else 0}f}%"
