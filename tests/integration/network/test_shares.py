"""Storage that we do not provision."""

import os
import signal

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from support import loop
from support.network import plug, run

MIB = 2**20
READ = {"name": "read", "rw": "randread", "bs": "128k", "size": "8M", "direct": True, "rate": "8M"}


@pytest.fixture
def appliance(net):
    net.nodes, net.clients[0].meters = [], [plug("nas", 25)]
    net.shares = [{"name": "nas", "via": "nfs", "source": net.serve_as_an_appliance(), "meters": ["stands in"]}]
    (net.server.directory / "photos").write_text("the user's own")
    return net


@pytest.fixture
def cluster(net):
    """One of its two servers holds the files. Both clients see them at the same path."""
    mount_point = net.base / "cluster"
    mount_point.mkdir()
    net.clients[0].run("mount", "-t", "nfs", "-o", "", net.serve_as_an_appliance(), mount_point)
    net.nodes.append(net.add("second"))
    net.nodes[1].meters = [plug("second", 4)]
    net.server.show_disk()
    net.shares = [{"name": "cluster", "path": str(mount_point), "servers": ["server", "second"]}]
    return net


def on_disk(net):
    return sorted(path.name for path in net.server.directory.iterdir())


def test_an_appliance_has_its_own_rows_which_say_what_is_unchecked(appliance):
    (row,) = appliance.sweep(READ, idle="0.2s")

    assert (row["node"], row["disk"], row["via"], row["client_hosts"]) == ("nas", "nas", "nfs", 2)
    assert (row["bytes"], row["verdict"], row["cpu_percent"]) == (16 * MIB, "warning", None)
    assert (row["watts"], row["device_read_bytes"]) == (pytest.approx(25), None)
    assert "work not checked: nobody can log in to the share's server" in row["reasons"]
    assert on_disk(appliance) == ["lost+found", "photos"]
    assert not appliance.missing
    assert not appliance.leftovers()
    assert not appliance.warnings


def test_each_client_writes_no_more_than_the_plan_allows(appliance):
    work = {"rw": "write", "bs": "128k", "size": "8M", "direct": True, "runtime": "20s", "time_based": True}
    (row,) = appliance.sweep(work, disk_write_speed="5M")
    assert 200 * MIB <= row["bytes"] <= 1.25 * 200 * MIB
    assert row["reasons"].count("raise disk_write_speed") == 2


def test_a_directory_on_the_share_that_only_has_our_name_is_left_alone(appliance):
    thesis = appliance.server.directory / "joulelab-scratch-two-nas/thesis"
    thesis.parent.mkdir()
    thesis.write_text("mine")
    (row,) = appliance.sweep(READ)
    assert thesis.read_text() == "mine"
    assert "is not marked as ours" in row["reasons"]


def test_a_killed_client_takes_its_files_off_the_appliance(appliance):
    appliance.start({**READ, "rate": "2M"})
    appliance.wait_for_io()
    assert on_disk(appliance)[:2] == ["joulelab-scratch-one-nas", "joulelab-scratch-two-nas"]
    os.kill(appliance.clients[1].runner_pid, signal.SIGKILL)
    assert appliance.collect()[0]["verdict"] == "invalid"
    assert on_disk(appliance) == ["lost+found", "photos"]


@pytest.mark.full
def test_the_servers_of_a_mounted_file_system_are_one_system(cluster):
    write = {**READ, "name": "write", "rw": "write"}
    rows = cluster.sweep(write, disks=["cluster"], cpu=[{"governor": ["powersave", "performance"]}], idle="0.1s")

    assert sorted(row["governor"] for row in rows) == ["performance", "powersave"]
    for row in rows:
        assert (row["node"], row["via"], row["bytes"]) == ("cluster", "path", 16 * MIB)
        assert row["verdict"] != "invalid", row["reasons"]
        assert row["watts"] == pytest.approx(10 + 4)
    assert all(node.is_as_found() for node in cluster.nodes)
    assert on_disk(cluster) == ["lost+found"]


@pytest.mark.full
def test_a_setting_that_one_server_loses_fails_the_shares_run(cluster):
    cluster.start({**READ, "rate": "2M"}, disks=["cluster"], cpu=[{"governor": "powersave"}])
    cluster.wait_for_io()
    (cluster.nodes[1].sysfs / "devices/system/cpu/cpufreq/policy0/scaling_governor").write_text("performance")
    assert "second: something else changed the CPU setting" in cluster.collect()[0]["reasons"]


def test_a_path_whose_mount_is_missing_is_refused(cluster):
    run("umount", cluster.shares[0]["path"])
    with pytest.raises(JoulelabError, match=r"one: .*/cluster is on the client's own storage .*Mount the file system"):
        cluster.start(READ, disks=["cluster"])
    assert not list((cluster.base / "cluster").iterdir())


def test_a_mount_that_goes_missing_later_leaves_the_clients_disk_alone(cluster):
    cluster.start({**READ, "rate": "2M"}, disks=["cluster"], repetitions=2)
    cluster.wait_for_io()
    run("umount", "--lazy", cluster.shares[0]["path"])
    assert "is on the client's own storage" in cluster.collect()[1]["reasons"]
    assert not list((cluster.base / "cluster").iterdir())
    assert cluster.warnings[0].startswith(f"one: Test files may be left in {cluster.base}/cluster/joulelab-scratch-one")

    cluster.clients[0].run(
        "mount", "-t", "nfs", "-o", "", f"10.77.0.1:{cluster.server.directory}", cluster.base / "cluster"
    )
    for client in cluster.clients:
        client.ask("claimed")  # as the next sweep does
    assert on_disk(cluster) == ["lost+found"]


def test_servers_whose_meters_do_not_add_up_are_refused(cluster):
    cluster.nodes[1].meters[0].scope = "cpu"
    with pytest.raises(JoulelabError, match="its servers have no meters that add up"):
        cluster.start(READ, disks=["cluster"])


def test_an_appliances_idle_power_can_be_the_subject(appliance):
    appliance.start(idle="0.2s", repetitions=3)
    assert appliance.collect() == []
    assert [(w.node, w.type, w.status) for w in appliance.bundle.windows()[0]] == [("nas", "idle", "ok")] * 3
    assert not appliance.missing


@pytest.mark.parametrize("stored_on", [None, "disk", "directory", "device"])
def test_a_cached_read_does_not_pass_because_another_drive_is_busy(net, stored_on):
    share = {"name": "nas", "via": "nfs", "source": net.serve_as_an_appliance(), "servers": ["server"]}
    device = run("findmnt", "-no", "SOURCE", net.server.directory).strip()
    where = {"disk": "disk", "directory": str(net.server.directory), "device": device}
    net.shares = [{**share, "stored_on": where[stored_on]} if stored_on else share]
    with loop.mounted(net.base, "ext2", name="other") as other, loop.scrubbed(other):
        net.server.show_disk(other)
        # The invented sysfs has no /proc beside it, so the server keeps the files in its cache.
        (row,) = net.sweep({**READ, "size": "2M"}, disks=["nas"], client_hosts=1)
    if stored_on:
        assert row["verdict"] == "invalid"
        assert row["device_read_bytes"] < MIB / 4  # the kernel may drop a few cached pages at any time
        assert "reads never reached the disk" in row["reasons"]
    else:
        assert row["device_read_bytes"] > 0
        assert "work not checked: server has several drives" in row["reasons"]


def test_writes_are_counted_on_the_drive_that_holds_the_share(net):
    share = {"name": "nas", "via": "nfs", "source": net.serve_as_an_appliance(), "servers": ["server"]}
    net.shares = [{**share, "stored_on": str(net.server.directory)}]
    (row,) = net.sweep({**READ, "rw": "write"}, disks=["nas"], client_hosts=1)
    assert row["device_write_bytes"] == pytest.approx(8 * MIB, rel=0.05)
    assert row["verdict"] != "invalid", row["reasons"]
    assert "work not checked" not in row["reasons"]


def test_a_share_that_squashes_root_says_so(appliance):
    appliance.server.run("exportfs", "-u")
    appliance.server.run("exportfs", "-i", "-o", "rw,sync,root_squash,", "*")
    (row,) = appliance.sweep(READ, client_hosts=1)
    assert "Permission denied" in row["reasons"]
    assert "export with no_root_squash (Maproot on TrueNAS)" in row["reasons"]


def test_deleting_into_a_recycle_bin_is_warned_of(appliance):
    (appliance.server.directory / "#recycle").mkdir()
    (row,) = appliance.sweep({"name": "delete", "metadata": "delete", "nrfiles": 20}, client_hosts=1)
    assert "the share has the recycle bin #recycle" in row["reasons"]
