"""Runs of 200 W between rests of 100 W, under a BMC that has a new value only now and then, as HPE's iLO."""

import numpy as np
import pytest

from support.bundles import EPOCH, Builder, summarized


def rows(folder, declared_s, refresh_s, run_s, rest_s, averages=True, noise_w=0.5):
    random, build = np.random.default_rng(1), Builder(folder / "bundle")
    meter = build.meter(type="redfish", period_s=declared_s, interval_s=declared_s, resolution_w=1, clock="pc")
    starts = EPOCH + 60 + np.cumsum(run_s + rest_s + random.uniform(0, 2, 8))
    grid = np.arange(EPOCH, starts[-1] + run_s + 60, 0.05)
    watts = np.full(len(grid), 100.0)
    for repetition, start in enumerate(starts.tolist(), 1):
        build.run(None, seconds=run_s, start=start, repetition=repetition)
        watts[(grid >= start) & (grid < start + run_s)] = 200
    refreshes = np.arange(EPOCH + 3.3, grid[-1], refresh_s)
    shown = [watts[(grid > at - (refresh_s if averages else 0.1)) & (grid <= at)].mean() for at in refreshes]
    shown = np.round(shown + random.normal(0, noise_w, len(shown)))
    polls = np.arange(refreshes[0] + 0.7, grid[-1], declared_s)
    build.sample(meter, polls, shown[refreshes.searchsorted(polls) - 1])
    return summarized(build).runs


@pytest.mark.parametrize("noise_w", [0, 0.5])
@pytest.mark.parametrize("averages", [True, False])
@pytest.mark.parametrize(
    ("declared_s", "refresh_s", "run_s", "rest_s"),
    [(2, 10, 10, 5), (2, 10, 30, 5), (5, 10, 30, 5), (5, 10, 60, 5), (5, 20, 30, 20), (10, 10, 60, 5)],
)
def test_each_figure_is_right_or_flagged(tmp_path, declared_s, refresh_s, run_s, rest_s, averages, noise_w):
    found = rows(tmp_path, declared_s, refresh_s, run_s, rest_s, averages, noise_w)
    assert [round(row["watts"]) for row in found if row["verdict"] == "valid" and abs(row["watts"] - 200) > 5] == []


def test_the_reason_names_the_real_period_and_the_error_holds_the_truth(tmp_path):
    for row in rows(tmp_path, 2, 10, 40, 5):
        assert "slow meter: the meter had a new value only every 10 s, where 2 s is declared" in row["reasons"]
        assert row["watts"] * (1 + row["sampling_error_percent"] / 100) > 198


def test_long_runs_and_rests_need_no_warning(tmp_path):
    found = rows(tmp_path, 5, 10, 400, 30, noise_w=1.5)
    assert [(row["verdict"], row["watts"]) for row in found] == [("valid", pytest.approx(200, rel=0.01))] * 8


def test_a_quick_meter_that_changes_only_with_the_load_is_not_called_slow(tmp_path):
    found = rows(tmp_path, 1, 1, 8, 6, averages=False, noise_w=0)
    for row in found:
        assert "slow meter" not in row["reasons"]
        assert row["watts"] == pytest.approx(200, rel=(row["sampling_error_percent"] + 0.1) / 100)
