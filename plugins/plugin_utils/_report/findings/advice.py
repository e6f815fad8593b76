"""The answer to an experiment's goal."""

from __future__ import annotations

from ....module_utils._analysis.columns import Row
from .. import words
from ..results import Results

_MOST = 8
_HEADLINES = {
    "keep": "keep the current CPU setting",
    "no measurable difference": "no measurable difference, so keep the current CPU setting",
}


def sentences(results: Results) -> list[str]:
    entries = results.document["recommendations"]
    rest = [f"The advice for {len(entries) - _MOST} more nodes is in summary.json."] if len(entries) > _MOST else []
    return [_sentence(entry) for entry in entries[:_MOST]] + rest


def _sentence(entry: Row) -> str:
    note = " This rests on estimated power." if entry["origin"] == "estimated" else ""
    if entry["outcome"] != "change":
        return f"{entry['node']}: {_HEADLINES.get(entry['outcome'], entry['outcome'])}. {entry['reason']}{note}"
    sign, verb = (1, "saves") if entry["saving_percent"] >= 0 else (-1, "costs a further")
    percent, kwh = (
        f"{words.number(sign * entry[name])}{unit} "
        f"({words.span(*sorted((sign * entry[name + '_low'], sign * entry[name + '_high'])))})"
        for name, unit in (("saving_percent", "%"), ("saving_kwh_per_year", " kWh a year"))
    )
    year = "on the stated day" if entry["basis"] == "day" else "if this work runs without pause"
    whose = "" if entry["system"] == entry["node"] else f" of {entry['system']} together"
    return (
        f"{entry['node']}: change the CPU setting to {entry['cpu']}. It {verb} {words.estimated(entry)}{percent} "
        f"of the {entry['scope']} energy{whose}, or {kwh} {year}. {entry['reason']}{note}"
    )
