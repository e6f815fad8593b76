"""Seeded simulations of 32 cells of 10 repetitions, judged on efficiency and throughput."""

import numpy as np
import pytest

from ansible_collections.joulelab.storage.plugins.plugin_utils._nightly.regression import Question, answer

CELLS, REPETITIONS, RUN_NOISE = 32, 10, 0.03


def shares(trials, earlier, night_noise, shared, threshold, assumed=0.01):
    """Of unchanged nights, the share with any alarm; and of 10% drops in one cell, the share caught at once."""
    random = np.random.default_rng(8)
    false_alarms = caught = 0
    for _ in range(trials):
        drift = random.normal(0, night_noise, (1 if shared else 2 * CELLS, earlier + 1, 1))
        runs = 100 * (1 + drift + random.normal(0, RUN_NOISE, (2 * CELLS, earlier + 1, REPETITIONS)))
        runs[0, -1] *= 0.9
        questions = [
            Question(("mb_per_joule", "mb_per_s")[i % 2], threshold, nights[-1], nights[:-1], nights[:-1])
            for i, nights in enumerate(runs.tolist())
        ]
        dropped, *unchanged = (result.is_worse for result in answer(questions, assumed))
        caught += dropped
        false_alarms += any(unchanged)
    return false_alarms / trials, caught / trials


@pytest.mark.parametrize("trials", [500, pytest.param(3000, marks=pytest.mark.full)])
@pytest.mark.parametrize(
    ("earlier", "shared", "threshold"), [(3, False, 0.05), (3, True, 0.05), (14, False, 0.05), (7, False, 0)]
)
def test_a_drop_of_a_tenth_is_caught_and_noise_is_not(trials, earlier, shared, threshold):
    false_alarms, caught = shares(trials, earlier, 0.01, shared, threshold)
    print(f"\n{earlier=} {shared=} {threshold=}: {false_alarms:.2%} false alarms, {caught:.2%} caught")
    assert false_alarms < 0.02
    assert caught >= 0.95


@pytest.mark.parametrize("trials", [200, pytest.param(3000, marks=pytest.mark.full)])
@pytest.mark.parametrize(("assumed", "most"), [(0.01, 0.07), (0.03, 0.02)])
def test_nights_that_differ_by_three_percent_are_mostly_learnt_and_can_be_stated(trials, assumed, most):
    false_alarms, caught = shares(trials, 14, 0.03, False, 0.05, assumed)
    print(f"\n{assumed=}: {false_alarms:.2%} false alarms, {caught:.2%} caught")
    assert false_alarms < most


@pytest.mark.parametrize(
    ("metric", "tonight", "is_worse"),
    [
        ("watts", 130, True),
        ("watts", 70, False),
        ("mb_per_s", 70, True),
        ("mb_per_s", 130, False),
        ("watts", 115, False),
    ],
)
def test_only_a_change_for_the_worse_beyond_the_threshold_counts(metric, tonight, is_worse):
    history = [[100, 100.1, 99.9]] * 5
    assert answer([Question(metric, 0.2, [tonight] * 3, history, history)], 0.01)[0].is_worse == is_worse
