"""Which of many knobs matter: a fraction of all their combinations, and what its measurements show."""

from __future__ import annotations

import itertools
import math
from typing import Any, NamedTuple, Sequence, Tuple

from ..._model.experiment import Goal
from ..libraries import np

Choice = Tuple[int, ...]  # for each knob, the place of its level; 0 is as it was found
_DRAWS = 100
_SPARE_ROWS = 5  # beyond the number of levels, to show the noise
_ENTERS = 0.05  # the p-value below which a knob or an interaction joins the model
_FINEST = 1e-4  # of a measurement's cost: no meter is steadier


class Measurement(NamedTuple):
    """One run of each workload, and a baseline, under one choice."""

    stage: str
    round: int
    choice: Choice
    cost: float  # the logarithm of what the goal minimises
    speeds: tuple[float, ...]  # the logarithm of each workload's throughput
    latency_us: float  # the highest


class KnobEffect(NamedTuple):
    """Of one level against the one that was found, averaged over the other knobs."""

    knob: int
    level: int
    cost: float
    clear: bool
    certain: bool  # it is clear even though so many knobs were tested
    within_bounds: bool  # in at least one measurement


def design(sizes: Sequence[int], seed: int) -> list[Choice]:
    """A two-level fractional factorial of resolution IV: columns of a Hadamard matrix, folded over.

    A knob of more levels takes several columns. Of some draws of columns, this one tells the levels apart best.
    """
    from scipy.linalg import hadamard

    bits, rng = [(size - 1).bit_length() for size in sizes], np.random.default_rng(abs(seed))
    least = max(sum(2 ** (count - 1) for count in bits), math.ceil((sum(sizes) - len(sizes) + _SPARE_ROWS) / 2))
    order = 2 ** (least - 1).bit_length()
    while 2 * order < math.prod(sizes):
        folded, drawn = np.vstack([hadamard(order), -hadamard(order)]) < 0, []
        for _draw in range(_DRAWS):
            parts = np.split(folded[:, rng.permutation(order)[: sum(bits)]], np.cumsum(bits)[:-1], axis=1)
            codes = [part @ 2 ** np.arange(part.shape[1]) % size for part, size in zip(parts, sizes)]
            rows = np.unique(np.column_stack(codes), axis=0)
            model = np.column_stack([np.ones(len(rows)), *(_levels(rows, k, size) for k, size in enumerate(sizes))])
            if np.linalg.matrix_rank(model) == model.shape[1] <= len(rows) - _SPARE_ROWS + 1:
                drawn.append((np.linalg.slogdet(model.T @ model)[1], rows))
        if drawn:
            return [tuple(row) for row in max(drawn, key=lambda pair: round(pair[0], 6))[1].tolist()]
        order *= 2
    return list(itertools.product(*map(range, sizes)))


def _levels(rows: Any, knob: int, size: int) -> Any:
    return (rows[:, [knob]] == np.arange(1, size)).astype(float)


def excess(own: Sequence[Measurement], as_found: Sequence[Measurement], goal: Goal) -> float:
    """How far these measurements are beyond the goal's bounds on speed and latency, as a logarithm; 0 within them."""
    beyond, loss, latency_us = [0.0], goal.get("max_throughput_loss"), goal.get("max_latency_us")
    if loss is not None and loss < 1 and as_found:
        before, after = (np.mean([each.speeds for each in side], axis=0) for side in (as_found, own))
        beyond.append(float(np.max(before - after)) + math.log1p(-loss))
    if latency_us and (seen := float(np.median([each.latency_us for each in own]))):
        beyond.append(math.log(seen / latency_us))
    return max(beyond)


def effects(sizes: Sequence[int], measurements: Sequence[Measurement], goal: Goal) -> list[KnobEffect]:
    """Of each level that has a measurement. Breaking a bound counts as a cost."""
    as_found = [each for each in measurements if not any(each.choice)]
    rows, rounds = np.array([each.choice for each in measurements]), np.array([each.round for each in measurements])
    beyond = np.array([excess([each], as_found, goal) for each in measurements])
    costs = np.array([each.cost for each in measurements]) + beyond
    terms: dict[tuple[int, ...], Any] = {(knob,): _levels(rows, knob, size) for knob, size in enumerate(sizes)}
    blocks = (rounds[:, None] == np.unique(rounds)).astype(float)
    chosen = _stepwise(terms, blocks, costs)
    found = []
    for knob, size in enumerate(sizes):
        others = [terms[key] for key in chosen if key != (knob,)]
        estimates = np.linalg.lstsq(np.column_stack([terms[knob,], blocks, *others]), costs, rcond=None)[0]
        clear = (knob,) in chosen
        certain = clear and _p_value(_fit([blocks, *others], costs), _fit([terms[knob,], blocks, *others], costs)) < (
            _ENTERS / len(sizes)
        )
        for level in (level for level in range(1, size) if level in rows[:, knob]):
            within = not beyond[rows[:, knob] == level].all()
            found.append(KnobEffect(knob, level, float(estimates[level - 1]), clear, certain, within))
    return found


def _stepwise(terms: dict[tuple[int, ...], Any], blocks: Any, costs: Any) -> list[tuple[int, ...]]:
    """Adds the clearest term until none is clear, so that large effects do not pass for noise and hide small ones."""
    chosen: list[tuple[int, ...]] = []
    while True:
        model = [blocks, *(terms[key] for key in chosen)]
        before = _fit(model, costs)
        p_values = {key: _p_value(before, _fit([*model, terms[key]], costs)) for key in terms if key not in chosen}
        best = min(p_values, key=p_values.__getitem__, default=None)
        if best is None or p_values[best] > _ENTERS:
            return chosen
        for other in (key for key in chosen if len(key) == len(best) == 1):
            first, second = (terms[key] - terms[key].mean(axis=0) for key in (other, best))
            terms[other + best] = (first[:, :, None] * second[:, None, :]).reshape(len(costs), -1)
        chosen.append(best)


def _fit(parts: list[Any], costs: Any) -> tuple[float, int]:
    """The sum of squares and the degrees of freedom that this model leaves."""
    model = np.column_stack(parts)
    estimates, _sums, rank, _values = np.linalg.lstsq(model, costs, rcond=None)
    return float(np.sum((costs - model @ estimates) ** 2)), len(costs) - int(rank)


def _p_value(without: tuple[float, int], with_it: tuple[float, int]) -> float:
    """The p-value of a term, by Fisher's test of the two fits."""
    from scipy.special import fdtrc

    (before, dof), (after, left) = without, with_it
    if not 0 < left < dof:
        return 1.0
    return float(fdtrc(dof - left, left, max(before - after, 0) / (dof - left) / max(after / left, _FINEST**2)))
