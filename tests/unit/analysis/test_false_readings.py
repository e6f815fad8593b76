"""Readings that cannot be true, and old ones that are repeated, do not count. Real bursts and steady loads do."""

import numpy as np
import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.energy import observing
from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import Bundle
from support.bundles import EPOCH, summarized

TIMES = np.arange(-60, 200, 1.0)
NOISE = np.random.default_rng(1).normal(0, 0.1, len(TIMES)).round(2)


def during(since, until):
    return (since <= TIMES) & (until > TIMES)


def verdicts(build):
    summary = summarized(build)
    rows = sorted([*summary.runs, *summary.document["baselines"]], key=lambda row: row["run"])
    return [row["verdict"] for row in rows]


@pytest.mark.parametrize("window", ["run", "idle"])
@pytest.mark.parametrize("reading", ["instant", "mean", "change"])
@pytest.mark.parametrize(
    ("watts", "seconds"), [(0, 4), (0, 9), (0.1, 4), (-20, 4), (20_000, 4), (20_000, 9), (2000, 4), (2000, 11)]
)
def test_a_plug_that_reads_nothing_or_far_too_much(build, window, reading, watts, seconds):
    values = np.where(during(11 - seconds, 11), watts, 20 + NOISE)
    build.sample(build.meter(period_s=1, reading=reading), EPOCH + TIMES, values)
    getattr(build, window)(None)
    getattr(build, window)(None, start=EPOCH + 100)
    assert verdicts(build) == ["invalid", "valid"]


def test_a_counter_that_jumps_and_goes_on(build):
    build.sample(build.meter(period_s=1, reading="counter"), EPOCH + TIMES, 2000 + 20 * TIMES + 8000 * (TIMES > 5))
    build.run(None)
    assert verdicts(build) == ["invalid"]


@pytest.mark.parametrize(
    ("scope", "low", "high"), [("disk", 0, 8), ("disk", 0.4, 25), ("cpu", 2, 250), ("wall", 6, 180)]
)
def test_real_bursts_count(build, scope, low, high):
    values = np.where(during(3, 7), high, low) * (1 + NOISE / 20)
    build.sample(build.meter(period_s=1, scope=scope), EPOCH + TIMES, values)
    build.run(None)
    (run,) = summarized(build).runs
    assert run["verdict"] != "invalid" and run["watts"] == pytest.approx(0.6 * low + 0.4 * high, rel=0.01)


def test_the_instants_of_alternating_current_count(build):
    times = np.arange(-1, 3, 0.0005)
    build.sample(build.meter(period_s=0.0005), EPOCH + times, 800 * np.sin(100 * np.pi * times) ** 2)
    build.run(None, seconds=2)
    assert verdicts(build) != ["invalid"]


def sweep(build, values, **declared):
    """A run, a baseline, the same run, and a baseline."""
    build.sample(build.meter(period_s=1, interval_s=1, clock="pc", **declared), EPOCH + TIMES, values)
    for start in (0, 100):
        build.run(None, seconds=20, start=EPOCH + start)
        build.idle(None, seconds=20, start=EPOCH + start + 40)
    return [verdict != "invalid" for verdict in verdicts(build)]


@pytest.mark.parametrize("reading", ["instant", "change"])
@pytest.mark.parametrize("noise", [0, 1])
def test_a_meter_that_stops_in_a_sweep(build, reading, noise):
    values = np.where(TIMES < 80, 20 + 10 * during(0, 20) + noise * NOISE, 20)
    assert sweep(build, values, reading=reading) == [True, noise == 1, False, False]
    assert observing.missed_by_meters(Bundle.open(build.path)) >= {("pc", 3), ("pc", 4)}


@pytest.mark.parametrize("declared", [{"reading": "change"}, {"type": "mqtt"}, {"type": "influxdb"}])
def test_a_relayed_value_that_never_changes(build, declared):
    assert sweep(build, 20 + 0 * TIMES, **declared) == [False] * 4


def test_a_meter_that_stops_in_a_baseline(build):
    build.sample(build.meter(period_s=1), EPOCH + TIMES, np.where(TIMES < 50, 20 + NOISE, 20))
    build.idle(None)
    build.idle(None, start=EPOCH + 100)
    assert verdicts(build) == ["valid", "invalid"]


@pytest.mark.parametrize("reading", ["instant", "change"])
def test_a_coarse_meter_under_steady_loads_counts(build, reading):
    assert sweep(build, 20 + 10 * (during(0, 20) | during(100, 120)), reading=reading) == [True] * 4
