"""A block is the runs after one format or boot. They are correlated, and together count as one observation."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Hashable, Sequence, Tuple

from ..columns import grouped

Layout = Tuple[Tuple[Hashable, Hashable], ...]  # of a sample: the round and the block of each run


def variance_of_sum(terms: Sequence[tuple[float, Sequence[float], Layout]]) -> tuple[float, float, int]:
    """A weighted sum of means, its variance, and the degrees of freedom. Each term is a weight, values and a layout.

    The terms are added up within each pass before their scatter is taken, so what they share is counted as shared:
    it cancels in a difference, and does not average away in a sum.
    """
    units = _units(frozenset(layout for _weight, _values, layout in terms))
    value, fewest = 0.0, math.inf
    moves: dict[Hashable, float] = {}
    for weight, values, layout in terms:
        parts = grouped(zip(layout, values), lambda run: units[run[0][1]])
        means = {unit: math.fsum(figure for _place, figure in runs) / len(runs) for unit, runs in parts.items()}
        count = len(means)
        centre = math.fsum(means.values()) / count
        value, fewest = value + weight * centre, min(fewest, count)
        for unit, mean in means.items() if count > 1 else ():
            moves[unit] = moves.get(unit, 0.0) + weight * (mean - centre) / (count * (count - 1)) ** 0.5
    return value, math.fsum(move**2 for move in moves.values()), int(fewest) - 1


@lru_cache(maxsize=4096)
def _units(layouts: frozenset[Layout]) -> dict[Hashable, Hashable]:
    """By block, its pass: the blocks that hold the same rounds. Where they do not line up, each stands alone."""
    passes: dict[Hashable, frozenset[Hashable]] = {}
    for runs in grouped({run for layout in layouts for run in layout}, lambda run: run[0]).values():
        joined = frozenset().union(*(passes.get(block, {block}) for _round, block in runs))
        passes.update(dict.fromkeys(joined, joined))
    own = [{block for _round, block in layout} for layout in layouts]
    if min(len({passes[block] for block in blocks}) for blocks in own) < min(map(len, own)):
        return {block: block for block in passes}
    return dict(passes)
