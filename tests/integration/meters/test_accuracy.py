"""Sources whose true energy is known, over a 30 s window."""

import json
import math
import subprocess
import sys
import time

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from support import meter_devices as devices
from support import sensor_trees as trees
from support.ansible import ROOT

SECONDS = 30
WRAP_J = 400

# What a runner does on a node whose clock is off: it compares clocks, and stamps the window by its own.
ON_THE_NODE = """
import json, sys, time
from ansible_collections.joulelab.storage.plugins.module_utils._influx import clock
offset_s, error_s = min((clock.measure(sys.argv[1]) for attempt in range(2)), key=lambda found: found[1])
print(json.dumps({"type": "clock", "host": "ahead", "at": time.time(), "offset_s": offset_s, "error_s": error_s}))
"""


def test_joules_are_within_half_a_percent_also_with_the_clock_off(lab, stack, tmp_path):
    origin, step_at = time.time(), math.inf

    def wave():
        return 50 + 30 * math.sin((time.time() - origin) * 2 * math.pi / 13)

    def wave_joules(at):
        return 50 * (at - origin) - 30 * 13 / (2 * math.pi) * (math.cos((at - origin) * 2 * math.pi / 13) - 1)

    pages = {
        "/wave": lambda: {"w": wave()},
        "/step": lambda: {"w": 60 if time.time() > step_at else 40},
        "/counter": lambda: {"wh": wave_joules(time.time()) % WRAP_J / 3600},
    }
    address = stack.enter_context(devices.web(pages))
    path = trees.rapl(tmp_path / "level", "intel-rapl:0", "package-0", WRAP_J * 10**6)
    stack.enter_context(trees.live(path, lambda: int(wave_joules(time.time()) % WRAP_J * 1e6)))
    http = {"type": "http", "period": "500ms"}
    counter = {"address": f"{address}/counter", "joules": "wh", "scale": 3600, "wraps_at": WRAP_J / 3600}
    meters = [{"name": name, **http, "address": f"{address}/{name}", "watts": "w"} for name in ("wave", "step")]
    meters.append({"name": "counter", **http, **counter})
    lab.node("ahead", meters)
    entities = {
        "sensor.power": ("kW", lambda: wave() / 1000),
        "sensor.energy": ("kWh", lambda: wave_joules(time.time()) / 3.6e6),
    }
    home = {
        "type": "home_assistant",
        "address": stack.enter_context(devices.home_assistant(entities, "t")),
        "token": "t",
    }
    owned = [{"name": entity, **home, "entity": entity} for entity in entities]
    owned.append({"name": "kasa", "type": "kasa", "address": stack.enter_context(devices.kasa(wave))})
    owned.append(
        {"name": "quarch", "type": "quarch", "address": stack.enter_context(devices.quarch(wave)), "disk": "ssd"}
    )
    lab.node("level", [{"name": "rapl", "type": "rapl"}, *meters, *owned], joulelab_disks=[{"name": "ssd"}])
    lab.run("attach", "check")

    start = time.time()
    end, step_at = start + SECONDS, start + 11.3
    argv = ["faketime", "-f", "+5s", sys.executable, "-c", ON_THE_NODE, lab.database().url]
    clock = json.loads(subprocess.run(argv, cwd=ROOT / "collections", capture_output=True, check=True).stdout)
    assert clock["offset_s"] == pytest.approx(-5, abs=clock["error_s"])
    same = {**clock, "host": "level", "offset_s": 0}
    records = {
        "ahead": [clock, lab.window("ahead", start + 5, end + 5)],
        "level": [same, lab.window("level", start, end, 2)],
    }
    bundle = lab.bundle(records)
    lab.run("collect", "stop", meters_bundle=bundle.path)  # which waits for the window's end

    truth = dict.fromkeys(
        ("wave", "counter", "rapl", *(meter["name"] for meter in owned)), wave_joules(end) - wave_joules(start)
    )
    truth["step"] = 40 * 11.3 + 60 * (SECONDS - 11.3)
    rows = summarize([bundle]).runs
    assert len(rows) == 11
    assert [row["joules"] for row in rows] == [pytest.approx(truth[row["meter"]], rel=0.005) for row in rows]
