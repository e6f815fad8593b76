"""What changed from the first bundle to a later one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Literal

from ....module_utils._analysis.knobs import CURRENT
from ....module_utils._analysis.statistics import engine
from ....module_utils._analysis.statistics.allowances import MOST_DRIFT
from ....module_utils._model.answers import Amount, Answered, Change, Gap, Side
from .. import words
from . import cost, limits, verdicts


def title(change: Change) -> str:
    before, after = change["before"], change["after"]
    return f"{_name(after, before)} against {_name(before, after)}"


def _name(side: Side, other: Side) -> str:
    details = [words.level(key, side[key]) for key in ("node", "disk") if side[key]]
    details += [words.printable(side["setting"])] * ({side["setting"], other["setting"]} != {CURRENT})
    return f"{words.level('bundle', side['bundle'])} ({', '.join(details)})"


def tiles(change: Change) -> list[tuple[str, str]]:
    found = []
    guess = "estimated, " * bool(change["basis"] and change["basis"]["origin"] == "estimated")
    for amount, unit, what, form in (
        (change["idle_watts"], " W", "on average" if change["watched"] else "idle", words.short),
        (change["kwh_per_year"], " kWh", "a year" + ", if always idle" * _only_idle(change), words.short),
        (change["money_per_year"], words.currency(change), f"a year, at {words.price(change)}", words.money),
    ):
        if amount:
            doubt = _doubt(amount, "days" if change["watched"] else "runs")
            found.append((f"{form(abs(amount['value']))}{unit} {_way(amount)}", guess + what + doubt))
    if ratio := change["efficiency"]:
        found.append((words.percent(ratio["ratio"]), f"{guess}efficiency{_doubt(ratio)}"))
    return found


def saving(change: Change) -> Iterator[str]:
    """Whether the later bundle used less in a year. Of two watches, also the real saving beside the promised one."""
    if not ((basis := change["basis"]) and (year := change["kwh_per_year"])):
        return
    promise, price = change.get("promise"), change["price_per_kwh"]
    promised = promise and promise["kwh_per_year"]
    each, unit, form = (price, words.currency(change), words.money) if price else (1, " kWh", words.short)
    real = Amount(value=-year["value"], low=year["high"] and -year["high"], high=year["low"] and -year["low"])
    if not change["watched"] and year["answer"] != engine.BETTER:
        yield f"{'No' if year['answer'] == engine.SAME else 'Not known'}: {verdicts.answer(year)}."
    elif real["low"] is None or real["high"] is None:
        yield "Too few days to tell. Take two watches of a week, so that they have like days."
    elif year["answer"] == engine.BETTER:
        scale, name = words.for_verdict(change)
        about, saves = words.about(scale * abs(real["value"]), name), real["value"] > 0
        ending = " of idling" * _only_idle(change) + ", by estimated power" * (basis["origin"] == "estimated")
        ending += cost.condition(change)
        yield f"Yes: {about} a year{ending}." if saves else f"No: it takes {about} more a year{ending}."
    elif year["answer"] != engine.SAME or (promised and promised["value"] <= real["high"]):
        yield "Too few days to tell. A saving of this size is lost in the differences between them; watch for longer."
    else:
        yield f"No: {verdicts.answer(year)}."
    if promise and promised:
        shown, seen = (words.amount(own, unit, lambda kwh: form(each * kwh)) for own in (promised, real))
        elsewhere = f" {words.where({**promise, 'apparent': False})}" * (promise["scope"] != basis["scope"])
        opening = "The saving is" if year["answer"] == engine.BETTER else "The best estimate of the saving is"
        yield f"{opening} {seen} a year. The advice promised {shown}{elsewhere}."
    elif promise:
        yield "The advice that was applied promised no yearly saving, since its goal has no `day`."


def sentences(change: Change) -> Iterator[str]:
    basis, before, after = change["basis"], change["before"], change["after"]
    if not basis:
        yield "No meters of one kind saw both, so their power cannot be compared."
        return
    if idle := change["idle_watts"]:
        opening = (
            "estimated " * (basis["origin"] == "estimated") + ("mean" if change["watched"] else "idle")
        ).capitalize()
        yield f"{opening} power {words.where(basis)} {_went(change, 'idle_watts', idle, ' W')}."
        if idle["answer"] != engine.BETTER and not change["watched"]:
            yield f"The verdict on idle power: {verdicts.answer(idle).replace('runs', 'baselines')}."
    else:
        lacking = [words.level("bundle", side["bundle"]) for side in (before, after) if side["idle_watts"] is None]
        yield f"Idle power is unknown, as there is no valid baseline in {words.listed(lacking)}."
    if year := change["kwh_per_year"]:
        days = "of such days" if change["watched"] else f"on {cost.day(change)}"
        text = f"A year {'of idling' if _only_idle(change) else days} {_went(change, 'kwh_per_year', year, ' kWh')}"
        if money := change["money_per_year"]:
            text += f", or {_interval(money, words.currency(change), words.money)} at {words.price(change)}"
        why = change["day_unknown"]
        yield f"{text}{cost.condition(change)}." + (f" The assumed day is left out, since {why}." if why else "")
    if ratio := change["efficiency"]:
        new, old = (words.level("bundle", side["bundle"]) for side in (after, before))
        text = verdicts.sentence(ratio, new, old, "mb_per_joule", basis["origin"] == "estimated", ratio["cases"] > 1)
        least, most = map(words.percent, ratio["case_ratios"])
        text += f" The {ratio['cases']} cases that both ran range from {least} to {most}." * (least != most)
        causes = [] if ratio["answer"] == engine.BETTER else ratio["limits"]
        yield f"At work: {text}{limits.of_ratio(ratio['drift_percent'], causes)}"
    elif change["idle_watts"] and not change["watched"]:
        yield limits.of_ratio(100 * MOST_DRIFT, []).strip()


def _only_idle(change: Change) -> bool:
    return not change["day"] and not change["watched"] and not change.get("times_from")


def _went(change: Change, key: Literal["idle_watts", "kwh_per_year"], amount: Gap, unit: str) -> str:
    before, after = change["before"][key], change["after"][key]
    return f"went from {words.short(before)} to {words.short(after)}{unit}: {_interval(amount, unit, words.short)}"


def _interval(amount: Amount, unit: str, form: Callable[[float], str]) -> str:
    """As in "5.0 W less (4.1 to 5.9)", or "0.3 W less (1.0 less to 0.4 more)"."""
    low, high = amount["low"], amount["high"]
    if low is None or high is None:
        ends = "no interval"
    elif low < 0 < high:
        ends = f"{form(-low)} less to {form(high)} more"
    else:
        ends = " to ".join(map(form, sorted([abs(low), abs(high)])))
    return f"{form(abs(amount['value']))}{unit} {_way(amount)} ({ends})"


def _way(amount: Amount) -> str:
    return "more" if amount["value"] > 0 else "less"


def _doubt(entry: Answered, runs: str = "runs") -> str:
    return "" if entry["answer"] == engine.BETTER else f"; {entry['answer']}".replace("runs", runs)


def differences(change: Change, most: int) -> str:
    if not change["differences"]:
        return "The bundles record no difference between the two setups."
    parts = [
        f"{entry['what']}: {entry['before'] or 'none'} -> {entry['after'] or 'none'}" for entry in change["differences"]
    ]
    more = [f"and {len(parts) - most} more"] if len(parts) > most else []
    return words.printable(f"What differs: {'; '.join(parts[:most] + more)}.")
