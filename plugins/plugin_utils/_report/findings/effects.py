"""What each factor does, by how much, and where it does not."""

from __future__ import annotations

from ....module_utils._analysis import columns, metrics
from ....module_utils._analysis.knobs import CURRENT
from ....module_utils._analysis.statistics import engine
from ....module_utils._analysis.statistics.allowances import DRIFT, STEP
from ....module_utils._analysis.statistics.effects import IDLE
from ....module_utils._analysis.statistics.ratios import is_clear
from ....module_utils._model.answers import Effect, Overall
from ....module_utils._model.maps import Columns
from .. import words
from ..results import Results, View
from . import limits, terms, verdicts
from .verdicts import NOUNS

TITLE = "Which settings matter"
_MOST_EXCEPTIONS, _MOST_LEVELS = 3, 4
_WORTH_SAYING = 0.01


def shown(results: Results) -> dict[str, list[Effect]]:
    """By heading, each node's and disk's under its best meter. The CPU alone has an overall effect on the work."""
    seen: list[Columns] = [*(cell for view in results.views for cell in view.cells), *results.document["costs"]]
    meters: dict[tuple[object, ...], str | None] = {}
    for row in seen:
        for disk in (row["disk"], None):
            meters.setdefault((row["bundle"], row["node"], disk), row["meter"])
    unslept = {(entry["bundle"], entry["node"], "spindown") for entry in results.document["unslept"]}
    effects = [
        effect
        for effect in results.document["effects"]
        if effect["metric"] == IDLE or set(results.settings) - {"cpu"}
        for place in [(effect["bundle"], effect["node"])]
        if is_clear(effect) or (*place, effect["setting"]) not in unslept  # a caveat says why it showed nothing
        if meters.get((*place, effect["disk"]), meters.get((*place, None))) == effect["meter"]
    ]
    names = ["node", "disk", *["bundle"] * (len(results.bundles) > 1)]
    found = {}
    for group in sorted(columns.by(effects, names), key=lambda group: words.label(group[0], names)):
        place = group[0]["bundle"], group[0]["node"], group[0]["meter"]
        cell = next(cell for cell in seen if (cell["bundle"], cell["node"], cell["meter"]) == place)
        found[f"{words.label(group[0], names)}. {words.basis(cell)}"] = group
    return found


def of_view(results: Results, view: View) -> list[Overall]:
    """Under estimated power, the effect of a setting is that on throughput."""
    numbers = {cell["cell"] for cell in view.cells}
    return [effect for effect in results.document["overall"] if effect["example"][0] in numbers]


def line(results: Results, effect: Overall, brief: bool = False) -> tuple[str, str]:
    """The factor, and what it does."""
    within = [words.level("bundle", effect["bundle"])] * bool(effect["bundle"] and len(results.bundles) > 1)
    within += [words.label(effect["only"], effect["only"])] * bool(effect["only"])
    name = words.factor(effect["factor"]) + (f" (in {', '.join(within)})" if within and "setting" not in effect else "")
    name += ", at idle" * (effect["metric"] == IDLE)
    if not is_clear(effect) and (governor := _twin(results, effect, effect["worst"])):
        return name, f"{governor} is already the current setting, so it is not compared with itself."
    text = _claim(results, effect, brief) + _cases(effect, brief) + _exceptions(effect)
    text += _others(results, effect) * (not brief)
    drift = None if brief and DRIFT not in effect["limits"] else effect["drift_percent"]
    explain = effect["answer"] == engine.NOT_MEASURED or not (brief or is_clear(effect))
    said = [limit for limit in effect["limits"] if limit == STEP or explain]
    return name, text + limits.of_ratio(drift, said)


def _twin(results: Results, effect: Overall, level: object) -> str:
    """Returns the governor if this level and the best are "current" and the governor that every node had."""
    manifests = [bundle.manifest for bundle in results.bundles]
    found = {"/".join(terms.governors(each, node)) for each in manifests for node in each.get("nodes") or ()}
    return found.pop() if len(found) == 1 and {effect["best"], level} == {CURRENT, *found} else ""


def _level(effect: Overall, level: object) -> str:
    return words.levels({effect["factor"]: level}, [effect["factor"]])


def _claim(results: Results, effect: Overall, brief: bool) -> str:
    cells = [results.cell(number) for number in effect["example"] if effect["cases"] == 1]
    names = [_level(effect, effect[end]) for end in ("best", "worst")]
    for place, cell in enumerate(cells):
        names[place] += f" ({words.count(round(cell['extents']), 'extent')})" if cell["extents"] else ""
    guess = effect["origin"] == "estimated" and effect["metric"] not in metrics.UNMETERED
    text = verdicts.sentence(effect, names[0], names[1], effect["metric"], guess, effect["cases"] > 1)
    sides = [
        f"{words.change(ratio['ratio'])} {NOUNS[name]}"
        for name, ratio in effect["metrics"].items()
        if is_clear(ratio) and abs(ratio["ratio"] - 1) > _WORTH_SAYING
    ]
    return text + (f" It has {words.listed(sides)}." if sides and is_clear(effect) and not brief else "")


def _cases(effect: Overall, brief: bool) -> str:
    """What the table of comparisons says of its cases."""
    counts = [effect["cases_higher"], effect["cases_lower"]][
        :: -1 if effect["metric"] in verdicts.LOWER_IS_BETTER else 1
    ]
    ends = [(_level(effect, effect[end]), count) for end, count in zip(("best", "worst"), counts, strict=True) if count]
    if not ends or effect["cases"] == 1 or (brief and counts[0] == effect["cases"]):
        return ""
    rest = "; the rest show no clear difference" * (sum(counts) < effect["cases"] and not brief)
    wins = " and ".join(f"{name} is better in {count:,}" for name, count in ends)
    return f" Of {effect['cases']:,} pairs{' in the table of comparisons' * (not brief)}, {wins}{rest}."


def _exceptions(effect: Overall) -> str:
    parts = [
        f"{verdicts.amount(entry, effect['metric'])} for {words.label({name: entry['level']}, [name])}"
        for entry in effect["exceptions"][:_MOST_EXCEPTIONS]
        for name in [entry["factor"]]
    ]
    more = len(effect["exceptions"]) - len(parts)
    best = _level(effect, effect["best"])
    rest = f" summary.json has {words.count(more, 'more such case')}." * bool(more)
    return f" The gap is not the same everywhere: {best} has {words.listed(parts)}.{rest}" if parts else ""


def _others(results: Results, effect: Overall) -> str:
    others = [entry for entry in effect["levels"] if entry["level"] != effect["worst"] and is_clear(effect)]
    others = [entry for entry in others if is_clear(entry) or not _twin(results, effect, entry["level"])]
    best, text = _level(effect, effect["best"]), ""
    for entry in others[:_MOST_LEVELS]:
        figure = f", {best} has {verdicts.amount(entry, effect['metric'])}"
        text += (
            f" Against {_level(effect, entry['level'])}{figure if is_clear(entry) else f': {verdicts.answer(entry)}'}."
        )
    return text + f" summary.json has {len(others) - _MOST_LEVELS} more." * (len(others) > _MOST_LEVELS)
