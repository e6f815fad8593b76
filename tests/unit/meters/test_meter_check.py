"""What the check before a sweep, and a burst of load, make of a meter's samples."""

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._model.meter import Meter
from ansible_collections.joulelab.storage.plugins.plugin_utils._meters import behaviour


def meter(**declared):
    usual = {"period_s": 1, "resolution_w": 1, "channels": {"a": None}, "clock": "store"}
    return Meter("pc/wall", "wall", "http", ["pc"], "wall", **{**usual, **declared})


def polled(watts, every_s=1, seconds=60):
    return [(float(at), watts(at)) for at in range(0, seconds, every_s)]


@pytest.mark.parametrize("declared_s", [2, 5])
def test_an_ilo_shows_its_period_within_the_time_that_it_is_watched(declared_s):
    samples = {"a": polled(lambda at: 200 + (at + 3) // 10 % 2, declared_s, 35)}
    [doubt] = behaviour.doubts(meter(period_s=declared_s), samples)
    assert "set `period: 10s`" in doubt


def test_a_meter_that_is_as_declared_raises_no_doubt():
    assert behaviour.doubts(meter(), {"a": polled(lambda at: 200 + at % 3)}) == []


def test_a_coarser_step_is_reported():
    [doubt] = behaviour.doubts(meter(), {"a": polled(lambda at: 230 + 23 * (at % 3))})
    assert "set `resolution_w: 23`" in doubt


def test_an_outlet_that_reads_zero_is_named():
    [doubt] = behaviour.doubts(meter(), {"outlet 1": polled(lambda _at: 70), "outlet 2": polled(lambda _at: 0)})
    assert "reads 0 W on outlet 2" in doubt


def test_a_plug_that_feeds_another_node_is_caught():
    loads = {"pc": {"times": [0, 10, 25], "clock_offset_s": 0}, "nas": {"times": [25, 35, 50], "clock_offset_s": 0}}
    line, warnings = behaviour.describe(meter(), {"a": polled(lambda at: 50 if 37 <= at < 52 else 20)}, loads, 0)
    assert "20 W at rest and 50 W with load on nas, lag 2.0 s" in line
    assert [warning.partition(". ")[0] for warning in warnings] == [
        "Meter pc/wall did not rise with the load on pc",
        "Meter pc/wall rose with the load on nas",
    ]
