"""A lab's own InfluxDB, with TLS and logins, that is away for longer than Telegraf's buffer lasts."""

import csv
import gzip
import os
import signal
import time
from itertools import pairwise

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._embedded import process
from support import meter_daemons as daemons
from support import meter_devices as devices

INTERVAL_S = 0.25


def times(bundle, meter):
    found = []
    for path in bundle.samples_dir(meter).iterdir():
        with gzip.open(path, "rt") as stream:
            found += [int(row["time"].replace(".", "")) for row in csv.DictReader(stream)]
    return sorted(found)


def snapshot(bundle):
    return {path: path.read_bytes() for path in bundle.path.rglob("*") if path.is_file()}


@pytest.mark.full
def test_no_sample_is_lost_and_the_database_is_filled_in(lab, stack, tmp_path):
    server = stack.enter_context(daemons.Influx(tmp_path / "server", tls=True))
    plug = {"type": "http", "address": stack.enter_context(devices.web({"/": {"w": 30}})), "watts": "w"}
    lab.variables |= {
        "influxdb_url": server.url,
        "influxdb_database": server.database,
        "influxdb_tls_ca": server.credentials["ca"],
        "influxdb_username": "admin",
        "influxdb_password": server.credentials["admin"],
        "influxdb_node_username": "node",
        "influxdb_node_password": server.credentials["node"],
        "telegraf_buffer_points": 4,
        "telegraf_flush_seconds": 0.5,
        "joulelab_shared_meters": [{"name": "plug", **plug, "interval": INTERVAL_S, "powers": ["pc", "dead"]}],
    }
    for node in ("pc", "dead"):
        lab.node(node, [{"name": "model", "type": "estimate", "interval": INTERVAL_S}])
    output = lab.run("attach", "check", arguments=["-vvv"])
    assert server.credentials["admin"] not in output
    assert server.credentials["node"] not in output
    assert server.client("node").authorization not in output

    def stored(meter):
        return {row["time"] for row in server.client().query(f"SELECT * FROM power WHERE meter = '{meter}'")}

    start = time.time()
    process.end(tmp_path / "server/run/influxdb.pid", "influxdb")
    time.sleep(40 * INTERVAL_S)
    end = time.time() - 4
    bundle = lab.bundle({node: [lab.window(node, start, end)] for node in lab.nodes})
    # One node dies. All that is left of it is what its runner had kept, with a torn end.
    os.kill(lab.pid("dead/telegraf.pid"), signal.SIGKILL)
    kept = gzip.compress((lab.memory / "dead/spool/points.lp").read_bytes())
    (bundle.attempt_dir("dead", 1) / "spool.lp.gz").write_bytes(kept + kept[:30])
    (lab.memory / "dead/spool/points.lp").unlink()

    assert "Run collect.yml when InfluxDB is back" in lab.run("collect", meters_bundle=bundle.path)
    collected = {meter: times(bundle, meter) for meter in lab.meters}
    for found in collected.values():
        assert found[0] < start * 1e9 < end * 1e9 < found[-1]
        assert max(after - before for before, after in pairwise(found)) < 2e9
    spooled = [line.split()[-1] for line in (lab.memory / "pc/spool/points.lp").open() if line.startswith("power")]
    assert collected["pc/model"] == [
        at for at in map(int, spooled) if collected["pc/model"][0] <= at <= collected["pc/model"][-1]
    ]
    assert [record for record in bundle.records() if record["type"] == "clock" and record["host"] == "localhost"]

    server.ensure()
    assert all(set(found) - stored(meter) for meter, found in collected.items())
    before = snapshot(bundle)
    lab.run("collect", "stop", meters_bundle=bundle.path)
    assert lab.collected["replayed"] > 0
    assert all(set(found) <= stored(meter) for meter, found in collected.items())
    assert snapshot(bundle) == before
    assert not lab.processes()
