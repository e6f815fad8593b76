"""Two clients against a node's disk."""

import json

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._bundle import plans
from ansible_collections.joulelab.storage.plugins.plugin_utils._nightly import record
from ansible_collections.joulelab.storage.plugins.plugin_utils._planning import batches
from support import loop
from support.network import plug

MIB = 2**20
READ = {"name": "read", "rw": "read", "bs": "128k", "size": "8M", "direct": True, "rate": "8M"}
WRITE = {"name": "write", "rw": "write", "bs": "128k", "size": "8M", "rate": "8M"}


def reasons(row):
    return [reason.partition(":")[0] for reason in row["reasons"].split("; ")]


def test_the_clients_work_is_summed_and_witnessed_by_the_servers_disk(net):
    net.clients[1].prefix = ["faketime", "-f", "+5s"]
    net.clients[0].meters = [plug("one", 3)]
    rows = net.sweep(READ, WRITE, via=["local", "nfs"], client_hosts=[1, 2], cpu=[{"governor": "powersave"}])

    served = {(r["workload"], r["via"], r.get("client_hosts")): r for r in rows if r["node"] == "server"}
    assert len(served) == 6
    for (workload, via, hosts), row in served.items():
        assert row["verdict"] != "invalid", row["reasons"]
        assert row["bytes"] == 8 * MIB * (hosts or 1)
        assert (
            0.95 < row[f"device_{workload}_bytes"] / row["bytes"] < 1.9
        )  # a test beside it may drop what was read ahead
        assert row["joules"] == pytest.approx(10 * row["window_seconds"])
        assert (row.get("mtu"), row.get("link_mbit_per_s")) == ((1500, 10000) if via == "nfs" else (None, None))
    both = next(w for w in net.bundle.windows()[0] if (w.node, w.run) == ("server", served["read", "nfs", 2]["run"]))
    assert [client["clock_offset_s"] for client in both.traffic["clients"]] == pytest.approx([0, 5], abs=0.2)
    assert both.seconds < 4
    assert both.cpu_observed["policies"]["policy0"]["governor"] == "powersave"

    reports = json.loads((net.bundle.attempt_dir("server", 1) / both.output).read_bytes())
    bins = (report["jobs"][0]["read"]["clat_ns"]["bins"] for report in reports.values())
    latencies = sorted(int(value) for each in bins for value, count in each.items() for _request in range(count))
    assert len(latencies) == 128
    assert (both.latency_us["p50"], both.latency_us["p95"]) == (latencies[63] / 1000, latencies[121] / 1000)

    own = [row for row in rows if row["node"] == "one"]
    assert [(row["client_of"], row["bytes"], round(row["watts"])) for row in own] == [("server", 8 * MIB, 3)] * 4
    cells = net.summary.document["cells"]
    compared = [(cells[each["a"]], cells[each["b"]], each["factor"]) for each in net.summary.document["comparisons"]]
    assert {cell["node"] for a, b, _factor in compared for cell in (a, b)} == {"server"}
    assert len([factor for _a, _b, factor in compared if factor == "via"]) == 2  # local against one client

    plan = plans.latest(net.bundle.path)
    assert {cell["node"] for cell in batches.measured(net.summary, plan, plan.groups[0]).values()} == {"server"}
    assert not [key for key in record.series(net.summary, ["mb_per_joule"]) if '"one"' in key]

    exported = (net.base / "exportfs.log").read_text().split("\n")
    admitted = {tuple(word.partition(":")[0] for word in line.split()[3:]) for line in exported if line[:2] == "-i"}
    assert admitted == {("10.77.0.2",), ("10.77.0.2", "10.77.0.3")}
    assert not net.missing
    assert not net.leftovers()
    assert net.server.is_as_found()


def test_reads_from_the_servers_cache_are_no_work_of_its_disk(net):
    again = {**READ, "name": "again", "size": "1M", "time_based": True, "runtime": "2s"}
    warm = {**READ, "name": "warm", "direct": False, "cache": "warm"}
    rows = {row["workload"]: row for row in net.sweep(again, warm, via="nfs")}

    assert (rows["again"]["verdict"], reasons(rows["again"])[0]) == ("invalid", "reads never reached the disk")
    assert rows["again"]["mb_per_joule"] is None
    assert rows["warm"]["verdict"] == "warning"
    assert {"reads came from the cache", "reads came from the client's cache"} <= set(reasons(rows["warm"]))


def test_writes_to_an_async_export_are_invalid(net):
    net.serving["nfs_export"] = "async"
    (row,) = net.sweep({**WRITE, "rate": "16M"}, via="nfs")
    assert (row["verdict"], reasons(row)[0]) == ("invalid", "writes never reached the disk")


def test_a_full_link_is_named_as_the_limit(net):
    net.server.shape("16mbit")
    flat_out = {"name": "fast", "rw": "read", "bs": "1M", "size": "4M"}
    rows = {row["workload"]: row for row in net.sweep(flat_out, {**READ, "size": "512k", "rate": "256k"}, via="nfs")}

    assert "link was the limit: server eth0 ran at" in rows["fast"]["reasons"]
    assert rows["fast"]["link_mbit_per_s"] == 16
    assert "link was the limit" not in reasons(rows["read"])


@pytest.mark.full
def test_a_graduated_load_is_divided_among_the_clients(net):
    net.server.shape("80mbit")
    work = {"rw": "randwrite", "bs": "64k", "size": "16M", "direct": True, "time_based": True, "runtime": "2s"}
    (row,) = net.sweep({**work, "load": "10%"}, via="nfs")
    assert row["operations_per_s"] == pytest.approx(row["target_operations_per_s"], rel=0.35)


def test_new_files_metadata_job_files_and_warm_ups_work_from_clients(net):
    (net.base / "mine.fio").write_text("[job]\nrw=write\nbs=64k\nsize=1m\n")
    steady = {"steady": True, "steady_over": "2s", "steady_within": "90%", "time_based": True, "runtime": "1s"}
    workloads = [
        {"name": "copy", "rw": "write", "allocate": True, "bs": "1M", "size": "4M"},
        {"name": "mail", "metadata": "create", "nrfiles": 50},
        {"name": "mine", "fio": "mine.fio"},
        {**WRITE, **steady, "name": "steady", "direct": True, "rate": "2M"},
    ]
    rows = {row["workload"]: row for row in net.sweep(*workloads, via="nfs")}

    assert all(row["seconds"] for row in rows.values()), [row["reasons"] for row in rows.values()]
    assert (rows["copy"]["bytes"], rows["mail"]["operations"], rows["mine"]["bytes"]) == (8 * MIB, 100, 2 * MIB)
    assert rows["copy"]["device_write_bytes"] >= 8 * MIB
    assert rows["steady"]["warm_up_seconds"] >= 2
    assert not net.leftovers()


def test_a_ramp_is_no_part_of_the_window(net):
    paced = {**WRITE, "direct": True, "rate": "1M", "time_based": True, "ramp_time": "2s"}
    rows = net.sweep({**paced, "runtime": "3s"}, via="nfs", client_hosts=1)
    (client,) = net.bundle.windows()[0][0].traffic["clients"]
    assert client["link"]["sent_bytes"] == pytest.approx(rows[0]["bytes"], rel=0.35)


def test_a_scrub_on_the_server_spoils_a_served_run(net):
    with loop.scrubbed(net.server.directory) as name:
        (row,) = net.sweep({**READ, "rate": "2M"}, via="nfs", client_hosts=1)
    assert (row["verdict"], f"foreign I/O: {name} (disk) moved" in row["reasons"]) == ("invalid", True)
