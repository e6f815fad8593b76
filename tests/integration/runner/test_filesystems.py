"""File systems, their options and the queue as factors, on real loop devices. findmnt and cat are the witnesses."""

import itertools
import os
import signal
from pathlib import Path

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._bundle import plans
from ansible_collections.joulelab.storage.plugins.module_utils._disks import content, filesystems
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.module_utils._provision.disks import survey
from ansible_collections.joulelab.storage.plugins.plugin_utils._sweeping import completion
from support import loop, own_disk
from support.machine import wait_for
from support.node import collect, lab_of, plan_for, start, sweep, write_experiment
from support.own_disk import output

THREE = ["ext4", "xfs", "btrfs"]


@pytest.fixture
def entry(tmp_path):
    with own_disk.labelled(tmp_path) as made:
        yield made


@pytest.fixture
def node(entry, make_node):
    made = make_node(directory=Path("/mnt/joulelab", entry["name"]))
    made.disks, made.pretend = [entry], {}
    return made


def state(entry):
    queue = Path("/sys/block", Path(entry["device"]).name, "queue")
    return (
        output("findmnt", "-nro", "TARGET,FSTYPE,OPTIONS", entry["device"]),
        output("blkid", "-p", "-o", "value", "-s", "UUID", "-s", "LABEL", "-s", "TYPE", entry["device"]),
        [(queue / name).read_text() for name in ("scheduler", "read_ahead_kb", "nr_requests")],
    )


def test_each_value_is_in_effect_during_its_runs_and_the_disk_ends_as_it_began(tmp_path, node, entry, wrap):
    queue = f"/sys/block/{Path(entry['device']).name}/queue"
    # The read-ahead that a file gets is that of its file system's backing device, which btrfs keeps apart.
    witness = f"""[ -f job.fio ] && echo $(findmnt -no FSTYPE,OPTIONS -T disk/) $(grep -o '\\[.*]' {queue}/scheduler) \
        $(cat /sys/fs/btrfs/$(blkid -po value -s UUID {entry["device"]})/bdi/read_ahead_kb 2>/dev/null ||
          cat {queue}/read_ahead_kb) >> {tmp_path}/seen"""
    wrap("fio", f'{witness}\nexec $REAL "$@"')
    settings = {"scheduler": ["kyber", "mq-deadline"], "read_ahead_kb": [64, 2048], "filesystem": THREE}
    settings["mount_options"] = ["relatime", "noatime"]
    before = state(entry)
    runs = sweep(tmp_path, write_experiment(tmp_path, {"size": "1M", "bs": "64k"}, settings=settings), node)

    assert [(run.status, run.message) for run in runs] == [("ok", None)] * 24
    assert {tuple(run.factors[key] for key in settings) for run in runs} == set(itertools.product(*settings.values()))
    for run, line in zip(runs, (tmp_path / "seen").read_text().splitlines(), strict=True):
        filesystem, options, scheduler, read_ahead = line.split()
        seen = {"filesystem": filesystem, "scheduler": scheduler.strip("[]"), "read_ahead_kb": int(read_ahead)}
        assert seen.items() <= run.factors.items()
        assert run.factors["mount_options"] in options.split(",")
        assert run.observed == {**seen, "mount_options": options}
        assert run.device["read_bytes"] >= 2**20 - loop.STAYS_CACHED
    assert len({(run.stints["format"], run.factors["filesystem"]) for run in runs}) == 3
    assert state(entry) == before
    assert node.is_as_found()


@pytest.mark.parametrize("moment", ["in a run", "in a format"])
def test_the_disk_is_put_back_after_a_kill(tmp_path, node, entry, wrap, moment):
    (node.directory / ".joulelab-preconditioned").touch()
    if moment == "in a format":
        wrap("mkfs.xfs", f"touch {tmp_path}/wiped; kill -9 $PPID")
    settings = {"filesystem": "xfs", "mount_options": "relatime", "scheduler": "kyber", "read_ahead_kb": 64}
    before = state(entry)
    start(tmp_path, write_experiment(tmp_path, {"size": "1M", "rate": "50k"}, settings=settings), node)
    if moment == "in a run":
        wait_for((node.home.work / "job0.prerun.txt").exists)
        assert " xfs " in state(entry)[0]
        os.kill(node.runner_pid, signal.SIGKILL)
    wait_for(lambda: node.status["kind"] == "end")
    assert (tmp_path / "wiped").exists() == (moment == "in a format")
    assert state(entry) == before
    assert (node.directory / ".joulelab-preconditioned").exists()


def test_a_file_that_arrives_during_the_sweep_stops_all_formatting(tmp_path, node, entry):
    script = f"""echo mine > {node.directory}/thesis; echo '{{"operations": 1}}'"""
    workload = {"command": ["sh", "-c", script, "-", "{directory}"]}
    start(tmp_path, write_experiment(tmp_path, workload, settings={"filesystem": THREE[1:]}), node)
    bundle = collect(tmp_path, node)
    first, second = bundle.windows()[0]
    assert (first.status, second.status, "thesis, which is not ours" in second.message) == ("ok", "failed", True)
    assert (node.directory / "thesis").read_text() == "mine\n"
    assert " rw," in state(entry)[0]
    assert (
        f"could not be restored: filesystem of disk {entry['name']}"
        in completion.missing(bundle, plans.latest(bundle.path))["n1"]
    )


def test_a_disk_that_comes_into_use_during_the_sweep_is_not_formatted(tmp_path, node, entry):
    start(tmp_path, write_experiment(tmp_path, {"size": "1M", "rate": "1M"}, settings={"filesystem": "xfs"}), node)
    wait_for((node.home.work / "job0.prerun.txt").exists)
    with open(entry["device"], "rb"):
        wait_for(lambda: node.status["kind"] == "end")
    assert "is open in the program" in node.status["message"]
    assert " xfs " in state(entry)[0]
    node.ask("claimed")
    assert " ext4 " in state(entry)[0]


def test_mkfs_options_take_effect_and_a_failing_one_costs_only_its_runs(tmp_path, node, entry, wrap):
    wrap("fio", f'[ -f job.fio ] && stat -fc %S disk/ >> {tmp_path}/seen\nexec $REAL "$@"')
    before = state(entry)
    path = write_experiment(tmp_path, {"size": "1M"}, settings={"mkfs_options": ["-b 2048", "-b 3"]})
    runs = {run.factors["mkfs_options"]: run for run in sweep(tmp_path, path, node)}
    assert (runs["-b 2048"].status, (tmp_path / "seen").read_text()) == ("ok", "2048\n")
    assert (runs["-b 3"].status, "mkfs.ext4" in runs["-b 3"].message) == ("failed", True)
    assert state(entry) == before


def test_consent_and_other_peoples_files_are_looked_at_before_anything_changes(tmp_path, node, entry):
    formats = write_experiment(tmp_path, {"size": "1M"}, settings={"filesystem": THREE})
    (node.directory / "lost+found/#12").touch()
    with pytest.raises(JoulelabError, match=r"holds .*lost\+found, which we did not write"):
        plan_for(formats, lab_of(node))
    node.disks = [{**entry, "reformat": False}]
    with pytest.raises(JoulelabError, match="add `reformat: true`"):
        plan_for(formats, lab_of(node))
    node.disks = [{"name": "disk", "path": str(node.directory)}]
    for settings in ({"filesystem": THREE}, {"mount_options": "relatime"}):
        with pytest.raises(JoulelabError, match="never formatted or remounted"):
            plan_for(write_experiment(tmp_path, {"size": "1M"}, settings=settings), lab_of(node))


def test_options_go_only_with_the_file_systems_that_take_them(tmp_path, node):
    settings = {"filesystem": THREE, "mount_options": ["noatime", "data=writeback", "compress=zstd:1"]}
    plan = plan_for(write_experiment(tmp_path, {"size": "1M"}, settings=settings), lab_of(node))
    pairs = {tuple(plan.settings["n1"][cell.setting].factors[key] for key in settings) for cell in plan.groups[0].cells}
    assert pairs == {*((name, "noatime") for name in THREE), ("ext4", "data=writeback"), ("btrfs", "compress=zstd:1")}
    assert "xfs has no data=writeback" in [item["reason"] for item in plan.skipped]


def test_the_inventorys_file_system_needs_consent_and_an_empty_disk(node, entry):
    def refusals(**keys):
        return " ".join(survey.survey([{**entry, **keys}]).refusals)

    assert "add `reformat: true`" in refusals(filesystem="xfs", reformat=False)
    assert "Choose from: ext4, xfs" in refusals(filesystem="ntfs")
    assert survey.survey([{**entry, "filesystem": "xfs"}]).disks[entry["name"]]["will_erase"]
    (node.directory / "thesis").touch()
    assert "thesis, which is not ours" in refusals(filesystem="xfs")
    assert refusals(filesystem="ext4") == refusals() == ""


@pytest.mark.parametrize("name", filesystems.FILESYSTEMS)
def test_each_file_system_carries_our_label(tmp_path, name):
    image, uuid = tmp_path / "image", "01234567-89ab-4def-8123-456789abcdef"
    output("truncate", "--size", "320M", image)
    filesystems.make(str(image), name, uuid, discard=False)
    assert content.probe(str(image)).our_uuid == uuid
