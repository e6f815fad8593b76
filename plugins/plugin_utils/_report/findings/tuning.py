"""The short list that a tuning ends with."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._analysis import columns
from ....module_utils._analysis.knobs import CPU
from ....module_utils._model.node import NodeFacts
from ....module_utils._model.result import Recommendation
from ....module_utils._model.tuning import Span, Worth
from .. import words
from ..results import Results

_NO_SUM = "Each change's own figures are what is lost without it, so they need not add up."


def sentences(results: Results, advice: Recommendation) -> Iterator[str]:
    for entry in results.document["tunings"]:
        if (entry["bundle"], entry["node"]) != (advice["bundle"], advice["node"]):
            continue
        place = [source["id"] for source in results.document["bundles"]].index(entry["bundle"])
        manifest, several = results.bundles[place].manifest, len(entry["changes"]) > 1
        price = results.goal(entry["bundle"]).get("price_per_kwh")
        for number, change in enumerate(entry["changes"], 1):
            where = f" on {change['disk']}" if change["disk"] else ""
            was = _cpu(manifest["nodes"][entry["node"]]) if change["key"] == CPU else change["was"]
            worth = _worth(change["worth"] if several else entry["together"], price)
            yield f"{number}. {change['key']}{where}: {change['level']} in place of {was}. {worth}"
        if several:
            yield f"All of them, against the current settings. {_worth(entry['together'], price)} {_NO_SUM}"
        lists = {
            "No measurable difference": entry["no_difference"],
            "These matter, but no other level was confirmed to be better": entry["left_as_found"],
            "Not measured, for lack of usable runs": entry["not_measured"],
        }
        yield from (f"{title}: {_knobs(names)}." for title, names in lists.items() if names)
        if description := manifest.get("experiment", {}).get("description"):
            yield description


def _cpu(node: NodeFacts) -> str:
    policies = node["cpu"]["policies"].values() if node.get("cpu") else ()
    governors = "/".join(dict.fromkeys(policy["governor"] for policy in policies if policy["governor"]))
    return f"the current setting, with {governors}" if governors else "the current setting"


def _knobs(names: list[str]) -> str:
    """As in "aspm; scheduler on hdd1, hdd2"."""
    by_key = columns.grouped((name.partition(" on ") for name in names), lambda parts: parts[0] + parts[1])
    return "; ".join(start + ", ".join(disk for *_start, disk in own) for start, own in by_key.items())


def _worth(worth: Worth | None, price: float | None) -> str:
    if not worth:
        return "Too few runs were usable to say what it is worth."
    savings = [
        (worth["watts"], "W", words.number),
        (worth["kwh_per_year"], "kWh a year", words.number),
        (worth["money_per_year"], f"a year at {words.price(price)} a kWh", words.money),
    ]
    changes = [("speed", worth["throughput_percent"]), ("latency", worth["latency_percent"])]
    saves = ", ".join(
        f"{form(s['value'])} {unit} ({form(s['low'])} to {form(s['high'])})" for s, unit, form in savings if s
    )
    costs = ", ".join(f"{name} {_percent(span)}" for name, span in changes if span)
    return " ".join(filter(None, [saves and f"Saves {saves}.", costs and f"On the worst workload: {costs}."]))


def _percent(span: Span) -> str:
    return f"{span['value']:+z.1f}% ({span['low']:+z.1f} to {span['high']:+z.1f})"
