"""Telegraf and InfluxDB as system services."""

import json

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._influx.client import Client, DatabaseError

NODES = ("node1", "node2")
USERS = ("admin", "reader", "node")


@pytest.fixture(scope="module")
def credentials(container):
    return json.loads(container("store").file("/var/lib/joulelab-influxdb/credentials.json").content_string)


@pytest.fixture(scope="module")
def database(container, credentials):
    url = f"https://{container('store').check_output('hostname -I').split()[0]}:8086"
    return lambda user: Client(url, "joulelab", user, credentials.get(user), ca=credentials.get("ca"))


@pytest.mark.parametrize(("host", "program"), [("store", "influxdb"), ("node1", "telegraf"), ("node2", "telegraf")])
def test_a_service_runs_enabled_and_without_privileges(container, host, program):
    machine = container(host)
    assert machine.service(f"joulelab-{program}").is_running
    assert machine.service(f"joulelab-{program}").is_enabled
    process = f"/proc/{machine.file(f'/run/joulelab/{program}.pid').content_string.strip()}"
    status = dict(line.split(":", 1) for line in machine.file(f"{process}/status").content_string.splitlines())
    assert status["Uid"].split()[1] == str(machine.user(f"joulelab-{program}").uid) != "0"
    assert int(status["CapBnd"], 16) == 0
    # In a container, a mount namespace of its own would keep every disk mounted.
    assert machine.file(f"{process}/mountinfo").content == machine.file("/proc/1/mountinfo").content


def test_influxdb_takes_no_login_in_clear(database):
    client = database("reader")
    client.url = client.url.replace("https:", "http:")
    with pytest.raises(DatabaseError):
        client.execute("SELECT * FROM power LIMIT 1")


def test_the_packages_own_open_influxdb_stays_off(container):
    assert not container("store").service("influxdb").is_running
    assert not container("store").service("influxdb").is_enabled


@pytest.mark.parametrize("node", NODES)
def test_a_node_writes_samples_conditions_and_events(container, database, node):
    for measurement in ("power", "conditions", "event"):
        assert database("reader").execute(f"SELECT * FROM {measurement} WHERE node = '{node}' LIMIT 1")
    assert container(node).file("/run/joulelab/spool/points.lp").contains(f"meter={node}/model")


@pytest.mark.parametrize(
    ("user", "attempt"),
    [
        (None, lambda client: client.execute("SELECT * FROM power LIMIT 1")),
        (None, lambda client: client.write(["power watts=1"])),
        ("node", lambda client: client.execute("SELECT * FROM power LIMIT 1")),
        ("reader", lambda client: client.write(["power watts=1"])),
    ],
)
def test_influxdb_allows_each_login_only_its_part(database, user, attempt):
    with pytest.raises(DatabaseError, match=r"answered 40[13]"):
        attempt(database(user))


@pytest.mark.parametrize("host", ["store", *NODES])
def test_no_secret_is_in_a_log_a_command_line_or_a_public_file(container, credentials, database, host):
    secrets = [*map(credentials.get, USERS), database("node").authorization.split()[1]]
    places = "/etc /run/joulelab /var/lib/joulelab* /var/log"
    machine = container(host)
    public = f"find {places} -type f -perm -o=r -exec cat {{}} +"
    exposed = machine.run(f"journalctl; cat /proc/[0-9]*/cmdline /run/joulelab/telegraf/log; {public}").stdout_bytes
    assert b"joulelab" in exposed
    assert not [secret for secret in secrets if secret.encode() in exposed]


def test_no_secret_is_in_the_bundle(bundle, credentials):
    content = b"".join(path.read_bytes() for path in bundle.rglob("*") if path.is_file())
    assert not [secret for secret in map(credentials.get, USERS) if secret.encode() in content]
