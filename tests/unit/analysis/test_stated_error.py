"""Runs whose power is not flat: a correction only moves the window, and the stated error holds the true energy."""

import numpy as np
import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from benchmarks.simulator import SHAPES, Lab, Setting
from support.bundles import EPOCH, summarized
from support.importing import METER, RUNS, ImportFolder

NOISE = 0.003  # of the simulated meter's readings, which repetitions show
METERS = {
    "quick": {"period_s": 0.1, "run_s": 6},
    "once a second": {"run_s": 12},
    "late": {"lag_s": 1.7, "period_s": 0.5, "run_s": 6},
    "late and smoothing": {"lag_s": 1, "smoothing_s": 3, "run_s": 12},
    "late counter": {"lag_s": 1, "counter_step_j": 0.001, "run_s": 6},
    "coarse counter": {"counter_step_j": 3600, "period_s": 10, "run_s": 900, "rest_s": 900},
}


@pytest.mark.parametrize("meter", METERS)
def test_the_stated_error_holds_and_is_not_needlessly_wide(tmp_path, meter):
    misses, stated = [], []
    for seed, (name, shape) in enumerate(SHAPES.items()):
        settings = {"ssd": Setting(30, idle_watts=10, shape=shape)}
        lab = Lab(settings, "disk", **{"rest_s": 20, "wander_watts": 0, "baselines": 0, "rounds": 8, **METERS[meter]})
        runs = summarize([lab.write(tmp_path / name, seed)]).runs
        misses.append([abs(1 - 30 / run["watts"]) for run in runs])
        stated.append([run["sampling_error_percent"] / 100 for run in runs])
    assert np.mean(np.array(misses) <= np.array(stated) + NOISE) >= 0.95
    assert (np.median(misses, axis=1) <= np.median(stated, axis=1) + NOISE).all()
    assert np.mean(stated) <= 4 * np.mean(misses) + 0.01


@pytest.mark.parametrize("lag_s", [0, 1.5])
def test_joules_are_the_integral_over_the_moved_window(build, lag_s):
    """6 s and 140 J, seen by a meter that shows the mean of the last two seconds."""
    times = np.arange(-30, 40, 0.25)
    moments, energy = [-99, 0, 2, 4, 6, 99], np.cumsum([0, 990, 30, 80, 30, 930])
    watts = (np.interp(times - lag_s, moments, energy) - np.interp(times - lag_s - 2, moments, energy)) / 2
    build.sample(build.meter(period_s=0.25), EPOCH + times, watts)
    build.run(None, seconds=6)
    (run,) = summarized(build).runs

    def integral(start):
        return 6 * np.interp(np.linspace(start, start + 6, 6001), times, watts).mean()

    assert run["joules"] == pytest.approx(integral(run["lag_seconds"]), rel=0.001)
    assert run["uncorrected_joules"] == pytest.approx(integral(0), rel=0.001)
    assert 130 < run["joules"] <= 140 <= run["joules"] * (1 + run["sampling_error_percent"] / 100) < 145


def test_a_window_that_may_be_misplaced_has_that_in_its_error(build):
    times = np.arange(-30, 200, 0.25)
    offsets = {0: 0, 40: 0, 80: 0, 120: 0, 160: 1.5}
    working = sum((times >= start + off) & (times < start + off + 10) for start, off in offsets.items())
    build.sample(build.meter(period_s=0.25), EPOCH + times, 10 + 30 * working + 0.01 * np.sin(7 * times))
    for start in offsets:
        build.run(None, start=EPOCH + start, timing_error_s=2.0)
    run = summarized(build).runs[-1]
    assert run["watts"] < 37 and run["watts"] * (1 + run["sampling_error_percent"] / 100) > 39.9


def test_a_log_that_seems_misaligned_has_that_in_its_error(tmp_path):
    folder = ImportFolder(tmp_path)
    for start in (200, 600, 900):
        folder.fio(start, seconds=100)
    folder.log(
        lambda at: 20 + at % 2 / 10 + 20 * any(0 <= at - 70 - start <= 100 for start in (200, 600, 900)), range(1300)
    )
    folder.run(runs=[RUNS], meters=[METER])
    for row in folder.rows():
        assert "doubtful log" in row["reasons"]
        assert row["watts"] * (1 + row["sampling_error_percent"] / 100) > 39.9


def test_a_late_meter_costs_a_run_nothing_after_a_warm_up(build):
    times = np.arange(-40, 50, 0.5)
    build.sample(build.meter(), EPOCH + times, 10 + 30 * ((times > -7) & (times < 13)) + 0.01 * np.sin(7 * times))
    build.run(None, ramp_time_s=10)
    (run,) = summarized(build).runs
    assert run["watts"] == pytest.approx(40, rel=0.001) and run["sampling_error_percent"] < 0.1


def test_the_stated_error_holds_where_settings_idle_differently(tmp_path):
    settings = {"a": Setting(30, idle_watts=20), "b": Setting(30, idle_watts=19)}
    lab = Lab(settings, lag_s=1, smoothing_s=5, run_s=12, rest_s=20, wander_watts=0, rounds=10)
    for run in summarize([lab.write(tmp_path / "lab", 1)]).runs:
        assert 30 / run["watts"] - 1 <= run["sampling_error_percent"] / 100 + NOISE
