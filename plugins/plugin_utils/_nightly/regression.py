"""Is tonight worse than earlier nights, by more than both the noise and the user's threshold?

Everything is on the log scale, where a ratio is a difference. A night's level is its median. It scatters for two
reasons: runs differ, which repetition averages away, and whole nights differ, which it does not.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

from scipy.special import stdtrit

FALSE_ALARMS = 0.015  # the share of unchanged nights that may raise one, however many cells there are
LOWER_IS_BETTER = ("watts", "joules", "seconds", "latency_mean_us", "latency_p99_us")
_TRUST_IN_SETTING, _TRUST_IN_OTHER_CELLS = 2, 8  # in nights

Runs = Sequence[float]


@dataclass
class Question:
    metric: str
    threshold: float
    tonight: Runs
    reference: list[Runs]  # the nights to compare with
    history: list[Runs]  # the nights that show how much nights differ


@dataclass
class Answer:
    before: float
    now: float
    is_worse: bool


def _level(runs: Runs) -> float:
    return median(map(math.log, runs))


def _squares(values: list[float]) -> float:
    centre = fmean(values)
    return sum((value - centre) ** 2 for value in values)


def _within(question: Question) -> tuple[float, int]:
    """The variance between a night's runs, and its degrees of freedom."""
    nights = [question.tonight, *question.history]
    freedom = sum(len(runs) - 1 for runs in nights)
    return sum(_squares(list(map(math.log, runs))) for runs in nights) / max(freedom, 1), freedom


def _of_median(within: float, runs: Runs) -> float:
    """The variance of a median. The factor runs from 1, where the median is the mean, to pi/2."""
    return within / len(runs) * (1 if len(runs) <= 2 else 1 + (math.pi / 2 - 1) * len(runs) / (len(runs) + 3))


def _between(question: Question, within: float) -> float | None:
    """What the nights' levels vary by, beyond what their runs explain. By chance it may be negative."""
    if len(question.history) < 2:
        return None
    explained = fmean(_of_median(within, runs) for runs in question.history)
    return _squares(list(map(_level, question.history))) / (len(question.history) - 1) - explained


def _raised(expected: float, trust: float, seen: float, evidence: int) -> float:
    """A variance seen over a few nights is mostly chance, so it counts by their number against what was expected."""
    return max(expected, (trust * expected + evidence * seen) / (trust + evidence))


def answer(questions: list[Question], night_noise: float) -> list[Answer]:
    """`night_noise` is the least that nights are taken to differ by, since a few may agree by luck."""
    withins = [_within(question) for question in questions]
    betweens = [_between(question, within) for question, (within, _df) in zip(questions, withins, strict=True)]
    typical = {}
    for metric in {question.metric for question in questions}:
        known = [b for q, b in zip(questions, betweens, strict=True) if q.metric == metric and b is not None]
        # Without the wildest cells, one of which would otherwise deafen all the others.
        typical[metric] = fmean(sorted(known)[: len(known) - len(known) // 16]) if known else 0.0

    answers = []
    for question, (within, freedom), own in zip(questions, withins, betweens, strict=True):
        evidence = len(question.history) - 1
        between = _raised(night_noise**2, _TRUST_IN_SETTING, typical[question.metric], evidence)
        between = _raised(between, _TRUST_IN_OTHER_CELLS, own or 0.0, evidence)
        count = len(question.reference)
        variance = between + _of_median(within, question.tonight)
        variance += sum(between + _of_median(within, runs) for runs in question.reference) / count**2
        freedom += evidence
        margin = -stdtrit(freedom, FALSE_ALARMS / len(questions)) * variance**0.5 if freedom > 0 else math.inf
        before, now = fmean(map(_level, question.reference)), _level(question.tonight)
        loss = now - before if question.metric in LOWER_IS_BETTER else before - now
        is_worse = loss > margin and abs(math.expm1(now - before)) > question.threshold
        answers.append(Answer(math.exp(before), math.exp(now), bool(is_worse)))
    return answers
