"""Meters that are slow, coarse, quiet or partly gone, and the playbook that shows how a meter behaves."""

import json
import os
import re
import shutil
import threading
import time

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._bundle.names import meter_from
from ansible_collections.joulelab.storage.plugins.module_utils._readers import kasa, scpi
from ansible_collections.joulelab.storage.plugins.plugin_utils._meters import catalog, health
from support import meter_daemons as daemons
from support import meter_devices as devices
from support import sensor_trees as trees
from support.ansible import playbook
from support.machine import processes_naming, wait_for


@pytest.mark.full
def test_slow_quiet_and_partly_gone_meters_keep_reporting(lab, stack, tmp_path):
    start = stack.enter_context
    bmc = start(
        devices.web(
            {
                "/redfish/v1/Chassis/1/Power": lambda: (
                    time.sleep(3.5) or {"PowerControl": [{"PowerConsumedWatts": 200 + 26 * (int(time.time() / 5) % 2)}]}
                )
            }
        )
    )
    lagging = start(devices.web({"/": lambda: {"w": 100 + 5 * (int(time.time() / 1.5) % 3)}}))
    outlets = {f".1.3.6.1.4.1.318.1.1.26.9.4.3.1.7.{number}": watts for number, watts in ((1, 70), (2, 0))}
    broker, checked = start(daemons.mosquitto(tmp_path, {})), threading.Event()

    def until_checked():
        while not checked.wait(0.5):
            daemons.publish(broker, "plug", "42")

    publisher = threading.Thread(target=until_checked)
    publisher.start()
    stack.callback(lambda: (checked.set(), publisher.join()))
    start(
        trees.live(
            trees.rapl(tmp_path / "pc", "intel-rapl:0", "package-0"), lambda: int(time.monotonic() % 1000 * 30e6)
        )
    )
    second = trees.rapl(tmp_path / "pc", "intel-rapl:1", "package-1")
    meters = [
        {"name": "cpu", "type": "rapl"},
        {"name": "bmc", "type": "redfish", "address": f"http://{bmc}"},
        {"name": "slow", "type": "http", "address": f"{lagging}/", "watts": "w", "period": "500ms", "resolution_w": 1},
        {"name": "pdu", "type": "apc", "address": start(daemons.snmpd(tmp_path, outlets, "public")), "outlets": [1, 2]},
        {"name": "zigbee", "type": "mqtt", "address": broker, "topic": "plug", "reading": "change", "period": "1s"},
    ]
    lab.node("pc", meters, telegraf_flush_seconds=1)

    output = lab.run("attach", "check")

    assert re.search(r"pc/slow had a new value only every 1\.\d+ s, where 0.5 s is declared", output), output
    assert "pc/slow moved in steps of 5 W" in output
    assert "pc/pdu reads 0 W on outlet 2" in output
    checked.set()
    shutil.rmtree(second.parent)  # the second socket goes offline
    since, found = time.time() + 2, [meter_from(lab.meters[f"pc/{name}"]) for name in ("cpu", "zigbee")]
    wait_for(lambda: all(health.recent(lab.database(), found, since).values()))
    samples = health.recent(lab.database(), found, since)
    assert (list(samples["pc/cpu"]), samples["pc/zigbee"]["value"][-1][1]) == (["package-0"], 42)
    assert health._reports(found[0], samples["pc/cpu"], since)


@pytest.mark.full
def test_the_playbook_shows_the_lag_and_a_plug_that_feeds_another_machine(lab, stack, tmp_path):
    loaded = []

    def late():
        if processes_naming("\0while :; do :; done"):
            loaded.append(time.time())
        return {"w": 50 if loaded and loaded[0] + 1.5 < time.time() < loaded[-1] + 1.5 else 20}

    address = stack.enter_context(devices.web({"/late": late, "/other": {"w": 33}}))
    http = {"type": "http", "watts": "w", "period": "250ms"}
    lab.node("pc", [{"name": name, **http, "address": f"{address}/{name}"} for name in ("late", "other")])
    variables = {**lab.variables, "joulelab_state_dir": tmp_path / "state"}
    (tmp_path / "lab.json").write_text(json.dumps({"nodes": {"hosts": lab.nodes, "vars": variables}}, default=str))

    output = playbook("meters", "-i", tmp_path / "lab.json", meters_burst_seconds=5)

    lag = re.search(r"pc/late: [^:]*20 W at rest and 50 W with load on pc, lag ([\d.]+) s", output)
    assert lag, output
    assert 1.3 < float(lag[1]) < 3
    assert ("pc/other did not rise" in output, "pc/late did not rise" in output) == (True, False)
    assert not lab.processes()


@pytest.mark.skipif(os.geteuid() != 0, reason="the port mapper's port takes root")
def test_a_yokogawa_is_asked_over_vxi_11():
    with devices.vxi11_analyser("57.25E+00", "127.0.31.10"):
        entry = catalog.checked({"name": "m", "type": "scpi", "address": "127.0.31.10"})
        readings = scpi.read(catalog.build(entry, "pc", "store").job)
        assert next(readings)[0][1] == {"watts": 57.25}
        readings.close()


def test_a_kasa_plug_is_found_by_its_host_alone():
    with devices.kasa(lambda: 63.499, host="127.0.31.11"):
        entry = catalog.checked({"name": "m", "type": "kasa", "address": "127.0.31.11"})
        readings = kasa.read(catalog.build(entry, "pc", "store").job)
        assert next(readings)[0][1] == {"0": 63.499}
        readings.close()


@pytest.mark.parametrize(("version", "blamed"), [("0.10.2", True), ("0.11.0.1", False)])
def test_an_old_python_kasa_is_named_when_a_plug_fails(monkeypatch, version, blamed):
    async def fail(_self):  # as 0.10.2 does with a P110
        raise OSError("get_emeter_data: UNKNOWN_METHOD_ERROR")

    monkeypatch.setattr("kasa.__version__", version)
    monkeypatch.setattr("kasa.iot.modules.emeter.Emeter.get_status", fail)
    with devices.kasa(lambda: 1) as address, pytest.raises(Exception, match="UNKNOWN_METHOD_ERROR") as raised:
        next(
            kasa.read(
                catalog.build(catalog.checked({"name": "m", "type": "kasa", "address": address}), "pc", "store").job
            )
        )
    assert (f"python-kasa {version} cannot read most Tapo plugs" in str(raised.value)) == blamed
