"""The tuner's search: screen all knobs, search among the few that matter, confirm the choice.

It is a pure function of the measurements so far. docs/tuning.md has the reasons.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...module_utils._analysis import columns
from ...module_utils._analysis.statistics import screening
from ...module_utils._analysis.statistics.screening import Choice, KnobEffect, Measurement
from ...module_utils._model.experiment import Goal
from ...module_utils._model.tuning import CONFIRMATION, FINALS, SCREENING, SEARCH, Batch

_MOST_COMBINATIONS, _FEWEST_COMBINATIONS = 32, 4  # in the search
_MOST_KNOBS = 5
_USUAL_CHANGES = 4  # for which time is kept before anything is known
_FINAL_ROUNDS = 3
_CONFIRMING_ROUNDS = range(5, 11)
MOST_CONFIRMATIONS = 3  # batches of it
_FOR_CONFIRMATION = range(15, 51)  # the measurements that are kept for it: a quarter of all, within these bounds


class Course(NamedTuple):
    sizes: Sequence[int]  # the levels of each knob, of which the first is the one that it was found at
    goal: Goal
    seed: int
    confirmation_cost_ratio: float = 1.0  # a measurement on every disk, against one in the search
    of_disks: frozenset[int] = frozenset()  # the knobs that are a disk's, where the node has several
    most: float = math.inf  # the measurements that may still be made, even if there is time for more

    @property
    def as_found(self) -> Choice:
        return (0,) * len(self.sizes)

    def fewest_measurements(self) -> float:
        return (
            len(self._first(0)["choices"]) + _FEWEST_COMBINATIONS + _FOR_CONFIRMATION[0] * self.confirmation_cost_ratio
        )

    def next_batch(
        self, past: list[Batch], measurements: list[Measurement], room: int, unsure: bool = False
    ) -> Batch | None:
        """None at the end. `room` is the number of measurements that the budget still holds.

        `unsure` says that the confirmation so far allows no advice, for lack of data.
        """
        stage, room = past[-1]["stage"] if past else None, int(min(room, self.most))
        if stage is None:
            return self._first(self._spare(room, min(len(self.sizes), _USUAL_CHANGES)))
        if stage == CONFIRMATION:
            return self._more(past, room) if unsure else None
        if not measurements:
            return None
        if stage == SCREENING:
            effects = screening.effects(self.sizes, measurements, self.goal)
            likely = len({effect.knob for effect in effects if effect.certain and effect.cost < 0})
            spare = self._spare(room, likely)
            return self._search(self._promising(effects, spare), spare)
        ranked = self._ranked([measurement for measurement in measurements if measurement.stage != SCREENING], past[-1])
        if not ranked:
            return None
        finalists = [self.as_found, *ranked[: max(2, len(ranked) // 4)]]
        spare = self._spare(room, sum(map(bool, ranked[0])))
        if stage == SEARCH and len(ranked) > 1 and spare >= len(finalists):
            return _batch(FINALS, finalists, min(_FINAL_ROUNDS, spare // len(finalists)))
        return self._confirmation(ranked[0], room)

    def _spare(self, room: int, changes: int) -> int:
        """What is left once the confirmation of so many changes is provided for."""
        usual = min(max(room // 4, _FOR_CONFIRMATION[0]), _FOR_CONFIRMATION[-1])
        return int(
            room
            - max(usual, (changes + 2 + bool(self.of_disks)) * _CONFIRMING_ROUNDS[0] * self.confirmation_cost_ratio)
        )

    def _first(self, spare: int) -> Batch:
        """A second fraction, where there is time, lessens the noise and tells apart what the first confounds."""
        if math.prod(self.sizes) <= _MOST_COMBINATIONS:
            return self._search([range(size) for size in self.sizes], spare)
        first, second = (screening.design(self.sizes, self.seed + draw) for draw in range(2))
        return _batch(SCREENING, [self.as_found, *first, *(second if 3 * len(first) <= spare else [])], 1)

    def _promising(self, effects: list[KnobEffect], spare: int) -> list[list[int]]:
        """For each knob, the levels to combine. The best guess is followed up even if nothing stands out."""
        gains = sorted((e for e in effects if e.clear and e.cost < 0), key=lambda e: e.cost)
        # Each knob's best level comes before any knob's second best.
        by_knob = list(columns.grouped(gains, lambda effect: effect.knob).values())[:_MOST_KNOBS]
        wanted = [effect for rank in itertools.zip_longest(*by_knob) for effect in rank if effect]
        levels, most = [[0] for _size in self.sizes], min(max(spare // 2, _FEWEST_COMBINATIONS), _MOST_COMBINATIONS)
        for effect in wanted or sorted(effects, key=lambda effect: effect.cost)[:1]:
            own = levels[effect.knob]
            if math.prod(map(len, levels)) // len(own) * (len(own) + 1) <= most:
                own.append(effect.level)
        # A certain gain for which there is no room is taken along untried. The confirmation still tests it.
        for effect in gains:
            if effect.certain and effect.within_bounds and levels[effect.knob] == [0]:
                levels[effect.knob] = [effect.level]
        return levels

    def _search(self, levels: Sequence[Sequence[int]], spare: int) -> Batch:
        choices = list(dict.fromkeys([self.as_found, *itertools.product(*levels)]))
        return _batch(SEARCH, choices, 2 if 2.5 * len(choices) <= spare else 1)

    def _ranked(self, measurements: list[Measurement], last: Batch) -> list[Choice]:
        """The last batch's changes, the best first. Each change must earn its place by more than the noise."""
        usual = {
            key: np.mean([measurement.cost for measurement in own])
            for key, own in _by_round(measurements, last).items()
        }
        by_choice = columns.grouped(
            (measurement for measurement in measurements if measurement.round in usual),
            lambda measurement: measurement.choice,
        )
        costs = {choice: np.array([t.cost - usual[t.round] for t in own]) for choice, own in by_choice.items()}
        dof = sum(len(own) - 1 for own in costs.values())
        variance = sum(own.var() * len(own) for own in costs.values()) / dof if dof else 0.0
        found = by_choice.get(self.as_found, [])

        def rank(choice: Choice) -> tuple[float, float]:
            hurdle = (2 * variance / len(costs[choice])) ** 0.5 + 1e-4
            excess = screening.excess(by_choice[choice], found, self.goal)
            return excess, costs[choice].mean() + hurdle * np.count_nonzero(choice)

        return sorted((choice for choice in map(tuple, last["choices"]) if any(choice) and choice in costs), key=rank)

    def _confirmation(self, best: Choice, room: int) -> Batch:
        """The choice also runs without each of its changes, which shows what that change is worth."""
        batch = self._confirming(best, _without_each)
        if self._rounds(batch, self.most) < _CONFIRMING_ROUNDS[0]:  # the changes are then confirmed only together
            batch = self._confirming(best, lambda _choice: [])
        return {**batch, "rounds": max(self._rounds(batch, room), _CONFIRMING_ROUNDS[0])}

    def _confirming(self, best: Choice, parts: Callable[[Choice], list[Choice]]) -> Batch:
        batch = _batch(CONFIRMATION, [self.as_found, best, *parts(best)], 0)
        if any(best[knob] for knob in self.of_disks):
            # Disks are measured one at a time, so their savings at idle add up from a baseline without any of them.
            plain = tuple(0 if knob in self.of_disks else level for knob, level in enumerate(best))
            batch["choices"] += [list(plain)] if list(plain) not in batch["choices"] else []
            batch["on_one_disk"] = [list(choice) for choice in parts(plain) if any(choice)]
        return batch

    def _rounds(self, batch: Batch, room: float) -> int:
        measurements = len(batch["choices"]) * self.confirmation_cost_ratio + len(batch["on_one_disk"])
        return int(min(room / measurements, _CONFIRMING_ROUNDS[-1]))

    def _more(self, past: list[Batch], room: int) -> Batch | None:
        rounds = self._rounds(past[-1], room)
        if rounds < 2 or sum(batch["stage"] == CONFIRMATION for batch in past) >= MOST_CONFIRMATIONS:
            return None
        return {**past[-1], "rounds": rounds}


def _without_each(choice: Choice) -> list[Choice]:
    return [(*choice[:knob], 0, *choice[knob + 1 :]) for knob, level in enumerate(choice) if level]


def _by_round(measurements: list[Measurement], last: Batch) -> dict[int, list[Measurement]]:
    """By round, the measurements of those that are still in the race: their mean shows how the machine drifted."""
    still_in = set(map(tuple, last["choices"]))
    return columns.grouped(
        (measurement for measurement in measurements if measurement.choice in still_in),
        lambda measurement: measurement.round,
    )


def _batch(stage: str, choices: list[Choice], rounds: int) -> Batch:
    different = [list(choice) for choice in dict.fromkeys(choices)]
    return Batch(stage=stage, choices=different, on_one_disk=[], rounds=rounds, first_round=0)
