"""Each factor's one effect, in words."""

from __future__ import annotations

from ....module_utils._analysis import metrics
from ....module_utils._analysis.statistics import inference
from ....module_utils._analysis.statistics.pooling import is_clear
from ....module_utils._model.answers import Factored, Overall
from .. import words
from ..results import Results, View
from . import limits
from .effects import NOUNS

_MOST_EXCEPTIONS, _MOST_LEVELS = 2, 3
_WORTH_SAYING = 0.01


def of_view(results: Results, view: View) -> list[Overall]:
    """Under estimated power, the effect of a setting is that on throughput."""
    numbers = {cell["cell"] for cell in view.cells}
    return [effect for effect in results.document["overall"] if effect["example"][0] in numbers]


def line(results: Results, effect: Overall, brief: bool = False) -> tuple[str, str]:
    """The factor, and what it does."""
    within = [words.level("bundle", effect["bundle"])] * bool(effect["bundle"] and len(results.bundles) > 1)
    within += [words.label(effect["only"], effect["only"])] * bool(effect["only"])
    name = words.factor(effect["factor"]) + (f" (in {', '.join(within)})" if within else "")
    text = _claim(results, effect, brief) + _exceptions(effect)
    if not brief:
        text += _other_levels(effect) + ("" if is_clear(effect) else limits.causes(effect["limits"]))
    return name, text


def _level(effect: Overall, level: object) -> str:
    return words.label({effect["factor"]: level}, [effect["factor"]])


def _claim(results: Results, effect: Overall, brief: bool) -> str:
    cells, single = [results.cell(number) for number in effect["example"]], effect["cases"] == 1
    best, worst = (
        _level(effect, effect[end])
        + (f" ({words.count(round(cell['extents']), 'extent')})" if single and cell["extents"] else "")
        for end, cell in zip(("best", "worst"), cells, strict=True)
    )
    guess = effect["origin"] == "estimated" and effect["metric"] not in metrics.UNMETERED
    noun = "estimated " * guess + NOUNS[effect["metric"]]
    claim = f"{best} has {words.short(effect['ratio'])} times the {noun} of {worst}"
    if effect["outcome"] == inference.TOO_FEW:
        return f"{claim}, from too few runs to tell them apart."
    span = words.span(effect["low"], effect["high"], words.short)
    if effect["ratio_with_tail"]:
        claim += f" during the runs, and {words.short(effect['ratio_with_tail'])} times with the energy used after them"
        return f"{claim} ({span}){'' if is_clear(effect) else ', so it is not shown to be better'}."
    if not is_clear(effect):
        spread = "" if single else f" It leads in {_cases(effect, brief=False)}."
        return f"no measurable difference{' overall' * (not single)}: {claim} ({span}).{spread}"
    sides = [
        f"{words.change(ratio['ratio'])} {NOUNS[name]}"
        for name, ratio in effect["metrics"].items()
        if is_clear(ratio) and abs(ratio["ratio"] - 1) > _WORTH_SAYING
    ]
    latencies = [cell["latency_mean_us"] for cell in cells]
    if single and effect["factor"] in results.settings and all(latencies):
        sides.append(f"a mean latency of {' against '.join(words.number(us / 1000) for us in latencies)} ms")
    text = f"{claim} ({span})" + (f", with {words.listed(sides)}" if sides and not brief else "")
    return f"{text}." if single else f"{text}. It leads in {_cases(effect, brief)}."


def _cases(effect: Overall, brief: bool) -> str:
    count = "both" if effect["ahead"] == effect["cases"] == 2 else words.part_of(effect["ahead"], effect["cases"])
    ends = "" if brief else f" ({' to '.join(map(words.short, effect['case_ratios']))} times)"
    return f"{count} cases{ends}"


def _exceptions(effect: Overall) -> str:
    parts = [
        f"{words.label({entry['factor']: entry['level']}, [entry['factor']])}: {_times(entry)}"
        for entry in effect["exceptions"][:_MOST_EXCEPTIONS]
    ]
    more = len(effect["exceptions"]) - len(parts)
    opening = "It is far smaller or reversed for" if is_clear(effect) else "It does matter for"
    return f" {opening} {'; '.join(parts)}{f'; and {more} more' * bool(more)}." if parts else ""


def _other_levels(effect: Overall) -> str:
    others = [entry for entry in effect["levels"] if entry["level"] != effect["worst"] and is_clear(effect)]
    leads = [f"{_level(effect, entry['level'])} {_times(entry)}" for entry in others if is_clear(entry)]
    ties = [_level(effect, entry["level"]) for entry in others if not is_clear(entry)]
    text = f" Against {words.listed(leads, _MOST_LEVELS)}." if leads else ""
    return text + (f" The runs cannot tell it from {words.listed(ties, _MOST_LEVELS + 1)}." if ties else "")


def _times(ratio: Factored) -> str:
    span = words.span(ratio["low"], ratio["high"], words.short, "no interval")
    return f"{words.short(ratio['ratio'])} times ({span})"
