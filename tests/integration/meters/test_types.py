"""Every meter type, through the real Telegraf and InfluxDB into a bundle and its summary."""

import csv
import gzip
import json
import math
import os
import ssl
import subprocess
import threading
import time

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from support import meter_daemons as daemons
from support import meter_devices as devices
from support import sensor_trees as trees
from support.ansible import environment

ODD = 'pl ug, "é" l\'un=${HOME} $$ #1'
PASSWORD = 'pä"ss ${HOME}\\#'
APC, RARITAN = ".1.3.6.1.4.1.318.1.1", ".1.3.6.1.4.1.13742.6"


def program(folder, name, output):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\ncat <<'END'\n{output}\nEND\n")
    (folder / name).chmod(0o755)


def measured(lab, seconds):
    """The rows of runs.csv for one window, by meter id."""
    lab.run("attach", "check")
    start = time.time()
    time.sleep(seconds)
    records = {name: [lab.window(name, start, start + seconds)] for name in lab.nodes}
    bundle = lab.bundle(records)
    lab.run("collect", "stop", meters_bundle=bundle.path)
    assert not lab.processes()
    assert not list(lab.memory.iterdir())
    return bundle, {row["meter"]: row for row in summarize([bundle]).runs}


def test_sensors_on_the_node(lab, stack, tmp_path):
    root = tmp_path / "pc"
    began = time.time()
    zones = {"0": ("package-0", 30), "0:0": ("core", 20), "0:1": ("dram", 4), "1": ("psys", 70), "a": ("package-1", 25)}
    for zone, (name, watts) in {
        **{f"intel-rapl:{k}": v for k, v in zones.items()},
        "intel-rapl-mmio:0": zones["0"],
    }.items():
        stack.enter_context(
            trees.live(trees.rapl(root, zone, name), lambda w=watts: int((time.time() - began) * w * 1e6))
        )
    trees.hwmon(root, 0, "1-0040", name="ina226", power1_input=5_250_000, in1_input=5000, curr1_input=1)
    rails = {"in1_label": "VDD_IN", "in1_input": 5000, "curr1_input": 1500, "in2_label": "VDD_SOC", "in2_input": 5000}
    trees.hwmon(root, 1, "1-0041", name="ina3221", curr2_input=200, in4_input=8, curr4_input=1700, **rails)
    trees.hwmon(root, 2, "ACPI000D:00", name="power_meter")
    trees.write(root, "devices/ACPI000D:00", power1_average=180_000_000, power1_average_interval=1000)
    ampere = {"power1_label": "CPU power", "power1_input": 40e6, "power2_label": "IO power", "power2_input": 12e6}
    trees.hwmon(root, 3, "APMC0D29:00", name="apm_xgene", temp1_input=51500, **ampere)
    altra = {"CORE VRD": 60, "SoC": 15, "DIMM VRD1": 9, "DIMM VRD2": 8, "RCA VRD": 2}
    files = {f"power{n}_label": f"power{n} {label}" for n, label in enumerate(altra, 1)}
    files |= {f"power{n}_input": watts * 10**6 for n, watts in enumerate(altra.values(), 1)}
    trees.hwmon(root, 4, "smpro-hwmon.0", name="smpro_hwmon", **files)
    jetson = {"rail_name_0": "POM_5V_IN", "in_power0_input": 4500, "rail_name_1": "POM_5V_GPU", "in_power1_input": 900}
    nano = trees.write(root, "devices/6-0040/iio:device0", name="ina3221x", **jetson)
    (trees.write(root, "bus/iio/devices") / nano.name).symlink_to(nano)
    battery = {"type": "Battery", "status": "Discharging", "voltage_now": 12_000_000, "current_now": -750_000}
    trees.write(root, "class/power_supply/BAT0", **battery)
    trees.write(root, "devices/system/cpu/cpu0/cpufreq", scaling_cur_freq=1200000)
    trees.write(root, "devices/platform/soc@107c000000/soc@107c000000:firmware", get_throttled="50004")
    pmic = [
        " VDD_CORE_A current(7)=4.00000000A",
        "  3V3_SYS_A current(1)=0.10000000A",
        "  3V3_SYS_V volt(9)=3.30000000V",
    ]
    program(tmp_path / "bin", "vcgencmd", "\n".join([*pmic, " VDD_CORE_V volt(15)=0.9000V", " EXT5V_V volt(24)=5.06V"]))
    dcmi = "    Instantaneous power reading:    156 Watts\n    Minimum during sampling period:    8 Watts\n"
    program(tmp_path / "bin", "ipmitool", dcmi + "    Power reading state is:    activated")
    lab.environment = environment()
    lab.environment["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{lab.environment['PATH']}"
    (tmp_path / "ups").write_text(
        "echo ups,side=in,status_$(date +%s)=true load=1500i"
    )  # as inputs.upsd has its status
    own = f"[[inputs.exec]]\ncommands = ['sh {tmp_path}/ups']\ndata_format = 'influx'"
    wanted = [
        ({"type": "rapl"}, "cpu", 55),
        ({"type": "rapl", "scope": "dram"}, "dram", 4),
        ({"type": "rapl", "zones": ["package", "dram"]}, "cpu", 59),
        ({"type": "rapl", "zones": ["psys"]}, "board", 70),
        ({"type": "hwmon", "chip": "ina226", "disk": "ssd"}, "disk", 5.25),
        ({"type": "hwmon", "chip": "ina3221"}, "board", 7.5),
        ({"type": "hwmon", "device": "1-0041", "rails": ["VDD_SOC"], "scope": "cpu"}, "cpu", 1),
        ({"type": "hwmon", "chip": "power_meter"}, "wall", 180),
        ({"type": "hwmon", "chip": "apm_xgene"}, "cpu", 52),
        ({"type": "battery"}, "board", 9),
        ({"type": "pmic", "scale": 2, "offset_w": 0.5}, "board", 8.36),
        ({"type": "ipmi"}, "wall", 156),
        ({"type": "estimate", "idle_watts": 7, "watts_per_cpu": 0}, "board", 7),
        ({"type": "telegraf", "input": own, "watts": "load", "tags": {"side": "in"}, "scale": 0.1}, "wall", 150),
        ({"type": "hwmon", "chip": "smpro_hwmon"}, "cpu", 75),
        ({"type": "hwmon", "chip": "smpro_hwmon", "scope": "dram"}, "dram", 17),
        ({"type": "hwmon", "device": "6-0040"}, "board", 4.5),
    ]
    meters = [{"name": f"{ODD}{index}", "period": "1s", **keys} for index, (keys, *_rest) in enumerate(wanted)]
    for index, meter in enumerate(meters):  # a live file serves one reader at a time
        meter["interval"] = f"{500 + 37 * index}ms"
    lab.node("pc", meters, joulelab_disks=[{"name": "ssd"}], telegraf_conditions_seconds=1)

    bundle, rows = measured(lab, 6)

    found = [(rows[meter["name"]]["scope"], rows[meter["name"]]["watts"]) for meter in meters]
    assert found == [(scope, pytest.approx(watts, rel=0.05)) for _keys, scope, watts in wanted]
    assert [row["meter"] for row in rows.values() if row["origin"] == "estimated"] == [f"{ODD}12"]
    with gzip.open(next(bundle.conditions_dir("pc").iterdir()), "rt") as stream:
        conditions = {(row["quantity"], row["source"]): float(row["value"]) for row in csv.DictReader(stream)}
    assert 0 <= conditions["busy_percent", "cpu0"] <= 100
    assert conditions["frequency_khz", "cpu0"] == 1200000
    assert conditions["temperature_c", "apm_xgene-APMC0D29:00"] == 51.5
    assert conditions["throttled", "firmware"] == 4


def _old_bmc(folder):
    """It has only RSA key exchange, and gives PowerControl as Cisco does."""
    pem = folder / "bmc.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=bmc"]
    subprocess.run([*request, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    tls.maximum_version = ssl.TLSVersion.TLSv1_2
    tls.set_ciphers("AES128-GCM-SHA256")
    return devices.web({"/redfish/v1/Chassis/1/Power": {"PowerControl": {"PowerConsumedWatts": 324}}}, tls=tls)


def _web_meters(start):
    clamps = {"em:0": {"a_act_power": 10, "b_act_power": 20, "c_act_power": 40, "total_act_power": 70}}
    three = {"/shelly": {"gen": 2}, "/rpc/Shelly.GetStatus": clamps}
    first = {"/shelly": {"type": "SHPLG-S"}, "/status": {"meters": [{"power": 41.5, "is_valid": True}]}}
    second = {"/shelly": {"gen": 2}, "/rpc/Shelly.GetStatus": {"switch:0": {"apower": 20}, "switch:1": {"apower": 2.5}}}
    chassis = {
        "/redfish/v1/Chassis/1/Power": {"PowerControl": [{"PowerConsumedWatts": 344}]},
        "/redfish/v1/Chassis/1U/EnvironmentMetrics": {"PowerWatts": {"Reading": 374}},
    }
    login = {"username": "admin", "password": PASSWORD}
    bmc = {"type": "redfish", "address": "http://" + start(devices.web(chassis, ("admin", PASSWORD))), **login}
    plain = start(devices.web({"/now?k=1": {"phases": [{"u": "230.0", "i": 0.5}]}}))
    product = {"type": "http", "address": f"{plain}/now?k=1", "volts": "phases.0.u", "amps": "phases.0.i"}

    def tasmota(power):
        pages = {"/cm?cmnd=Status%2010": {"StatusSNS": {"ENERGY": {"Power": power}}}}
        plug = devices.web(pages, ("admin", PASSWORD), headers=lambda host: {"Referer": f"http://{host}/"})
        return {"type": "tasmota", "address": start(plug), "password": PASSWORD}

    def shelly(pages, **options):
        return {"type": "shelly", "address": start(devices.web(pages, ("admin", PASSWORD), **options)), **login}

    return {
        "shelly 1": (shelly(first), 41.5),
        "shelly 2": ({**shelly(second, digest=True), "outlets": [0, 1]}, 22.5),
        "shelly 3EM": (shelly(three), 70),
        "shelly 3EM clamps": ({**shelly(three), "outlets": [0, 1]}, 30),
        "kasa strip": (
            {"type": "kasa", "address": start(devices.kasa(lambda: 1, lambda: 20, lambda: 4.5)), "outlets": [2, 3]},
            24.5,
        ),
        "tasmota": (tasmota(63), 63),
        "tasmota dual": ({**tasmota([10, 7]), "outlets": [2]}, 7),
        "redfish": (bmc, 344),
        "redfish new": ({**bmc, "chassis": "1U", "resource": "EnvironmentMetrics"}, 374),
        "apparent": (product, 115),
        "corrected": ({**product, "power_factor": 0.8}, 92),
    }


def _snmp_meters(start, folder):
    values = {f"{APC}.26.9.4.3.1.7.3": 110, f"{APC}.26.9.4.3.1.7.4": 95, f"{APC}.26.4.3.1.5.1": 52}
    values |= {f"{APC}.12.1.16.0": 480, f"{RARITAN}.5.2.3.1.4.1.1.5": 900, f"{RARITAN}.3.3.4.1.7.1.1.5": 0}
    values |= {f"{RARITAN}.5.4.3.1.4.1.2.5": 1234, f"{RARITAN}.3.5.4.1.7.1.2.5": 1, f"{RARITAN}.5.4.3.1.4.1.2.6": 1500}
    pdu = {"address": start(daemons.snmpd(folder, values, "readers")), "community": "readers"}
    third = {"address": pdu["address"], "username": "lab", "password": "authentic", "privacy_password": "secretive"}
    return {
        "apc outlets": ({"type": "apc", **pdu, "outlets": [3, 4]}, 205),
        "apc unit": ({"type": "apc", **pdu}, 520),
        "apc old": ({"type": "apc", **pdu, "mib": "rpdu", "version": 1}, 480),
        "raritan inlet": ({"type": "raritan", **pdu}, 900),
        "raritan outlet": ({"type": "raritan", **pdu, "outlets": [2]}, 123.4),
        "snmp": ({"type": "snmp", **third, "watts": f"{APC}.12.1.16.0", "scale": 0.1}, 48),
    }


def _relayed(stack, folder):
    server = stack.enter_context(daemons.Influx(folder))
    done = threading.Event()

    def feed():
        while not done.wait(0.5):
            server.client("node").write([r"rack\ 1,socket=l'un\,é load\ W=77", r"rack\ 1,socket=other load\ W=5"])

    feeder = threading.Thread(target=feed)
    feeder.start()
    stack.callback(lambda: (done.set(), feeder.join()))
    login = {"username": "reader", "password": server.credentials["reader"], "database": server.database}
    series = {"measurement": "rack 1", "tags": {"socket": "l'un,é"}, "watts": "load W", "delay_s": 2}
    return {"type": "influxdb", "address": server.url, **login, **series}


def test_meters_on_the_network(lab, stack, tmp_path):
    start = stack.enter_context
    broker = start(daemons.mosquitto(tmp_path, {"plug/power": "12.5", "tele/SENSOR": '{"ENERGY": {"Power": 33}}'}))
    bmc = start(daemons.ipmi_sim(tmp_path, {"PS1 Input": 120, "PS2 Input": 84}, "ipmi-secret"))
    ipmi = {"address": bmc, "username": "lab", "password": "ipmi-secret", "cipher_suite": 3}
    # 325 V through a 100:1 probe, and 1 A lagging by 60 degrees through a Hall sensor of 0.185 V/A around 2.5 V.
    scope = devices.oscilloscope(
        {1: lambda t: 3.25 * math.sin(t), 2: lambda t: 2.5 + 0.185 * math.sin(t - math.pi / 3)}, 2e-4
    )
    probes = {"volts": {"channel": 1, "scale": 100}, "amps": {"channel": 2, "offset": -2.5, "scale": 1 / 0.185}}
    wanted = {
        **_web_meters(start),
        **_snmp_meters(start, tmp_path),
        "ipmi": ({"type": "ipmi", **ipmi, "sensors": ["PS1 Input", "PS2 Input"]}, 204),
        "modbus": ({"type": "modbus", "address": start(devices.modbus({12: 61.5, 14: 8})), "watts": [12, 14]}, 69.5),
        "mqtt": ({"type": "mqtt", "address": broker, "topic": "plug/power"}, 12.5),
        "mqtt json": ({"type": "mqtt", "address": broker, "topic": "tele/SENSOR", "watts": "ENERGY.Power"}, 33),
        "analyser": ({"type": "scpi", "address": start(devices.analyser("57.25E+00"))}, 57.25),
        "old bmc": ({"type": "redfish", "address": start(_old_bmc(tmp_path)), "validate_certs": False}, 324),
        "oscilloscope": ({"type": "scpi", "address": start(scope), **probes}, 81.25),
        ODD: (_relayed(stack, tmp_path / "theirs"), 77),
    }
    lab.node("pc", [{"name": name, "period": "1s", **keys} for name, (keys, _watts) in wanted.items()])

    bundle, rows = measured(lab, 5)

    assert {name: row["watts"] for name, row in rows.items()} == {
        name: pytest.approx(watts, rel=0.001) for name, (_keys, watts) in wanted.items()
    }
    assert {row["scope"] for row in rows.values()} == {"wall"}
    assert [meter.name for meter in bundle.meters if meter.apparent] == ["apparent", "apc old"]
    manifest = json.dumps(bundle.manifest, ensure_ascii=False)
    assert not [word for word in ("ss ${HOME}", "readers", "authentic", "secretive", "ipmi-secret") if word in manifest]
