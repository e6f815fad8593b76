"""File systems as a factor through the playbook, under real systemd, on a node that lacks their tools."""

import csv

import pytest

from support.node import write_experiment

pytestmark = pytest.mark.full

DEVICE = "/dev/disk/by-id/loop-reformatted"


def test_a_sweep_installs_the_tools_formats_and_leaves_the_disk_as_provisioned(container, play, tmp_path):
    node, disk = container("node1"), {"name": "spare", "device": DEVICE, "erase": True}
    settings = {"filesystem": ["xfs", "btrfs"], "mount_options": ["relatime"], "scheduler": ["none", "kyber"]}
    work = {"size": "4M", "rate": "2M", "rw": "write"}
    options = {"experiment": write_experiment(tmp_path, work, settings=settings), "results_dir": tmp_path}

    assert "add `reformat: true`" in play("sweep", "--limit=node1", joulelab_disks=[disk], succeeds=False, **options)
    assert node.run(f"blkid -p {DEVICE}").rc == 2

    printed = play("sweep", "--limit=node1", joulelab_disks=[{**disk, "reformat": True}], report_page=False, **options)
    assert "Costly changes: 3 formats" in printed
    assert "node1: scheduler on disk spare:" in printed  # a container's /sys is read-only
    with (tmp_path / "latest/runs.csv").open(newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert sorted(row["filesystem"] for row in rows if row["verdict"] != "invalid") == ["btrfs", "xfs"]
    assert node.check_output("findmnt -nro FSTYPE,OPTIONS /mnt/joulelab/spare") == "ext4 rw,noatime"
    assert node.run("findmnt --verify").rc == 0
