"""Disks that lie on several drives: real btrfs, mergerfs and zfs-fuse. sysfs and the pools' own tools are witnesses."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import Bundle
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.module_utils._provision import lasting_settings, overriders, preflight
from ansible_collections.joulelab.storage.plugins.module_utils._provision.changes import Changes
from ansible_collections.joulelab.storage.plugins.module_utils._system import daemons, drives
from ansible_collections.joulelab.storage.plugins.plugin_utils._planning import overview
from support import lasting, loop, pools
from support.machine import wait_for
from support.node import collect, lab_of, plan_for, start, sweep, write_experiment
from support.own_disk import output

KINDS = ["btrfs", "mergerfs", "zfs"]
SIZE = 2**25


@pytest.fixture
def pool(tmp_path, request):
    with getattr(pools, request.param)(tmp_path) as made:
        # Its drives differ, as hard disks and an SSD do.
        for drive, scheduler in zip(made.drives, ["mq-deadline", "none", "none"], strict=False):
            Path("/sys/block", drive, "queue/scheduler").write_text(scheduler)
        yield made


@pytest.fixture
def node(pool, make_node):
    made = make_node(directory=pool.directory)
    made.pretend = {}
    return made


def on(*kinds):
    return pytest.mark.parametrize("pool", kinds, indirect=True)


def rows(base):
    return {row["workload"]: row for row in summarize([Bundle.open(base / "bundle")]).runs}


def plan_text(path, node):
    lab = lab_of(node)
    plan = plan_for(path, lab)
    return overview.text(plan, lab, overview.totals(plan, lab), list_runs=False)


@on(*KINDS)
def test_a_setting_is_in_force_on_every_member_and_put_back_after_a_kill(tmp_path, pool, node):
    found = pool.queues("scheduler"), pool.queues("nr_requests")
    levels = {"scheduler": "kyber", "nr_requests": 48}
    start(tmp_path, write_experiment(tmp_path, {"size": "1M", "rate": "10k"}, settings=levels), node)
    wait_for(lambda: set(pool.queues("scheduler")) == {"kyber"} and set(pool.queues("nr_requests")) == {"48"})
    os.kill(node.runner_pid, signal.SIGKILL)
    wait_for(node.is_as_found)
    assert (pool.queues("scheduler"), pool.queues("nr_requests")) == found


@on(*KINDS)
def test_the_counters_agree_with_the_work_and_a_cached_read_is_invalid(tmp_path, pool, node, request):
    is_zfs = "zfs" in request.node.name
    (tmp_path / "again.fio").write_text("[a]\nrw=read\nsize=1m\nloops=64\ninvalidate=0\n")
    again = {"name": "cached", "size": SIZE, "direct": True} if is_zfs else {"name": "cached", "fio": "again.fio"}
    write = {"name": "write", "rw": "write", "size": SIZE, "bs": "1M", "direct": False}
    read = [] if is_zfs else [{"name": "read", "size": SIZE, "direct": False}]
    sweep(tmp_path, write_experiment(tmp_path, again, write, *read), node, shared=True)
    found = rows(tmp_path)
    assert found["cached"]["verdict"] == "invalid"
    assert "reads came from the cache" in found.pop("cached")["reasons"]
    for name, row in found.items():
        assert row[f"device_{name}_bytes"] == pytest.approx(SIZE, rel=0.2)
        assert row["verdict"] != "invalid", row["reasons"]
        assert "not checked" not in row["reasons"]
    disk = Bundle.open(tmp_path / "bundle").manifest["nodes"]["n1"]["disks"]["disk"]
    assert {drive["kernel_name"] for drive in disk["drives"]} == set(pool.drives)


@on("zfs")
def test_zfs_without_its_cache_and_what_the_plan_says_with_it(tmp_path, pool, node):
    small = {"name": "small", "rw": "randread", "bs": "4k", "size": SIZE, "io_size": "1M", "direct": True}
    path = write_experiment(tmp_path, {"name": "read", "size": SIZE, "bs": "128k"}, small)
    text = plan_text(path, node)
    assert "disk is on ZFS tank (mirror, cache)" in text
    assert f"drives: {pool.drives[0]}, {pool.drives[1]}, {pool.drives[2]} (cache)" in text
    assert "in the pool's cache of 104.9 MB" in text
    assert "small on disk disk: `direct` will be ignored" in text
    listed = {drive["name"]: (drive["pools"], drive["mounts"]) for drive in drives.of_machine()}
    assert [listed[name] for name in pool.drives] == [(["ZFS tank (mirror, cache)"], [str(pool.directory)])] * 3

    output("zfs", "set", "primarycache=metadata", "tank")
    assert "in the pool's cache" not in plan_text(path, node)
    sweep(tmp_path, path, node, shared=True)
    found = rows(tmp_path)
    assert found["read"]["device_read_bytes"] == pytest.approx(SIZE, rel=0.2)
    for row in found.values():  # whole records are read, and that is no foreign I/O
        assert row["verdict"] != "invalid", row["reasons"]

    output("zfs", "set", "quota=200M", "tank")  # which moves its size
    sweep(
        tmp_path,
        write_experiment(tmp_path, {"name": "read", "size": SIZE, "bs": "128k"}, small, repetitions=2),
        node,
        shared=True,
    )
    assert len(summarize([Bundle.open(tmp_path / "bundle")]).runs) == 4


@on("mergerfs")
def test_all_runs_use_one_branch_through_the_union_and_the_row_names_it(tmp_path, pool, node, wrap):
    wrap("fio", f'[ -f job.fio ] && stat -f -c %T disk/ >> {tmp_path}/seen\nexec $REAL "$@"')
    write = {"name": "write", "rw": "write", "size": "4M", "numjobs": 4, "direct": [False, True]}
    path = write_experiment(tmp_path, write, {"name": "create", "metadata": "create", "nrfiles": 40})
    text = plan_text(path, node)
    assert f"all test files lie in {tmp_path}/disk0" in text
    assert "create on disk disk: it makes files, which the union could put on any branch" in text
    before, windows = pool.written(), sweep(tmp_path, path, node)
    first, second = (now - then for now, then in zip(pool.written(), before, strict=True))
    assert {window.status for window in windows} == {"ok"}  # direct writes work, or the plan has left them out
    assert (first > 2**24, second < 2**18) == (True, True)
    assert "fuse" in (tmp_path / "seen").read_text()
    assert {row["pool_branch"] for row in rows(tmp_path).values()} == {f"{tmp_path}/disk0"}


@on("btrfs")
def test_the_present_level_of_drives_that_differ_is_each_ones_own(tmp_path, pool, node, wrap):
    files = " ".join(f"/sys/block/{drive}/queue/scheduler" for drive in pool.drives)
    wrap("fio", f"""[ -f job.fio ] && grep -oh '\\[.*\\]' {files} | xargs >> {tmp_path}/seen\nexec $REAL "$@\"""")
    path = write_experiment(tmp_path, {"size": "1M"}, settings={"scheduler": ["current", "kyber"]}, repetitions=2)
    assert f"scheduler is now mixed: mq-deadline on {pool.drives[0]}" in plan_text(path, node).replace(
        f"none on {pool.drives[1]}, ", ""
    )
    levels = [window.observed["scheduler"] for window in sweep(tmp_path, path, node)]
    seen = set(zip(levels, (tmp_path / "seen").read_text().splitlines(), strict=True))
    assert seen == {("mixed", "[mq-deadline] [none]"), ("kyber", "[kyber] [kyber]")}


@on("btrfs")
def test_a_change_on_one_member_fails_the_run_and_is_named(tmp_path, pool, node):
    script = f"""echo none > /sys/block/{pool.drives[1]}/queue/scheduler; echo '{{"operations": 1}}'"""
    workload = {"command": ["sh", "-c", script, "-", "{directory}"]}
    (run,) = sweep(tmp_path, write_experiment(tmp_path, workload, settings={"scheduler": "kyber"}), node)
    assert run.message == f"on {pool.drives[1]}, something else changed scheduler: it is none, not kyber"


@on("btrfs")
def test_a_scrub_is_named_in_the_plan_and_in_the_run(tmp_path, pool, node):
    (pool.directory / "data").write_bytes(os.urandom(SIZE))
    output("sync", "-f", pool.directory)
    home = Path("/sys/fs/btrfs", output("findmnt", "-no", "UUID", pool.directory))
    for limit in home.glob("devinfo/*/scrub_speed_max"):
        limit.write_text("1m")
    facts = node.describe_node(["cpu"])
    assert not [warning for warning in preflight.warnings(facts, node.sysfs) if "scrub of" in warning]
    (pool.directory / "lib").mkdir()
    # Its record goes to /var/lib otherwise.
    scrub = f"mount --bind {pool.directory}/lib /var/lib && exec btrfs scrub start -B {pool.directory}"
    with subprocess.Popen(
        ["unshare", "--mount", "sh", "-c", f"{loop.unmount_others(tmp_path)}; {scrub}"], stdout=subprocess.DEVNULL
    ):
        try:
            wait_for(lambda: "scrub of btrfs tank (raid1) is under" in " ".join(preflight.warnings(facts, node.sysfs)))
            sweep(tmp_path, write_experiment(tmp_path, {"size": "1M"}), node)
        finally:
            for limit in home.glob("devinfo/*/scrub_speed_max"):
                limit.write_text("0")
    assert "pool maintenance: it overlapped the scrub of btrfs tank (raid1)" in rows(tmp_path)["workload1"]["reasons"]


@on("mergerfs")
def test_standby_and_baselines_cover_each_drive(tmp_path, pool, node, wrap):
    for drive in pool.drives:
        Path("/sys/block", drive, "queue/rotational").write_text("1")
    wrap("hdparm", f'echo "$@" >> {tmp_path}/asked; echo " drive state is:  standby"')
    start(tmp_path, write_experiment(tmp_path, {"size": "1M", "standby": True}, idle="50ms"), node)
    windows = collect(tmp_path, node).windows()[0]
    assert {f"-y /dev/{drive}" for drive in pool.drives} <= set((tmp_path / "asked").read_text().splitlines())
    assert windows[0].disk_power == {f"{drive} (disk)": "standby" for drive in pool.drives}


@on("mergerfs")
def test_apply_reaches_each_member_and_knows_a_shared_one(tmp_path, pool, monkeypatch):
    lasting.redirect(monkeypatch, tmp_path / "etc", tmp_path / "state")
    monkeypatch.setattr(daemons, "has_systemd", lambda: False)
    entries = [{"name": "pool", "path": str(pool.directory)}, {"name": "part", "path": str(tmp_path / "disk1")}]
    found = pool.queues("scheduler")

    def apply(**wanted):
        levels = {disk: {"scheduler": level} for disk, level in wanted.items()}
        lasting_settings.install(Path("/sys"), entries, levels, Changes(False))
        return overriders.FILES["udev"].read_text()

    with pytest.raises(JoulelabError, match="it shares a drive with the disk pool"):
        apply(pool="kyber", part="none")
    assert pool.queues("scheduler") == found
    rules = apply(pool="kyber")
    assert all(f'KERNEL=="{drive}", ATTR{{queue/scheduler}}="kyber"' in rules for drive in pool.drives)
    assert pool.queues("scheduler") == ["kyber", "kyber"]
    assert apply(part="mq-deadline").count(f'"{pool.drives[1]}"') == 1
    assert pool.queues("scheduler") == ["kyber", "mq-deadline"]
    assert lasting_settings.remove(Path("/sys"), Changes(False))[1] == []
    assert pool.queues("scheduler") == found


@on("btrfs")
def test_an_error_from_fio_names_the_disk_and_is_whole(tmp_path, pool, node, wrap):
    said = f"fio: io_u error on file disk/{'x' * 300}: Invalid argument"
    wrap("fio", f'[ -f job.fio ] || exec $REAL "$@"\nfor job in 1 2 3; do echo "{said}, job $job"; done; exit 1')
    (run,) = sweep(tmp_path, write_experiment(tmp_path, {"size": "1M"}), node)
    assert run.message == f"on disk disk ({pool.directory}), fio gave no report (exit status 1): {said}, job 1"


@on("btrfs")
def test_a_bundle_that_took_the_pool_for_one_member_resumes(tmp_path, pool, node):
    sweep(tmp_path, write_experiment(tmp_path, {"size": "1M"}), node)
    bundle = Bundle.open(tmp_path / "bundle")
    disk = bundle.manifest["nodes"]["n1"]["disks"]["disk"]
    for key in ("stack", "drives", "devices", "whole_name"):
        del disk[key]
    disk.update(serial="of one member", scheduler="none")
    bundle.save()
    assert len(sweep(tmp_path, write_experiment(tmp_path, {"size": "1M"}, repetitions=2), node)) == 2


def test_new_files_go_through_a_union_that_preserves_paths_and_are_flushed(tmp_path, make_node):
    with pools.mergerfs(tmp_path, "epmfs") as made:
        (tmp_path / "disk1/bench").mkdir()
        node = make_node(directory=made.directory / "bench")
        node.pretend = {}
        path = write_experiment(tmp_path, {"metadata": "create", "nrfiles": 400})
        assert "runs on the branch itself" not in plan_text(path, node)
        (run,) = sweep(tmp_path, path, node)
        assert run.device["write_bytes"] > 400 * 4096
        assert rows(tmp_path)["workload1"]["pool_branch"] == f"{tmp_path}/disk1/bench"
        assert not list(tmp_path.glob("disk?/bench/*"))


@on("btrfs")
def test_a_pools_own_flush_lies_in_the_window_of_a_write(tmp_path, pool, node):
    """A script stands in for OpenZFS's `zpool sync`."""
    node.pretend = {"flush": ["sh", "-c", f"sleep 1; date +%s.%N >> {tmp_path}/flushed"]}
    path = write_experiment(tmp_path, {"size": "1M", "rw": ["read", "write"]})
    runs = {run.factors["rw"]: run for run in sweep(tmp_path, path, node)}
    after_lay_out, after_write = map(float, (tmp_path / "flushed").read_text().split())
    assert after_lay_out < min(run.start for run in runs.values())
    assert runs["write"].start < after_write <= runs["write"].end
    assert runs["write"].seconds > 1
