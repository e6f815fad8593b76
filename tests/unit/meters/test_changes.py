"""A live meter that reports changes is stored at every interval. Its silence is an outage, and not a steady load."""

import numpy as np
import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.energy.channel import ChannelSamples
from ansible_collections.joulelab.storage.plugins.plugin_utils._meters import lab


def test_its_value_holds_between_samples_but_not_across_an_outage():
    entry = {"name": "m", "type": "home_assistant", "address": "home", "token": "t", "entity": "sensor.power"}
    [source] = lab.on_collector({"pc": [entry]}, [], "store")
    times = np.concatenate((np.arange(0, 30, 0.5), np.arange(60, 90, 0.5)))
    channel = ChannelSamples(source.meter, "state", times, np.where(times < 10, 20.0, 40.0))
    assert channel.read(5, 15).joules == pytest.approx(300)
    assert channel.read(25, 65).faults == {"gap"}
