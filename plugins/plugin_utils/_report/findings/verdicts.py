"""The answers to "A against B", in the words that every output uses."""

from __future__ import annotations

import math

from ....module_utils._analysis.statistics import engine
from ....module_utils._analysis.statistics.effects import IDLE
from ....module_utils._model.answers import Answered, Factored, Ratio
from ....module_utils._model.result import Comparison
from .. import words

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
LOWER_IS_BETTER = ("joules", "watts", IDLE)


def answer(entry: Answered) -> str:
    """The answer where neither is better."""
    if (within := entry["within_percent"]) is not None:
        return f"{engine.SAME}, within {math.ceil(within) if within > 2 else math.ceil(10 * within) / 10:g}%"
    if entry["runs_needed"]:
        return f"{engine.TOO_FEW}; about {entry['runs_needed']:,} of each would do"
    return f"{engine.NOT_MEASURED} closely enough to tell"


def first_is_better(ratio: Ratio, metric: str) -> bool:
    return ratio["outcome"] == (engine.LOWER if metric in LOWER_IS_BETTER else engine.HIGHER)


def _span(ratio: Ratio) -> str:
    if ratio["ratio"] >= 2:
        return words.span(ratio["low"], ratio["high"], words.short, "no interval")
    return words.percent_span(ratio)


def amount(ratio: Ratio, metric: str, estimated: bool = False) -> str:
    """As in "12% more efficiency (10% to 14%)"."""
    return f"{words.change(ratio['ratio'])} {'estimated ' * estimated}{NOUNS[metric]} ({_span(ratio)})"


def sentence(ratio: Factored | Comparison, a: str, b: str, metric: str, estimated: bool, average: bool = False) -> str:
    """The answer first, then the figure with its range."""
    text = amount(ratio, metric, estimated)
    if ratio["ratio_with_tail"]:
        text += f" during the runs, and {words.percent(ratio['ratio_with_tail'])} with the energy used after them"
    if first_is_better(ratio, metric):
        return f"{a} is better than {b}{' on average' * average}, with {text}."
    if ratio["answer"] == engine.BETTER:
        return f"{'on average ' * average}{b} is better. Against {b}, {a} has {text}."
    opening = answer(ratio) + f" them apart{' on average' * average}" * (ratio["answer"] == engine.NOT_MEASURED)
    average &= ratio["answer"] == engine.SAME
    return f"{'on average ' * average}{opening}. The best estimate is that, against {b}, {a} has {text}."
