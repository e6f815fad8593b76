"""The quick form of benchmarks/nightly.py, and the single rules."""

import numpy as np
import pytest

from benchmarks import nightly


@pytest.mark.parametrize("scenario", nightly.SCENARIOS)
def test_a_lasting_drop_is_caught_and_held_and_noise_is_not(scenario):
    found = nightly.detection(nightly.SCENARIOS[scenario], labs=3)
    assert min(found.held, found.cleared) >= 0.9  # of 24 drops; the benchmark holds 200 to 95%
    assert nightly.false_nights(nightly.SCENARIOS[scenario], labs=1, nights=90) <= 1


def test_a_slow_slide_is_caught():
    assert nightly.detection(nightly.SCENARIOS["plain noise"], labs=1, slide=True).held == 1


@pytest.mark.full
@pytest.mark.timeout(1800)
def test_the_benchmark_meets_its_goals():
    assert [result for result in nightly.measure() if not result.met] == []


def one_figure(levels, runs=6):
    noise = np.random.default_rng(4).normal(1, 0.01, (1, len(levels), runs))
    return np.array(levels, float)[None, :, None] * noise


def test_a_gain_becomes_the_level_to_keep():
    raised = nightly.alarms(one_figure([100] * 14 + [130] * 30 + list(np.linspace(130, 117, 100))))[0]
    assert not raised[:60].any()
    assert raised[-30:].all()


def test_a_partial_recovery_stays_raised():
    raised = nightly.alarms(one_figure([100] * 14 + [50] * 5 + [90] * 20 + [100] * 3))[0]
    assert raised.tolist() == [False] * 14 + [True] * 25 + [False] * 3


def test_a_drop_well_under_the_threshold_is_no_alarm():
    assert not nightly.alarms(one_figure([100] * 14 + [97.5] * 60)).any()


def test_runs_that_all_move_into_the_slow_hump_are_a_regression():
    runs = one_figure([100] * 40)
    runs[:, :30] *= np.where(np.random.default_rng(5).random((30, 6)) < 0.3, 0.7, 1)
    runs[:, 30:] *= 0.7
    raised = nightly.alarms(runs)[0]
    assert (raised[:30].any(), raised[33:].all()) == (False, True)


def test_whole_nights_in_either_hump_are_learnt():
    levels = [100] * 4 + list(np.random.default_rng(6).choice([80, 100], 200))
    assert not nightly.alarms(one_figure(levels))[0, 30:].any()


@pytest.mark.parametrize(("runs", "threshold"), [(1, 0.05), (6, 0)])
def test_single_runs_and_a_threshold_of_zero(runs, threshold):
    raised = nightly.alarms(one_figure([100] * 20 + [90] * 5 + [100] * 15, runs), worse=threshold)[0]
    assert (raised[:20].any(), raised[20:25].all(), raised[33:].any()) == (False, True, False)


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
    found = nightly.verdicts([[100, 100.1, 99.9]] * 5 + [[tonight] * 2], metric=metric, worse=0.2)[-1]
    assert (found["is_worse"], found["is_uncertain"]) == (is_worse, False)
    assert (found["before"], found["now"]) == pytest.approx((100, tonight))


@pytest.mark.parametrize("metric", ["mb_per_joule", "watts"])
def test_a_pinned_baseline_shows_a_tenth_on_the_first_night(metric):
    assert nightly.first_night(metric, between=0.01, trials=500) >= 0.9


def test_a_pinned_baseline_raises_few_false_alarms():
    assert np.mean(nightly.pinned_false_nights(between=0.01, labs=6, nights=122)) * 3 <= 4


def test_a_loss_that_is_not_yet_certain_stays_out_of_the_reference_until_it_is():
    usual = np.array([93, 100, 107.5])
    found = nightly.verdicts([usual] * 4 + [0.88 * usual] * 20)[4:]
    assert (found[0]["is_uncertain"], found[0]["is_worse"], found[0]["least_loss"] > 0.12) == (True, False, True)
    assert [night["is_worse"] for night in found[3:]] == [True] * 17
    assert [night["before"] for night in found] == pytest.approx([100] * 20, rel=0.001)


@pytest.mark.parametrize(("more", "is_worse"), [(0.005, True), (-0.005, False)])
def test_the_least_loss_that_a_night_states_is_the_one_that_raises_the_alarm(more, is_worse):
    usual = np.array([97, 100, 103])
    least = nightly.verdicts([usual, usual], pinned=1)[0]["least_loss"]
    assert nightly.verdicts([usual, usual * (1 - least - more)], pinned=1)[0]["is_worse"] == is_worse


def test_single_runs_are_not_certain_until_nights_have_shown_their_scatter():
    found = nightly.verdicts([[100], [50], [50.2], [49.9]], pinned=1)
    assert (found[0]["is_uncertain"], found[0]["least_loss"], found[-1]["is_worse"]) == (True, None, True)


def test_one_gain_does_not_hide_the_next_loss():
    assert nightly.alarms(one_figure([100] * 10 + [150] * 14 + [135]))[0].tolist() == [False] * 24 + [True]
