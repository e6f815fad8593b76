"""The answer to an experiment's goal."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ....module_utils._analysis.statistics.allowances import NOISE
from ....module_utils._model.experiment import Goal
from ....module_utils._model.result import Recommendation
from .. import words
from ..results import Results
from . import limits, tuning, verdicts

_MOST = 8
_HEADLINES = {
    "keep": "keep the current {what}",
    "no measurable difference": "{answer}, so keep the current {what}",
}


def sentences(results: Results) -> Iterator[str]:
    entries = results.document["recommendations"]
    tunings = {tuned["node"]: tuned for tuned in results.document["tunings"] if len(results.bundles) == 1}
    only_cpu = set(results.settings) <= {"cpu"}
    for entry in entries[:_MOST]:
        tuned, place = tunings.get(entry["node"]), results.place(entry)
        causes = entry["limits"] if entry["within_percent"] is None else [n for n in entry["limits"] if n != NOISE]
        why = entry["reason"] + (
            limits.causes(causes) or " This rests on estimated power." * (entry["origin"] == "estimated")
        )
        if entry["outcome"] == "change":
            how = f"change {'the CPU setting ' * only_cpu}to {entry['label']}"
            if tuned and tuned["changes"]:
                how = f"make the {words.count(len(tuned['changes']), 'change')} below"
            verdict, figures = _saving(entry, results.goal(entry["bundle"]))
            yield from (f"{place}: {how}, to {verdict}.", figures, why)
        else:
            headline = _HEADLINES.get(entry["outcome"], entry["outcome"])
            what = "CPU setting" if only_cpu else "settings"
            yield f"{place}: {headline.format(answer=verdicts.answer(entry), what=what)}. {why}"
        yield from tuning.sentences(results, tuned) if tuned else ()
    if len(entries) > _MOST:
        yield f"The advice for {len(entries) - _MOST} more nodes is in summary.json."


def _saving(entry: Recommendation, goal: Goal) -> tuple[str, str]:
    """Returns what the change is for, in a few words, and then its figures."""
    estimated, percent, kwh = entry["origin"] == "estimated", entry["saving_percent"], entry["saving_kwh_per_year"]
    whose = "" if entry["system"] == entry["node"] else f" of {entry['system']} together"
    energy = f"of the {entry['scope']} energy{whose}" + " for the same work" * (entry["basis"] == "work")
    share = _amount(percent, entry["saving_percent_low"], entry["saving_percent_high"], "%", estimated)
    size, rounded, text = percent or 0, f"% {energy}", f"It {share} {energy}."
    if kwh is not None:
        ends, price = (entry["saving_kwh_per_year_low"], entry["saving_kwh_per_year_high"]), goal.get("price_per_kwh")
        year = _amount(kwh, *ends, " kWh a year", estimated)
        if price and None not in ends:
            unit = f"{words.currency(goal)} a year"
            value, low, high = (price * (figure or 0) for figure in (kwh, *ends))
            year += f", and at {words.price(goal)} it {_amount(value, low, high, unit, estimated, words.money)}"
        if entry["basis"] == "day":
            each, unit = words.for_verdict(goal)
            size, rounded, text = each * kwh, f"{unit} a year", f"It {year}. {text.replace('It saves', 'That is', 1)}"
        else:
            text += f" If the slower of the two settings is never idle, it {year}."
    return f"save {words.about(size, rounded)}" if size > 0 else "keep within the goal's bounds", text


def _amount(
    saving: float | None,
    low: float | None,
    high: float | None,
    unit: str,
    estimated: bool,
    form: Callable[[float], str] = words.short,
) -> str:
    sign, verb = (1, "saves") if (saving or 0) >= 0 else (-1, "costs a further")
    value, *ends = (sign * (figure or 0) for figure in (saving, low, high))
    return f"{verb} {'an estimated ' * estimated}{form(value)}{unit} ({' to '.join(map(form, sorted(ends)))})"
