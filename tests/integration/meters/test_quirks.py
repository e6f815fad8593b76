"""One habit of a real device in each test, through the real Telegraf alone: no Ansible and no InfluxDB."""

import json
import os
import re
import shutil
import ssl
import subprocess
import time
import tomllib
from datetime import UTC, datetime, timedelta

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._influx.client import Client
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.module_utils._provision import sensors
from ansible_collections.joulelab.storage.plugins.module_utils._readers import scpi, shelly
from ansible_collections.joulelab.storage.plugins.plugin_utils._meters import health, lab
from ansible_collections.joulelab.storage.plugins.plugin_utils._meters.telegraf import config
from support import meter_daemons as daemons
from support import meter_devices as devices
from support import sensor_trees as trees
from support.machine import wait_for

POWER = "/redfish/v1/Chassis/1/Power"
DCMI = "    Instantaneous power reading:     156 Watts\n    Power reading state is:     activated"


class Bench:
    """One meter, on a node whose sysfs is `folder`."""

    def __init__(self, folder, stack):
        self.folder, self.start = folder, stack.enter_context
        for name in ("bin", "run", "spool"):
            (folder / name).mkdir()

    def describe(self, **keys):
        found = sensors.probe(self.folder, [])
        found["pmic"] = {"program": str(self.folder / "bin/vcgencmd"), "reply": "current("}
        [self.source] = lab.of_node([{"name": "m", **keys}], [], "store", "pc", ["pc"], found)
        return self.source

    def program(self, name, script):
        (self.folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / "bin" / name).chmod(0o755)

    def poll(self, **keys):
        class Sink(devices.Web):
            def do_POST(self):
                self.rfile.read(int(self.headers.get("Content-Length", 0)))
                self.answer(204)

        source = self.describe(**{"interval": "200ms", **keys})
        database = Client(f"http://{self.start(devices.serving(Sink))}", "lab")
        (self.folder / "telegraf.conf").write_text(config.render(config.Agent("pc", [source], database, 0.2, 1000, 1)))
        argv = ["env", "-C", self.folder / "run", daemons.built_telegraf(), "--config", self.folder / "telegraf.conf"]
        path = f"{self.folder / 'bin'}:{os.environ['PATH']}"
        self.start(daemons.running(["env", f"PATH={path}", *argv], JOULELAB_DOLLAR="$"))

    def _lines(self, name):
        path = self.folder / name
        return path.read_text().split("\n")[:-1] if path.exists() else []

    def errors(self):
        return [line for line in reversed(self._lines("run/log")) if " E! " in line and self.source.key in line]

    def points(self):
        """Channel, value and epoch seconds."""
        found = (re.search(r"channel=(.*?),meter=.* \w+=(\S+) (\d+)", line) for line in self._lines("spool/points.lp"))
        return [(match[1], float(match[2]), int(match[3]) / 1e9) for match in found]

    def watts(self, polls=1):
        """The sum of the channels, once each has that many values."""
        count = len(self.source.channels)
        wait_for(lambda: len(self.points()) >= polls * count or self.errors())
        assert self.errors() == []
        return sum({channel: value for channel, value, _time in self.points()}.values())

    def complaint(self):
        wait_for(self.errors)
        time.sleep(0.5)
        return health.why_silent(self.source.meter, True, self.errors())


@pytest.fixture
def bench(tmp_path, stack):
    return Bench(tmp_path, stack)


@pytest.mark.parametrize(("keys", "watts"), [({}, 75), ({"scope": "cpu"}, 75), ({"scope": "dram"}, 17)])
def test_an_ampere_altra_has_the_drivers_name_and_labels(bench, keys, watts):
    rails = {"CORE VRD": 60, "SoC": 15, "DIMM VRD1": 9, "DIMM VRD2": 8, "RCA VRD": 2}
    files = {f"power{n}_label": f"power{n} {label}" for n, label in enumerate(rails, 1)}
    files |= {f"power{n}_input": value * 10**6 for n, value in enumerate(rails.values(), 1)}
    trees.hwmon(bench.folder, 0, "smpro-hwmon.0", name="smpro_hwmon", **files)
    bench.poll(type="hwmon", **keys, **({"chip": "smpro_hwmon"} if keys else {}))
    assert bench.watts() == pytest.approx(watts)


def test_jetpack_4_has_its_rails_among_the_iio_devices(bench):
    rails = {"rail_name_0": "POM_5V_IN", "in_power0_input": 4500, "rail_name_1": "POM_5V_GPU", "in_power1_input": 900}
    chip = trees.write(bench.folder, "devices/6-0040/iio:device0", name="ina3221x", **rails)
    (trees.write(bench.folder, "bus/iio/devices") / chip.name).symlink_to(chip)
    bench.poll(type="hwmon")
    assert bench.watts() == pytest.approx(4.5)


def test_a_raspberry_pi_5_has_its_throttling_flag_under_another_bus(tmp_path):
    trees.write(tmp_path, "devices/platform/soc@107c000000/soc@107c000000:firmware", get_throttled="50004")
    assert [item["kind"] for item in sensors.probe(tmp_path, [])["conditions"]] == ["firmware_flags"]


def test_rapl_goes_on_when_a_socket_goes_offline(bench):
    zones = [trees.rapl(bench.folder, f"intel-rapl:{n}", f"package-{n}") for n in (0, 1)]
    bench.poll(type="rapl")
    bench.watts()
    shutil.rmtree(zones[1].parent)
    since = time.time() + 0.5
    later = wait_for(lambda: {channel for channel, _value, at in bench.points() if at > since}, 30)
    assert later == {"package-0"}


def test_an_old_apc_is_marked_as_apparent_and_coarse(bench):
    meter = bench.describe(type="apc", address="pdu.example.org", mib="rpdu").meter
    assert (meter.apparent, meter.resolution_w) == (True, 23)


def test_an_apc_that_reads_zero_is_explained(bench):
    assert "below 0.3 to 1 A" in health.implausible(bench.describe(type="apc", address="pdu.example.org").meter, 0)


def test_a_retained_message_is_not_stored(bench):
    broker = bench.start(daemons.mosquitto(bench.folder, {}, {"plug": "50"}))
    bench.poll(type="mqtt", address=broker, topic="plug")
    wait_for(lambda: daemons.publish(broker, "plug", "42") or time.sleep(0.2) or bench.points())
    assert {value for _channel, value, _time in bench.points()} == {42}


def test_a_plug_that_publishes_only_changes_holds_its_value(bench):
    broker = bench.start(daemons.mosquitto(bench.folder, {}))
    bench.poll(type="mqtt", address=broker, topic="plug", reading="change")
    wait_for(lambda: daemons.publish(broker, "plug", "42") or time.sleep(0.2) or bench.points())
    since = time.time() + 1
    assert wait_for(lambda: {value for _channel, value, at in bench.points() if at > since}, 30) == {42}


def test_an_oscilloscope_does_not_have_its_probe_scaled_twice(bench):
    address = bench.start(devices.oscilloscope({1: lambda _phase: 2, 2: lambda _phase: 1}, probe=10))

    def watts(**volts):
        job = bench.describe(type="scpi", address=address, volts={"channel": 1, **volts}, amps={"channel": 2}).job
        return next(scpi.read(job))[0][1]["watts"]

    assert watts() == pytest.approx(2)
    with pytest.raises(JoulelabError, match="leave `scale` out"):
        watts(scale=10)


@pytest.mark.parametrize(("outlets", "watts"), [(None, [70]), ([0], [10]), ([1, 2], [20, 40])])
def test_a_shelly_pro_3em_has_one_component_for_three_clamps(bench, outlets, watts):
    clamps = {"em:0": {"a_act_power": 10, "b_act_power": 20, "c_act_power": 40, "total_act_power": 70}}
    address = bench.start(devices.web({"/shelly": {"gen": 2}, "/rpc/Shelly.GetStatus": clamps}))
    job = bench.describe(type="shelly", address=address, outlets=outlets).job
    assert list(next(shelly.read(job))[0][1].values()) == watts


def test_tasmota_answers_without_setoption128(bench):
    pages = {"/cm?cmnd=Status%2010": {"StatusSNS": {"ENERGY": {"Power": 63}}}}
    plug = devices.web(pages, headers=lambda host: {"Referer": f"http://{host}/"})
    bench.poll(type="tasmota", address=bench.start(plug))
    assert bench.watts() == 63


def test_cisco_gives_power_control_as_an_object(bench):
    address = bench.start(devices.web({POWER: {"PowerControl": {"PowerConsumedWatts": 324}}}))
    bench.poll(type="redfish", address=f"http://{address}")
    assert bench.watts() == 324


@pytest.mark.parametrize(("resource", "watts"), [("Power", 344), ("EnvironmentMetrics", 374)])
def test_the_standards_own_redfish_replies_are_read(bench, reference_data, resource, watts):
    reply = (reference_data / f"meter-replies/redfish_{resource}.json").read_bytes()
    address = bench.start(devices.web({f"/redfish/v1/Chassis/1/{resource}": reply}))
    bench.poll(type="redfish", address=f"http://{address}", resource=resource)
    assert bench.watts() == watts


def test_a_slow_redfish_is_waited_for(bench):
    page = {POWER: lambda: time.sleep(3.5) or {"PowerControl": [{"PowerConsumedWatts": 200}]}}
    bench.poll(type="redfish", address=f"http://{bench.start(devices.web(page))}")
    assert bench.watts() == 200


def test_an_old_bmc_offers_only_rsa_key_exchange(bench):
    pem = bench.folder / "bmc.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=bmc"]
    subprocess.run([*request, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    tls.maximum_version = ssl.TLSVersion.TLSv1_2
    tls.set_ciphers("AES128-GCM-SHA256")
    address = bench.start(devices.web({POWER: {"PowerControl": [{"PowerConsumedWatts": 324}]}}, tls=tls))
    bench.poll(type="redfish", address=address, validate_certs=False)
    assert bench.watts() == 324


def ipmitool(bench, refusal, unless, **keys):
    """An ipmitool that fails with `refusal` unless it is given `unless`. Returns its levels so far."""
    script = f'echo "$*" >>{bench.folder}/calls\ncase "$*" in *"{unless}"*) echo "{DCMI}"; exit ;; esac'
    bench.program("ipmitool", f"{script}\nprintf '\\n    {refusal}\\n' >&2\nexit 1")
    bench.poll(type="ipmi", address="127.0.0.1", username="lab", password="hush", **keys)
    return lambda: set(re.findall(r"-L (\w+)", (bench.folder / "calls").read_text()))


X10 = "DCMI request failed because: Insufficient privilege level (d4)"


def test_a_supermicro_x10_is_asked_again_as_an_operator(bench):
    ipmitool(bench, X10, unless="-L OPERATOR")
    assert bench.watts() == 156


def test_a_bmc_that_answers_a_user_is_never_asked_for_more(bench):
    levels = ipmitool(bench, X10, unless="-L ")
    assert (bench.watts(), levels()) == (156, {"USER"})


@pytest.mark.parametrize(
    ("refusal", "keys"), [(X10, {"privilege": "user"}), ("Error: Unable to establish IPMI v2 / RMCP+ session", {})]
)
def test_a_stated_privilege_or_a_refused_login_is_not_raised_and_the_cause_is_told(bench, refusal, keys):
    levels = ipmitool(bench, refusal, unless="-L OPERATOR", **keys)
    assert refusal in bench.complaint()
    assert levels() == {"USER"}


def test_a_slow_ipmi_is_waited_for(bench):
    bench.program("ipmitool", f'sleep 5.5; echo "{DCMI}"')
    bench.poll(type="ipmi", address="127.0.0.1", interval="2s")
    assert bench.watts() == 156


@pytest.mark.parametrize("keys", [{"type": "pmic"}, {"type": "ipmi", "address": "bmc.example.org"}])
def test_no_command_is_a_string_which_telegraf_1_39_deprecates(bench, keys):
    agent = config.Agent("pc", [bench.describe(**keys)], Client("http://store.example.org", "lab"), 1, 1000, 1)
    inputs = tomllib.loads(config.render(agent))["inputs"]
    assert "exec" not in inputs
    assert [type(table["command"]) for table in inputs["execd"]] == [list]


def test_a_recorded_reply_of_the_raspberry_pi_5_is_summed(bench, reference_data):
    reply = reference_data / "meter-replies/rpi5_pmic_read_adc.txt"
    read = {name: float(value) for name, value in re.findall(r"(\w+) \w+\(\d+\)=([\d.]+)", reply.read_text())}
    bench.program("vcgencmd", f"cat {reply}")
    bench.poll(type="pmic")
    assert bench.watts() == pytest.approx(sum(read[name] * read[f"{name[:-1]}V"] for name in read if name[-1] == "A"))


def test_a_ups_goes_on_when_its_status_tags_change(bench):
    """Telegraf's upsd has a tag for each flag that is set."""
    flags = iter(["status_OL"] * 3 + ["status_OB", "status_TRIM=true,status_OL"] * 1000)
    page = {"/": lambda: f"upsd,ups_name=rack,{next(flags)}=true real_power=150".encode()}
    own = f"[[inputs.http]]\nurls = ['http://{bench.start(devices.web(page))}/']\ndata_format = 'influx'"
    bench.poll(type="telegraf", host="collector", input=own, watts="real_power")
    assert bench.watts(polls=6) == 150


@pytest.mark.parametrize(("unit", "state"), [("W", 63.5), ("kW", 0.0635), ("mW", 63500)])
def test_home_assistant_gives_power_in_the_entitys_unit(bench, unit, state):
    address = bench.start(devices.home_assistant({"sensor.plug": (unit, lambda: state)}, "t"))
    bench.poll(type="home_assistant", address=address, token="t", entity="sensor.plug")
    assert bench.watts() == pytest.approx(63.5)


@pytest.mark.parametrize(
    "reply",
    [
        "5V voltage=5000mV|5V current=400000uA|12V voltage=12000mV|12V current=250000uA",
        "5V voltage = 5000 mV|12V voltage = 12000 mV|5V current = 400 mA|12V current = 250 mA",
        "5V voltage=5000mV|5V current=400000uA|5V power=2000000uW|12V voltage=12000mV|12V current=250000uA|PERST#=1",
    ],
)
def test_a_quarch_has_each_rail_multiplied_before_the_sum(bench, reply):
    address = bench.start(devices.web({"/measure:outputs?": f"{reply}|>".replace("|", "\r\n").encode()}))
    bench.poll(type="quarch", address=address, disk="ssd")
    assert bench.watts() == pytest.approx(5)


@pytest.mark.parametrize(
    "reply", ["FAIL: unknown command", "5V voltage=5000mV\r\n12V voltage=12000mV\r\n5V current=4uA"]
)
def test_a_quarch_reply_of_another_form_is_shown_and_never_stored(bench, reply):
    bench.poll(type="quarch", address=bench.start(devices.web({"/measure:outputs?": reply.encode()})), disk="ssd")
    assert json.dumps(reply) in bench.complaint()
    assert bench.points() == []


def reporting_sensor(bench, **ages):
    reply = {"state": "21.5", "attributes": {"unit_of_measurement": "W"}}
    reply |= {key: (datetime.now(UTC) - age).isoformat() for key, age in ages.items()}
    address = bench.start(devices.web({"/api/states/sensor.plug": reply}))
    bench.poll(type="home_assistant", address=address, token="t", entity="sensor.plug")


def test_a_home_assistant_sensor_that_stopped_reporting_is_not_stored(bench):
    reporting_sensor(bench, last_updated=timedelta(days=3), last_reported=timedelta(days=3))
    assert "has not reported since" in bench.complaint()
    assert bench.points() == []


def test_a_steady_home_assistant_sensor_that_still_reports_is_stored(bench):
    reporting_sensor(bench, last_updated=timedelta(days=3), last_reported=timedelta(minutes=1))
    assert bench.watts() == 21.5


def test_a_retained_message_is_not_stored_after_the_broker_comes_back(bench):
    port = daemons.free_port()

    def stored(broker, value):
        daemons.publish(broker, "plug", str(value))
        time.sleep(0.2)
        return value in {point[1] for point in bench.points()}

    with daemons.mosquitto(bench.folder, {}, port=port) as broker:
        bench.poll(type="mqtt", address=broker, topic="plug", period="300ms")
        wait_for(lambda: stored(broker, 42))
    time.sleep(1)
    with daemons.mosquitto(bench.folder, {}, {"plug": "50"}, port=port) as broker:
        time.sleep(2)
        wait_for(lambda: stored(broker, 43))
    assert {point[1] for point in bench.points()} == {42, 43}


def test_a_server_without_tls_is_explained(bench):
    address = bench.start(devices.web({"/": {"w": 1}}))
    bench.poll(type="http", address=f"https://{address}", watts="w", password="p")
    assert "does not speak TLS" in health.why_silent(bench.source.meter, True, wait_for(bench.errors))
