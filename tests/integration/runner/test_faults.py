"""Real faults, injected into the runner. Each test checks the data and that the node is as it was found."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._bundle import plans
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.module_utils._system.processes import ProcessTree
from ansible_collections.joulelab.storage.plugins.plugin_utils._sweeping import completion
from support.machine import wait_for
from support.node import collect, start, sweep, write_experiment

SLOW = {"size": "1M", "rate": "1M"}
PINNED = [{"governor": "performance", "frequency": "1.2GHz"}]


def in_run(node, run):
    """Waits until fio is at work on that run."""
    journal = node.home.state / "sweeps/bundle/001/journal.jsonl"
    wait_for(lambda: journal.exists() and f'"type":"run","run":{run},' in journal.read_text())
    wait_for(lambda: node.status.get("run") == run and list(ProcessTree(node.home.memory, "workload").members()))


def statuses(bundle):
    return [(window.run, window.attempt, window.status) for window in bundle.windows()[0] if window.type == "run"]


def missing(bundle):
    return completion.missing(bundle, plans.latest(bundle.path))


@pytest.mark.parametrize("how", ["stopped", "suspended", "killed", "rebooted"])
def test_a_cut_run_is_marked_and_repeated_after_a_new_baseline(tmp_path, node, how):
    path = write_experiment(tmp_path, SLOW, cpu=PINNED, repetitions=3, idle="100ms")
    start(tmp_path, path, node)
    in_run(node, 2)
    assert not node.is_as_found()
    if how == "stopped":
        node.ask("stopped")
    elif how == "suspended":
        os.kill(node.runner_pid, signal.SIGSTOP)
        node.ask("stopped")
    elif how == "killed":
        os.kill(node.runner_pid, signal.SIGKILL)
        wait_for(node.is_as_found)  # with no contact
    else:
        node.lose_power()
        assert not node.is_as_found()
        node.ask("queried")
    assert node.is_as_found()
    bundle = collect(tmp_path, node)
    assert statuses(bundle) == [(1, 1, "ok"), (2, 1, "interrupted")]
    assert "2 of 3 runs are missing" in missing(bundle)["n1"]

    windows = sweep(tmp_path, path, node)
    assert statuses(bundle) == [(1, 1, "ok"), (2, 2, "ok"), (3, 2, "ok")]
    attempts = [window.attempt for window in windows if window.type == "idle"]
    assert (set(attempts), attempts.count(2)) == ({1, 2}, 2)
    assert [(window.run, window.status) for window in bundle.windows()[1]] == [(2, "interrupted")]
    assert node.is_as_found()
    assert not missing(bundle)


def test_a_late_clearing_up_leaves_the_next_job_alone(tmp_path, node, monkeypatch):
    late = tmp_path / "python"
    late.write_text(f'#!/bin/sh\n{sys.executable} "$1" restore "$3" "$4"\nexec {sys.executable} "$@"\n')
    late.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(late))
    assert [window.status for window in sweep(tmp_path, write_experiment(tmp_path, {"size": "1M"}), node)] == ["ok"]


def test_a_torn_journal_line_costs_nothing_else(tmp_path, node):
    start(tmp_path, write_experiment(tmp_path, SLOW, repetitions=2), node)
    in_run(node, 2)
    node.lose_power()
    with next(node.home.state.glob("sweeps/*/001/journal.jsonl")).open("ab") as stream:
        stream.write(b'{"type":"run","run":2,"no')
    node.ask("queried")
    bundle = collect(tmp_path, node)
    assert statuses(bundle) == [(1, 1, "ok"), (2, 1, "interrupted")]
    assert list(bundle.records())[-1]["type"] == "end"


def test_the_saved_state_is_kept_until_it_is_back(tmp_path, node):
    start(tmp_path, write_experiment(tmp_path, SLOW, cpu=PINNED, repetitions=5), node)
    in_run(node, 1)
    node.lose_power()
    governor = node.sysfs / "devices/system/cpu/cpufreq/policy0/scaling_governor"
    governor.unlink()
    governor.mkdir()
    node.ask("queried")
    with pytest.raises(JoulelabError, match="could not be restored"):
        node.ask("claimed")
    governor.rmdir()
    governor.write_text("performance\n")
    node.ask("claimed")
    assert node.is_as_found()


def test_a_failed_job_has_a_reason_and_no_number_and_the_sweep_goes_on(tmp_path, node, wrap):
    wrap("fio", '[ -f job.fio ] && sed -i "s/^bs=8192/bs=8191\\ndirect=1/; /^direct=0/d" job.fio\nexec $REAL "$@"')
    windows = sweep(tmp_path, write_experiment(tmp_path, {"size": "1M", "bs": ["4k", "8k"]}, repetitions=4), node)
    for window in windows:
        assert (window.status, window.bytes) == (
            ("ok", 2**20) if window.factors["bs_bytes"] == 4096 else ("failed", None)
        )
    assert all("Invalid argument" in window.message for window in windows if window.status == "failed")


def test_fio_that_hangs_is_killed_with_all_its_jobs(tmp_path, node):
    start(tmp_path, write_experiment(tmp_path, {**SLOW, "numjobs": 2, "timeout": "5s"}, repetitions=2), node)
    family = ProcessTree(node.home.memory, "workload")
    in_run(node, 1)
    wait_for(lambda: (node.home.work / "job1.prerun.txt").exists())
    hung = list(family.members())
    for pid in hung:
        subprocess.run(["kill", "-STOP", str(pid)], check=False)
    assert statuses(collect(tmp_path, node)) == [(1, 1, "timeout"), (2, 1, "ok")]
    assert not set(hung) & set(family.members())


def test_fio_that_is_told_to_end_early_gives_no_number(tmp_path, node):
    start(tmp_path, write_experiment(tmp_path, {"size": "1M", "rate": "20k"}), node)
    in_run(node, 1)
    wait_for(lambda: (node.home.work / "job0.prerun.txt").exists())
    children = Path(f"/proc/{node.runner_pid}/task/{node.runner_pid}/children").read_text().split()
    os.kill(int(children[0]), signal.SIGTERM)
    assert statuses(collect(tmp_path, node)) == [(1, 1, "failed")]


def test_a_disk_that_vanishes_is_given_up_and_nothing_lands_beneath_it(tmp_path, make_node, ext4):
    node = make_node(directory=ext4)
    start(tmp_path, write_experiment(tmp_path, {**SLOW, "rw": "write"}, cpu=PINNED, repetitions=6), node)
    in_run(node, 2)
    subprocess.run(["umount", "--lazy", ext4], check=True)
    bundle = collect(tmp_path, node)
    assert [status for _run, _attempt, status in statuses(bundle)] == ["ok", *["failed"] * 3, *["skipped"] * 2]
    assert "given up" in missing(bundle)["n1"]
    assert not list(ext4.iterdir())
    assert node.is_as_found()


def test_a_frozen_disk_does_not_hold_the_cpus(tmp_path, make_node, ext4):
    node = make_node(directory=ext4)
    workload = {"size": "1M", "rate": "200k", "rw": "write", "timeout": "2s"}
    start(tmp_path, write_experiment(tmp_path, workload, cpu=PINNED, repetitions=2), node)
    in_run(node, 1)
    subprocess.run(["fsfreeze", "--freeze", ext4], check=True)
    try:
        wait_for(lambda: not node.home.original.exists())
    finally:
        subprocess.run(["fsfreeze", "--unfreeze", ext4], check=True)
    assert statuses(collect(tmp_path, node)) == [(1, 1, "timeout"), (2, 1, "skipped")]
    assert node.is_as_found()


def test_files_that_do_not_fit_are_not_begun(tmp_path, make_node, ext4):
    node = make_node(directory=ext4)
    (window,) = sweep(tmp_path, write_experiment(tmp_path, {"size": "1G"}), node)
    assert (window.status, "the test files need 1074 MB" in window.message) == ("failed", True)


def test_a_full_disk_loses_no_record_and_blocks_no_restoring(tmp_path, node, ext4):
    node.home.__init__(ext4 / "state", node.home.runtime)
    start(tmp_path, write_experiment(tmp_path, SLOW, cpu=PINNED, repetitions=4), node)
    in_run(node, 1)
    # Writing all of it can take longer than the other runs, on a busy machine.
    subprocess.run(["fallocate", "--length", str(shutil.disk_usage(ext4).free - 2**20), ext4 / "most"], check=True)
    for size in ("4k", "1k"):
        subprocess.run(
            ["dd", "if=/dev/zero", f"of={ext4}/{size}", f"bs={size}", "conv=fsync"], capture_output=True, check=False
        )
    wait_for(lambda: node.status["kind"] == "end")
    assert list(node.home.memory.glob("sweeps/*/001/output/4.json"))  # so the disk was indeed full
    bundle = collect(tmp_path, node)
    assert statuses(bundle) == [(run, 1, "ok") for run in (1, 2, 3, 4)]
    assert len(list(bundle.raw.glob("nodes/n1/001/output/*.json"))) == 4
    assert node.is_as_found()


def test_a_system_that_loses_a_member_stops_and_resumes_whole(tmp_path, make_node):
    one, other = make_node("a"), make_node("b")
    path = write_experiment(tmp_path, SLOW, cpu=PINNED, repetitions=3)
    start(tmp_path, path, one, other, shared=True)
    in_run(other, 2)
    os.kill(other.runner_pid, signal.SIGKILL)
    assert "lost contact with b" in missing(collect(tmp_path, one, other))["a"]
    assert one.is_as_found()
    windows = sweep(tmp_path, path, one, other, shared=True)
    assert [(w.run, w.attempt, w.status) for w in windows] == [(run, min(run, 2), "ok") for run in (1, 1, 2, 2, 3, 3)]


def test_a_node_keeps_its_data_until_it_is_collected(tmp_path, node):
    start(tmp_path, write_experiment(tmp_path, {"size": "1M"}), node)
    wait_for(lambda: node.status["kind"] == "end")
    node.ask("released")
    assert statuses(collect(tmp_path, node)) == [(1, 1, "ok")]
    assert not (node.home.state / "sweeps").exists()


def test_a_claim_holds_until_it_expires_or_its_controller_is_known_dead(node, monkeypatch):
    node.ask("claimed", sweep="first", controller="one", holder="the nightly timer")
    assert node.ask("claimed", sweep="second", controller="two")["held_by"]["holder"] == "the nightly timer"
    assert not node.ask("claimed", sweep="second", controller="two", dead_controller="one")["held_by"]
    assert node.ask("claimed", sweep="third", controller="three")["held_by"]["sweep"] == "second"
    monkeypatch.setattr("time.time", lambda: 4e9)
    assert not node.ask("claimed", sweep="third", controller="three")["held_by"]
