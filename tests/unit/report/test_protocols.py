"""A bundle of a NAS under load from two clients."""

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis import summary
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.output import summary_files
from ansible_collections.joulelab.storage.plugins.plugin_utils._report import tables
from ansible_collections.joulelab.storage.plugins.plugin_utils._report.findings import protocols
from ansible_collections.joulelab.storage.plugins.plugin_utils._report.results import Results
from support.bundles import Builder, repeated, summarized

# MB/s and watts
TRUTH = {
    "restore": {"local": (180, 30), "nfs": (115, 28.75), "smb": (114, 38), "iscsi": (90, 30)},
    "small-writes": {"local": (8, 26), "nfs": (4, 26), "smb": (6, 29), "iscsi": (5, 27)},
}


def traffic(mb_per_s, busiest_cpu_percent=20):
    link = {"interface": "eth0", "mbit_per_s": 1000, "sends_mbit_per_s": 1000, "mtu": 1500, "received_bytes": 0}
    client = {"name": "desk", "late_s": 0, "read_bytes": None, "link": None, "version": None, "mount_options": "rw"}
    client |= {"cpu_percent": 10, "busiest_cpu_percent": busiest_cpu_percent}
    return {"clients": [client], "links": {"nas eth0": {**link, "sent_bytes": 10 * mb_per_s * 10**6}}}


def nas(path):
    build = Builder(path, name="nas-protocols", network={"clients": ["desk"], "shares": {}, "vias": []})
    build.meter(nodes=("nas",), accuracy=0.01)
    build.meter(nodes=("desk",))
    for repetition in range(3):
        build.idle(watts=22, node="nas", repetition=repetition + 1)
    for workload, routes in TRUTH.items():
        for via, (speed, watts) in routes.items():
            factors = {"workload": workload, "via": via, **({} if via == "local" else {"client_hosts": 1})}
            seen = {} if via == "local" else {"traffic": traffic(speed, 99 if via == "iscsi" else 20)}
            repeated(build, watts, speed, node="nas", noise=0.003, **factors, **seen)
            if seen:
                repeated(build, 2, speed, node="desk", client_of="nas", **factors)
    summary_files.write(summary.summarize([build.save()]), path)
    return Results.load(path, [path])


def test_the_protocols_stand_in_one_table_and_the_clients_apart(tmp_path):
    results = nas(tmp_path)
    rows = {(row["workload"], row["via"]): row for row in protocols.table(results).rows}

    against_local = {via: rows["restore", via]["Efficiency against local"].value for via in ("nfs", "smb", "iscsi")}
    assert against_local == pytest.approx({"nfs": 100 * 4 / 6, "smb": 50, "iscsi": 50}, rel=0.01)
    limits = {via: rows["restore", via]["Limited by"] for via in TRUTH["restore"]}
    assert limits == {"local": "", "nfs": "the link", "smb": "the link", "iscsi": "a client's CPU"}
    assert {cell["node"] for view in results.views for cell in view.cells} == {"nas"}
    assert len(next(table for table in tables.others(results) if "clients" in table.title).rows) == 6


def test_the_servers_of_a_share_are_summed_on_one_clock(tmp_path):
    share = {"via": "path", "source": "/mnt/x", "mount_options": "", "servers": ["a", "b"]}
    build = Builder(tmp_path, network={"clients": ["desk"], "shares": {"cluster": share}, "vias": []})
    window = build.run(None, node="cluster")
    # Each server's own clock stamps its samples. Its power rises by a watt each second, from 10 W as the run starts.
    for host, ahead_s in (("cluster", 0), ("a", 3), ("b", -4)):
        build.records.append({"type": "clock", "host": host, "at": window.start, "offset_s": -ahead_s, "error_s": 0})
        if host != "cluster":
            seconds = [step / 2 for step in range(-16, 40)]
            meter = build.meter(nodes=(host,), clock=host)
            build.sample(meter, [window.start + ahead_s + each for each in seconds], [10 + each for each in seconds])
    (row,) = summarized(build).runs
    assert (row["node"], row["joules"]) == ("cluster", pytest.approx(2 * 150))

    build.path = tmp_path / "without b"
    del build.samples["b/wall"]
    (row,) = summarized(build).runs
    assert (row["verdict"], row["joules"]) == ("invalid", None)
