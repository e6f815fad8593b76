"""Another program's disk I/O is noticed, and a file system's own is not taken for it: real fio on loop devices."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import Bundle
from ansible_collections.joulelab.storage.plugins.module_utils._system import mounts
from support import loop
from support.network import plug
from support.node import sweep, write_experiment

PACED = {"bs": "4k", "rw": "randread", "size": "8M", "rate": "2M", "runtime": "2s", "time_based": True}


def measured(tmp_path, node, *workloads, **keys):
    node.meters = [plug("n1")]
    windows = sweep(tmp_path, write_experiment(tmp_path, *workloads, **keys), node)
    assert [window.message for window in windows if window.status != "ok"] == []
    return summarize([Bundle.open(tmp_path / "bundle")]).runs


def baselines(tmp_path):
    """A meter of one constant value has no baselines, so these are summarized without it."""
    bundle = Bundle.open(tmp_path / "bundle")
    return summarize([Bundle(bundle.path, {**bundle.manifest, "meters": []})]).document["baselines"]


@pytest.mark.parametrize("direct", [True, False])
def test_a_scrub_of_the_measured_disk_spoils_runs_and_baselines(tmp_path, make_node, ext4, direct):
    with loop.scrubbed(ext4) as name:
        (run,) = measured(tmp_path, make_node(directory=ext4), {**PACED, "direct": direct}, idle="1s")
    for row in (run, *baselines(tmp_path)):
        assert (row["verdict"], f"foreign I/O: {name} (disk) moved" in row["reasons"]) == ("invalid", True), row
    assert run["mb_per_joule"] is None


@pytest.mark.parametrize("in_inventory", [True, False])
def test_a_scrub_of_another_disk_does_too(tmp_path, make_node, ext4, in_inventory):
    node = make_node(directory=ext4)
    with loop.mounted(tmp_path, "xfs", "300M") as other, loop.scrubbed(other) as name:
        if in_inventory:
            node.disks.append({"name": "archive", "path": str(other)})
        else:
            (node.sysfs / f"block/{name}/device").mkdir(parents=True)
            (node.sysfs / "class").mkdir(exist_ok=True)
            (node.sysfs / "class/block").symlink_to("/sys/class/block")
        (run,) = measured(tmp_path, node, {**PACED, "direct": True}, idle="1s", disks=["disk"])
    for row in (run, *baselines(tmp_path)):
        assert row["verdict"] == "invalid"
        assert f"foreign I/O: {name}{' (archive)' * in_inventory} moved" in row["reasons"]


@contextmanager
def logging_to(directory):
    script = "while :; do date | dd of=log oflag=append,sync conv=notrunc status=none; sleep 0.5; done"
    with subprocess.Popen(["sh", "-c", script], cwd=directory) as logger:
        try:
            yield
        finally:
            logger.kill()


@pytest.mark.parametrize(
    ("filesystem", "options"),
    [("ext4", "loop,data=journal"), ("xfs", "loop"), ("btrfs", "loop,compress-force=zstd")],
)
def test_a_file_systems_own_work_and_a_log_are_not_foreign(tmp_path, make_node, filesystem, options):
    brief = {"size": "64M", "runtime": "1s"}
    workloads = [
        {"name": "copy", "rw": "write", "bs": "1M", "size": "64M"},
        {"name": "synced", "rw": "randwrite", "bs": "512", "fsync": 1, **brief},
        {"name": "scattered", "rw": "randwrite", "bs": "4k", "direct": True, **brief},
        {"name": "partial", "rw": "randwrite", "bs": "512", "io_size": "4M", **brief},
        {"name": "mapped", "rw": "randread", "bs": "4k", "ioengine": "mmap", "fadvise_hint": False, **brief},
        {"name": "ahead", "rw": "read", "bs": "4k", "rate": "64k", "numjobs": 2, **brief},
        {"name": "mail", "metadata": ["create", "delete"], "nrfiles": 3000},
    ]
    with loop.mounted(tmp_path, filesystem, "700M", options) as directory, logging_to(directory):
        rows = measured(tmp_path, make_node(directory=directory), *workloads, idle="1s")
    assert len(rows) == 8
    assert [row["reasons"] for row in (*rows, *baselines(tmp_path)) if "foreign I/O" in row["reasons"]] == []


def test_what_was_written_before_the_sweep_reaches_the_disk_before_it(tmp_path, make_node, ext4, wrap):
    """Otherwise the kernel would write it back half a minute later, in some window."""
    stat = Path("/sys/block", mounts.holding(ext4, mounts.current()).device, "stat")
    before = int(stat.read_text().split()[6])
    wrap("fio", f'[ ! -f job.fio ] || cat {stat} > {tmp_path}/stat\nexec $REAL "$@"')
    (ext4 / "download").write_bytes(os.urandom(50 * 10**6))
    measured(tmp_path, make_node(directory=ext4), {"size": "1M"})
    assert (int((tmp_path / "stat").read_text().split()[6]) - before) * 512 > 50 * 10**6
