"""Joules against sources whose true energy is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.energy.channel import ChannelSamples
from ansible_collections.joulelab.storage.plugins.module_utils._model.meter import Meter
from support.bundles import EPOCH, summarized, write_table

seeded = settings(derandomize=True, deadline=None, database=None)
readings = st.sampled_from(["instant", "mean", "counter"])
moments = st.floats(1, 38)
SOURCES = {  # power, and its integral
    "wave": (lambda t: 20 + 8 * np.sin(t * 0.9), lambda t: 20 * t - 8 / 0.9 * np.cos(t * 0.9)),
    "step": (lambda t: np.where(t < 22.3, 10, 14), lambda t: 10 * t + 4 * np.maximum(t - 22.3, 0)),
}


def channel(times, values, reading="instant"):
    return ChannelSamples(
        Meter("m", "m", "test", ["pc"], "wall", reading=reading, period_s=0.5), "total", times, values
    )


def jittered(seed, reading):
    random = np.random.default_rng(seed)
    times = np.arange(0, 40, 0.5) + random.uniform(0, 0.2, 80)
    watts = random.uniform(1, 100, 80)
    return times, watts.cumsum() if reading == "counter" else watts


@seeded
@given(st.integers(0, 1000), readings, st.lists(moments, min_size=3, max_size=3, unique=True))
def test_energy_adds_up_over_windows(seed, reading, cuts):
    a, b, c = sorted(cuts)
    source = channel(*jittered(seed, reading), reading)
    assert source.read(a, b).joules + source.read(b, c).joules == pytest.approx(source.read(a, c).joules)


@seeded
@given(st.integers(0, 1000), st.floats(-2, 2), st.lists(moments, min_size=2, max_size=2, unique=True))
def test_ramps_are_exact(seed, slope, cuts):
    a, b = sorted(cuts)
    times = jittered(seed, "instant")[0]
    assert channel(times, 100 + slope * times).read(a, b).joules == pytest.approx((100 + slope * (a + b) / 2) * (b - a))


@seeded
@given(st.integers(0, 1000), readings, st.permutations([*range(80), *range(20)]))
def test_order_and_repetition_of_samples_do_not_matter(seed, reading, order):
    times, values = jittered(seed, reading)
    assert channel(times[order], values[order], reading).read(3, 33) == channel(times, values, reading).read(3, 33)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("kind", ["instant", "mean", "sliding mean", "counter", "wrapping counter", "slow counter"])
def test_joules_are_within_half_a_percent_with_the_node_five_seconds_off(build, source, kind):
    power, energy = SOURCES[source]
    times = np.arange(0, 50, 0.5) + np.random.default_rng(1).uniform(0, 0.01, 100)
    declared, values = {
        "instant": ({}, power(times)),
        "mean": ({"reading": "mean"}, (energy(times) - energy(times - 0.5)) / 0.5),
        "sliding mean": (
            {"reading": "mean", "period_s": 2, "interval_s": 0.5},
            (energy(times) - energy(times - 2)) / 2,
        ),
        "counter": ({"reading": "counter"}, energy(times) + 50),
        "wrapping counter": ({"reading": "counter", "channels": {"total": 130.0}}, energy(times) % 130),
        "slow counter": ({"reading": "counter", "period_s": 1, "interval_s": 0.5}, energy(np.floor(times)) + 50),
    }[kind]
    build.sample(build.meter(clock="collector", **declared), EPOCH + times + 2, values)
    build.run(None, seconds=30, start=EPOCH + 8.2 - 3)
    build.records += [
        {"type": "clock", "host": "pc", "at": EPOCH, "offset_s": 3, "error_s": 0.002},
        {"type": "clock", "host": "collector", "at": EPOCH, "offset_s": -2, "error_s": 0.002},
    ]
    (run,) = summarized(build).runs
    assert run["joules"] == pytest.approx(energy(38.2) - energy(8.2), rel=0.005)
    assert run["verdict"] != "invalid"


def test_a_drifting_offset_is_interpolated(build):
    times = np.arange(0, 10_000, 0.5)
    build.sample(build.meter(clock="collector"), EPOCH + times, times)
    build.run(None, start=EPOCH + 2495)
    build.records += [
        {"type": "clock", "host": host, "at": EPOCH + at, "offset_s": offset}
        for host, at, offset in (("pc", 10_000, 4), ("pc", 0, 0), ("collector", 0, 0))
    ]
    (run,) = summarized(build).runs
    assert (run["watts"], run["verdict"]) == (pytest.approx(2501), "valid")


def test_channels_are_summed_on_their_own_stamps_and_over_all_files(build):
    meter = build.meter(channels={"NA": None, "2": None})
    times = EPOCH + np.arange(-2, 13, 0.5)
    build.sample(meter, times, 7 + 0 * times, "NA")
    build.sample(meter, times[:20] + 0.2, 5 + 0 * times[:20], "2")
    build.sample(meter, times, 1000 + 0 * times, "not declared")
    build.run(None)
    later = [(time + 0.2, "2", 5) for time in times[10:]]
    write_table(build.path / "raw/samples/pc%2Fwall/002.csv.gz", ["time", "channel", "value"], later)
    assert summarized(build).runs[0]["joules"] == pytest.approx(120)


def test_samples_without_a_clock_belong_to_their_run(build):
    meter = build.meter(interval_s=0.5)
    idle, run = build.idle(None, run=-1), build.run(None)
    for window, watts in ((idle, 10), (run, 30)):
        window.start = window.end = None
        build.samples.setdefault(meter.id, []).extend(
            (i / 2, "total", watts + i % 2 / 100, window.run) for i in range(20)
        )
    (row,) = summarized(build).runs
    assert (row["start"], row["verdict"]) == (None, "valid")
    assert (row["mb_per_joule"], row["net_mb_per_joule"]) == pytest.approx((100 / 30, 5), rel=0.001)


def test_a_coarse_counter_is_not_a_stalled_one(build):
    times = np.arange(0, 300, 0.5)
    build.sample(build.meter(reading="counter", resolution_j=60), EPOCH + times, times * 10 // 60 * 60)
    build.run(None, seconds=120, start=EPOCH + 50)
    (run,) = summarized(build).runs
    assert (run["watts"], run["verdict"]) == (pytest.approx(10, rel=0.005), "valid")
