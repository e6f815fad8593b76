"""From the inventory's lines and a node's sensors to what each meter declares."""

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.module_utils._provision import sensors
from ansible_collections.joulelab.storage.plugins.plugin_utils._ansible.meters import meters_by_node
from ansible_collections.joulelab.storage.plugins.plugin_utils._meters import lab
from support import sensor_trees as trees

PLUG = {"type": "shelly", "address": "plug.example.org"}
WEB = {"type": "http", "address": "plug.example.org"}


@pytest.fixture
def describe(tmp_path):
    def describe(*meters, shared=(), change=lambda found: None):
        found = sensors.probe(tmp_path, [])
        found["pmic"] = {"program": None, "reply": ""}
        found["ipmi"] = {"device": None, "permitted": True, "program": None, "reply": ""}
        change(found)
        named = [{"name": "m", **meter} if isinstance(meter, dict) else meter for meter in meters]
        return lab.of_node(named, list(shared), "store", "pc", ["pc", "pi4a"], found)

    return describe


@pytest.mark.parametrize(
    ("meter", "said"),
    [
        ("rapl", "needs a name and a type"),
        ({"type": "shely"}, "Did you mean 'shelly'"),
        ({"type": ["rapl"]}, "there is no type"),
        ({**PLUG, "outlet": 1}, "Did you mean 'outlets'"),
        ({"type": "shelly"}, "address"),
        ({**PLUG, "address": "admin:hush@plug"}, "Use the keys username and password"),
        ({**PLUG, "address": "plug:eighty"}, "not a host"),
        ({**PLUG, "password": 1.50}, "quotation marks"),
        ({**PLUG, "outlets": [0, 0]}, "none twice"),
        ({**PLUG, "outlets": []}, "at least one"),
        ({**PLUG, "interval": "soon"}, "not a duration"),
        ({**PLUG, "period": 0}, "10ms or more"),
        ({**PLUG, "scope": "disk"}, "needs `disk`"),
        ({**PLUG, "powers": ["pc"]}, "joulelab_shared_meters"),
        ({**PLUG, "name": "back\\slash"}, "without backslashes"),
        ({**PLUG, "name": "two\nlines"}, "control characters"),
        ({**PLUG, "accuracy": 0.01}, "not a percentage"),
        ({**PLUG, "accuracy": "100%"}, "below 100%"),
        ({**PLUG, "outlets": 1.5}, "a whole number"),
        ({**WEB, "watts": "w", "validate_certs": "flase"}, "true or false"),
        ({**WEB, "watts": "w", "headers": "hush"}, "a mapping"),
        ({**PLUG, "scope": "wal"}, "Did you mean 'wall'"),
        ({"type": "scpi", "address": "scope", "volts": {"chanel": 1}}, "Did you mean 'channel'"),
        (WEB, "watts; joules"),
        ({**WEB, "watts": "w", "joules": "j"}, "watts; joules"),
        ({**WEB, "watts": "w", "scale": float("nan")}, "finite"),
        ({**WEB, "watts": {"path": "w"}}, "must be text"),
        ({**WEB, "joules": "j", "reading": "mean"}, "is a counter"),
        ({**WEB, "volts": "u", "amps": "i", "power_factor": 90}, "at most 1"),
        ({"type": "snmp", "address": "pdu", "watts": "PowerNet-MIB::x"}, "numeric OID"),
        ({"type": "mqtt", "address": "broker", "topic": "tele/+/SENSOR"}, "wildcards"),
        ({"type": "modbus", "address": "meter", "watts": 70000}, "0 to 65535"),
        ({"type": "scpi", "address": "scope", "volts": {"channel": 1}}, "both volts and amps"),
        ({"type": "telegraf", "watts": "w", "input": "[[outputs.file]]"}, "exactly one"),
        ({"type": "telegraf", "watts": "w", "input": "[[inputs"}, "not valid TOML"),
        ({"type": "rapl"}, "no RAPL zone package"),
        ({"type": "rapl", "zones": ["package", "psys"]}, "overlaps"),
        ({"type": "hwmon"}, "no hwmon power sensors"),
        ({"type": "pmic"}, "Raspberry Pi 5"),
        ({"type": "ipmi"}, "/dev/ipmi0"),
        ({"type": "auto"}, "fallback: estimate"),
    ],
)
def test_a_mistake_is_named(describe, meter, said):
    with pytest.raises(JoulelabError, match=r"^Meter.* of pc: ") as error:
        describe(meter)
    assert said in str(error.value)
    assert "hush" not in str(error.value)


@pytest.mark.parametrize(
    ("shared", "said"),
    [
        ({"name": "s", **PLUG, "powers": ["pc", "pi4"]}, "Did you mean 'pi4a'"),
        ({"name": "s", **PLUG}, "powers"),
        ({"name": "s", "type": "rapl", "powers": ["pc"]}, "over the network"),
        ({"name": "m", **PLUG, "powers": ["pc"]}, "Rename one"),
    ],
)
def test_a_mistake_in_a_shared_meter_is_named(describe, shared, said):
    with pytest.raises(JoulelabError, match=said):
        describe(PLUG, shared=[shared])


def test_a_shared_meter_has_all_its_nodes_and_the_collectors_clock(describe):
    shared = [{"name": "both", **PLUG, "powers": ["pi4a", "pc"]}, {"name": "other", **PLUG, "powers": ["pi4a"]}]
    found = [
        (source.meter.id, source.meter.nodes, source.meter.clock)
        for source in describe({"type": "estimate"}, shared=shared)
    ]
    assert found == [("pc/m", ["pc"], "pc"), ("both", ["pi4a", "pc"], "store")]


def test_the_collector_polls_for_nodes_outside_the_play_too():
    hosts = {
        "pc": {"joulelab_meters": [{"name": "m", **PLUG}]},
        "pi": {"joulelab_meters": [{"name": "n", **PLUG}]},
        "bare": {},
    }
    variables = {"hostvars": hosts, "groups": {"nodes": list(hosts)}, "inventory_hostname": "pc"}
    by_node = meters_by_node(variables, hosts["pc"]["joulelab_meters"])
    assert [source.meter.id for source in lab.on_collector(by_node, [], "store")] == ["pc/m", "pi/n"]


@pytest.mark.parametrize(
    ("address", "agent"),
    [
        ("pdu", "udp://pdu:161"),
        ("pdu:1161", "udp://pdu:1161"),
        ("fd00::1", "udp://[fd00::1]:161"),
        ("[::1]:9", "udp://[::1]:9"),
    ],
)
def test_an_address_may_carry_a_port(describe, address, agent):
    assert describe({"type": "apc", "address": address})[0].settings["agents"] == [agent]


def test_auto_finds_the_useful_sensors(describe, tmp_path):
    trees.rapl(tmp_path, "intel-rapl:0", "package-0")
    trees.rapl(tmp_path, "intel-rapl:0:0", "dram", 65712999613)
    trees.hwmon(tmp_path, 0, "1-0040", name="ina219", power1_input=1)
    trees.hwmon(tmp_path, 1, "gpu", name="amdgpu", power1_average=1)
    trees.hwmon(tmp_path, 2, "acpi", name="power_meter", power1_average=1, power1_average_interval=300000)
    trees.write(tmp_path, "class/power_supply/BAT0", type="Battery", status="Full", power_now=0)

    found = describe({"type": "auto", "fallback": "estimate"})

    assert [(source.meter.name, source.meter.scope, source.meter.channels) for source in found] == [
        ("m", "cpu", {"package-0": 262143.32885}),
        ("m-dram", "dram", {"package-0-dram": 65712.999613}),
        ("m-ina219-1-0040", "board", {"power1": None}),
    ]
    assert "only every 300 s" in found[0].warnings[0]


def test_a_counter_that_only_root_may_read(describe, tmp_path):
    trees.rapl(tmp_path, "intel-rapl:0", "package-0").chmod(0o400)

    def not_root(found):
        found["rapl"][0]["energy"]["permitted"] = False

    assert describe({"type": "rapl"})[0].capabilities == ["dac_read_search"]
    for kind in ("rapl", "auto"):
        with pytest.raises(JoulelabError, match=r"only root may read .*energy_uj. Set joulelab_become: true"):
            describe({"type": kind}, change=not_root)
    (source,) = describe({"type": "auto", "fallback": "estimate"}, change=not_root)
    assert source.meter.origin == "estimated"
    assert "only root may read" in source.warnings[0]


def test_two_chips_of_a_kind_must_be_told_apart(describe, tmp_path):
    for number in (0, 1):
        trees.hwmon(tmp_path, number, f"1-004{number}", name="ina226", power1_input=1)
    with pytest.raises(JoulelabError, match="chip: ina226, device: 1-0040; chip: ina226, device: 1-0041"):
        describe({"type": "hwmon", "chip": "ina226"})


def test_a_drives_thermometer_is_never_asked(tmp_path):
    for number, name in enumerate(("drivetemp", "nvme", "k10temp")):
        trees.hwmon(tmp_path, number, str(number), name=name, temp1_input=40000)
    assert [item["source"] for item in sensors.probe(tmp_path, [])["conditions"]] == ["k10temp-2"]


@pytest.mark.parametrize(
    ("meter", "accuracy"),
    [
        ({**PLUG, "accuracy": "1%"}, 0.01),
        ({**PLUG, "accuracy": "±0.5 %"}, 0.005),
        ({**PLUG, "accuracy": "0%"}, 0),
        ({"type": "auto", "fallback": "estimate", "accuracy": "20%"}, 0.2),
        ({"type": "apc", "address": "pdu"}, 0.03),
        ({"type": "scpi", "address": "analyser"}, 0.005),
        ({"type": "scpi", "address": "analyser", "query": "MEAS:POW?"}, None),
        ({**WEB, "watts": "w"}, None),
    ],
)
def test_accuracy_is_the_users_or_the_makers_or_unknown(describe, meter, accuracy):
    assert describe(meter)[0].meter.accuracy == accuracy


@pytest.mark.parametrize(
    ("common", "new", "old"),
    [
        ({"watts": "w"}, {"resolution_w": 2}, {"resolution": 2}),
        ({"volts": "u", "amps": "i"}, {"ac": False}, {"dc": "yes"}),
        ({"joules": "wh", "scale": 3600}, {"wraps_at": 10}, {"wrap_joules": 36000}),
    ],
)
def test_an_old_key_is_refused_with_its_new_name(describe, common, new, old):
    assert describe({**WEB, **common})[0].meter != describe({**WEB, **common, **new})[0].meter
    with pytest.raises(JoulelabError, match=f"Write `{next(iter(new))}"):
        describe({**WEB, **common, **old})


def test_a_raspberry_pi_without_the_throttling_flag_says_so(describe, tmp_path):
    trees.write(tmp_path, "firmware/devicetree/base", model="Raspberry Pi 5 Model B Rev 1.0")
    assert "has no get_throttled" in describe(PLUG)[0].warnings[0]
    trees.write(tmp_path, "devices/platform/soc@107c000000/soc@107c000000:firmware", get_throttled=0)
    assert describe(PLUG)[0].warnings == []


def test_a_channel_that_is_switched_off_is_left_out(describe, tmp_path):
    trees.hwmon(tmp_path, 0, "1-0040", name="ina3221", in1_input=5000, curr1_input=100, in2_input=5000)
    (tmp_path / "class/hwmon/hwmon0/curr2_input").mkdir()  # reading it fails, as the driver's ENODATA does
    assert list(describe({"type": "hwmon"})[0].meter.channels) == ["in1"]


def test_a_processors_rails_never_pass_for_memory(describe, tmp_path):
    trees.hwmon(tmp_path, 0, "APMC0D29:00", name="apm_xgene", power1_label="CPU power", power1_input=1)
    with pytest.raises(JoulelabError, match="no rail for memory"):
        describe({"type": "hwmon", "scope": "dram"})


@pytest.mark.parametrize(
    ("meter", "address"),
    [
        ({"type": "home_assistant", "token": "t", "entity": "sensor.p"}, "https://lan:8123/"),
        ({"type": "http", "watts": "w", "headers": {"X-Key": "k"}}, "https://lan"),
        ({"type": "http", "watts": "w"}, "http://lan"),
        ({"type": "http", "watts": "w", "password": "p", "address": "http://lan"}, "http://lan"),
        ({"type": "mqtt", "topic": "t", "password": "p"}, "ssl://lan:8883"),
        ({"type": "influxdb", "watts": "w", "database": "d", "measurement": "m", "token": "t"}, "https://lan"),
    ],
)
def test_a_login_travels_over_tls_unless_the_address_says_otherwise(describe, meter, address):
    [source] = describe({"address": "lan", **meter})
    assert f"'{address}" in str([source.settings, source.job])
