"""Which settings matter, by how much, and where they do not."""

from __future__ import annotations

import math

from ....module_utils._analysis import columns
from ....module_utils._analysis.statistics import inference
from ....module_utils._analysis.statistics.effects import IDLE
from ....module_utils._analysis.statistics.pooling import is_clear
from ....module_utils._model.maps import Columns
from ....module_utils._model.result import Departure, Effect
from .. import words
from ..results import Results

TITLE = "Which settings matter"
NOUNS = {
    "mb_per_joule": "efficiency",
    "operations_per_joule": "efficiency",
    "mb_per_s": "throughput",
    "operations_per_s": "throughput",
    "joules": "energy",
    "watts": "power",
    IDLE: "idle power",
    "latency_p99_us": "p99 latency",
    "latency_mean_us": "mean latency",
}
_MOST_EXCEPTIONS = 3


def shown(results: Results) -> dict[str, list[Effect]]:
    """By heading, each node's and disk's under its best meter. The CPU alone has an overall effect on the work."""
    seen: list[Columns] = [*(cell for view in results.views for cell in view.cells), *results.document["costs"]]
    meters: dict[tuple[object, ...], str | None] = {}
    for row in seen:
        for disk in (row["disk"], None):
            meters.setdefault((row["bundle"], row["node"], disk), row["meter"])
    effects = [
        effect
        for effect in results.document["effects"]
        if effect["metric"] == IDLE or set(results.settings) - {"cpu"}
        for place in [(effect["bundle"], effect["node"])]
        if meters.get((*place, effect["disk"]), meters.get((*place, None))) == effect["meter"]
    ]
    names = ["node", "disk", *["bundle"] * (len(results.bundles) > 1)]
    found = {}
    for group in sorted(columns.by(effects, names), key=lambda group: words.label(group[0], names)):
        place = group[0]["bundle"], group[0]["node"], group[0]["meter"]
        cell = next(cell for cell in seen if (cell["bundle"], cell["node"], cell["meter"]) == place)
        found[f"{words.label(group[0], names)}. {words.basis(cell)}"] = sorted(group, key=lambda e: not is_clear(e))
    return found


def sentences(effects: list[Effect], brief: bool = False) -> list[tuple[str, str]]:
    """Each setting, with what it does. Those that do nothing to idle power share one line."""
    found = [
        (words.factor(effect["setting"]), _sentence(effect, brief))
        for effect in effects
        if effect["metric"] != IDLE or is_clear(effect) or effect["exceptions"]
    ]
    idle = [e for e in effects if e["metric"] == IDLE and not is_clear(e) and not e["exceptions"]]
    if idle:
        parts = words.listed(f"{words.factor(effect['setting'])} ({words.percent_span(effect)})" for effect in idle)
        found.append(("Idle power", f"no measurable effect of {parts}."))
    return found


def _sentence(effect: Effect, brief: bool) -> str:
    best, worst = (words.level(effect["setting"], effect[end]) for end in ("best", "worst"))
    noun = NOUNS[effect["metric"]]
    if effect["outcome"] == inference.TOO_FEW:
        return f"too few runs to tell. {best} had {words.change(effect['ratio'])} {noun} than {worst}."
    if not is_clear(effect):
        text = f"no measurable effect on {noun}{' overall' * bool(effect['exceptions'])}. "
        text += f"{best} against {worst}: {words.percent_with_span(effect)}."
        return text + _exceptions(effect, "It does matter for")
    text = f"{best} against {worst} changes {noun} by {words.percent_with_span(effect)}"
    if brief:
        return f"{text}." + _exceptions(effect, "This does not hold for")
    sides = [f"{NOUNS[name]} {words.percent(r['ratio'])}" for name, r in effect["metrics"].items() if is_clear(r)]
    text += f", with {words.listed(sides)}." if sides else "."
    others = [entry for entry in effect["levels"] if entry["level"] != effect["worst"]]
    leads = [
        f"{words.level(effect['setting'], e['level'])} {words.percent_with_span(e)}" for e in others if is_clear(e)
    ]
    text += f" Against {words.listed(leads, 4)}." if leads else ""
    if ties := [words.level(effect["setting"], entry["level"]) for entry in others if not is_clear(entry)]:
        text += f" The runs cannot tell {best} from {words.listed(ties, 4)}."
    return text + (_exceptions(effect, "This does not hold for") or _unevenness(effect))


def _unevenness(effect: Effect) -> str:
    """Some case had under half of the effect, though the runs cannot say which factor decides that."""
    if min(math.log(ratio) / math.log(effect["ratio"]) for ratio in effect["case_ratios"]) >= 0.5:
        return ""
    return f" Single cases ranged from {' to '.join(map(words.percent, effect['case_ratios']))}."


def _exceptions(effect: Effect, opening: str) -> str:
    def described(entry: Departure) -> str:
        return f"{words.label({entry['factor']: entry['level']}, [entry['factor']])}: {words.percent_with_span(entry)}"

    parts = [described(entry) for entry in effect["exceptions"][:_MOST_EXCEPTIONS]]
    more = len(effect["exceptions"]) - len(parts)
    parts += [f"{more} more in summary.json"] if more else []
    return f" {opening} {'; '.join(parts)}." if parts else ""
