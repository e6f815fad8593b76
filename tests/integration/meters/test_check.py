"""A meter that is of no use stops the sweep before it starts, with the cause."""

import re

import pytest

from support import meter_daemons as daemons
from support import meter_devices as devices
from support import sensor_trees as trees
from support.machine import free_port


@pytest.mark.full
def test_each_useless_meter_is_named_with_its_cause(lab, stack, tmp_path):
    start = stack.enter_context
    pages = {"/zero": {"w": 0}, "/milli": {"w": 95000}, "/back": {"w": -20}, "/other?token=hush": {"power": 3}}
    web = start(devices.web({**pages, "/fine": {"w": 20}}))
    locked = start(devices.web({"/shelly": {"gen": 2}}, ("admin", "right"), digest=True))
    pdu = start(daemons.snmpd(tmp_path, {".1.3.6.1.4.1.318.1.1.26.9.4.3.1.7.1": -1}, "right"))
    nobody = f"127.0.0.1:{free_port()}"
    clipped = start(devices.oscilloscope({1: lambda phase: 9, 2: lambda phase: 1}))
    two = "[[inputs.exec]]\ncommands = ['echo ups,side=a w=1', 'echo ups,side=b w=2']\ndata_format = 'influx'"
    faults = {
        "zero": ({"address": f"{web}/zero"}, "reads 0 W"),
        "milli": ({"address": f"{web}/milli"}, "unit and scale"),
        "back": ({"address": f"{web}/back"}, "negative scale"),
        "path": ({"address": f"{web}/other?token=hush"}, 'no number for "w"'),
        "gone": ({"address": f"{nobody}/?token=hush"}, f"cannot connect to {nobody}: connection refused"),
    }
    faults = {name: ({"type": "http", "watts": "w", **keys}, cause) for name, (keys, cause) in faults.items()} | {
        "password": ({"type": "shelly", "address": locked, "password": "hush"}, "401"),
        "community": ({"type": "apc", "address": pdu, "community": "hush"}, "timeout"),
        "unmetered": ({"type": "apc", "address": pdu, "community": "right", "outlets": [1]}, "answers -1"),
        "broker": ({"type": "mqtt", "address": nobody, "topic": "t"}, "connect"),
        "range": ({"type": "scpi", "address": start(devices.analyser("9.9E+37"))}, "overflow"),
        "clipped": ({"type": "scpi", "address": clipped, "volts": {"channel": 1}, "amps": {"channel": 2}}, "overflow"),
        "retained": (
            {"type": "mqtt", "address": start(daemons.mosquitto(tmp_path, {}, {"t": "50"})), "topic": "t"},
            "retained",
        ),
        "probe": (
            {
                "type": "scpi",
                "address": start(devices.oscilloscope({}, probe=10)),
                "volts": {"channel": 1, "scale": 10},
                "amps": {"channel": 2},
            },
            "leave `scale` out",
        ),
        "offline": (
            {
                "type": "home_assistant",
                "address": start(devices.home_assistant({"sensor.p": ("W", lambda: "unavailable")}, "hush")),
                "token": "hush",
                "entity": "sensor.p",
            },
            "unavailable",
        ),
        "mixed": ({"type": "telegraf", "host": "collector", "input": two, "watts": "w"}, "several series"),
    }
    meters = [{"name": name, "period": "1s", **keys} for name, (keys, _cause) in faults.items()]
    lab.node("pc", [*meters, {"name": "fine", "type": "http", "address": f"{web}/fine", "watts": "w"}])

    output = lab.run("attach", "check", succeeds=False)

    said = dict(re.findall(r"Meter pc/(\w+) is not usable: (.*?)(?= Meter pc/| Origin| PLAY)", output))
    assert {name: cause for name, (_keys, cause) in faults.items() if cause not in said.get(name, "")} == {}, output
    assert "fine" not in said
    assert "hush" not in output


def test_a_counter_that_stands_still_on_one_node_stops_all(lab, tmp_path):
    trees.rapl(tmp_path / "virtual", "intel-rapl:0", "package-0")
    lab.node("virtual", [{"name": "cpu", "type": "rapl"}])
    lab.node("fine", [{"name": "cpu", "type": "estimate"}])

    output = lab.run("attach", "check", succeeds=False)

    assert "Meter virtual/cpu is not usable: it reads 0 W" in output
    assert "Keep what was registered" not in output
