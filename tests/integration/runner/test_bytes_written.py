"""A sweep writes no more than its plan says. The witness is the kernel's count for a loop device."""

import os
from pathlib import Path

import pytest

from ansible_collections.joulelab.storage.plugins.plugin_utils._planning import overview
from support.node import lab_of, plan_for, sweep, write_experiment

TIMED = {"rw": "write", "bs": "256k", "direct": True, "size": "16M", "runtime": "4s", "time_based": True}
CUT = "raise disk_write_speed"
# A loop device takes 2 GB/s, and on a busy machine the runner can notice the limit 50 ms late.
LATE_BYTES = 100e6
JOBS = """[global]
size=16m
bs=256k
direct=1
time_based
runtime=4
[reader]
rw=read
rate=1m
{reader}
[writer]
rw=write
numjobs=2
"""


@pytest.fixture
def swept(tmp_path, make_node, ext4):
    """Gives the windows, and checks the bytes that the device took against the plan."""
    device = os.stat(ext4).st_dev
    stat = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat")

    def written():
        os.system(f"sync --file-system {ext4}")
        return int(stat.read_text().split()[6]) * 512

    def run(*workloads, **keys):
        node, path = make_node(directory=ext4), write_experiment(tmp_path, *workloads, **keys)
        lab = lab_of(node)
        planned, before = overview.totals(plan_for(path, lab), lab)["bytes_to_write"], written()
        windows = sweep(tmp_path, path, node)
        print(f"planned {planned:,}, written {written() - before:,}", [(w.seconds, w.notes) for w in windows])
        cut = sum(CUT in f"{window.notes} {window.message}" for window in windows)
        assert written() - before <= 1.25 * planned + cut * LATE_BYTES
        return windows

    return run


def test_by_default(swept):
    (run,) = swept({**TIMED, "bs": "1M", "numjobs": 2})
    assert run.status == "ok"


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"direct": False},
        {"ioengine": "libaio", "iodepth": 4, "numjobs": 2},
        {"ioengine": "io_uring", "iodepth": 4},
        {"rw": "randrw"},
        {"stability": True},
    ],
)
def test_a_run_at_its_limit_ends_with_true_figures_and_says_so(swept, keys):
    (run,) = swept(TIMED | keys, disk_write_speed="30M")
    assert (run.status, run.seconds < 4, CUT in run.notes[0]) == ("ok", True, True)
    assert run.write_bytes >= 0.95 * 4 * 30 * 2**20
    assert run.end - run.start == pytest.approx(run.seconds, abs=1e-3)
    assert run.device["write_bytes"] >= (run.write_bytes if run.factors["direct"] else 16 * 2**20)  # it was flushed


@pytest.mark.parametrize(("keys", "speed"), [({"runtime": "1s"}, "100G"), ({"runtime": "1s", "rate": "20M"}, "1M")])
def test_a_higher_speed_or_a_rate_gives_the_whole_runtime(swept, keys, speed):
    (run,) = swept(TIMED | keys, disk_write_speed=speed)
    assert (run.status, run.notes, run.seconds >= 1) == ("ok", [], True)


def test_the_jobs_of_a_file_end_together(swept, tmp_path):
    (tmp_path / "a.fio").write_text(JOBS.format(reader=""))
    (run,) = swept({"fio": "a.fio"}, disk_write_speed="30M")
    assert (run.status, run.seconds < 4, CUT in run.notes[-1]) == ("ok", True, True)


@pytest.mark.parametrize("workload", [TIMED | {"ramp_time": "3s"}, TIMED | {"window": "5s"}, {"fio": "a.fio"}])
def test_a_run_that_would_not_be_what_its_label_says_fails(swept, tmp_path, workload):
    (tmp_path / "a.fio").write_text(JOBS.format(reader="startdelay=3"))
    (run,) = swept(workload, disk_write_speed="10M")
    assert (run.status, run.bytes, CUT in run.message) == ("failed", None, True)


def test_a_warm_up(swept):
    steady = {"steady": True, "steady_over": "3s", "steady_after": "2s", "steady_limit": "8s"}
    (run,) = swept(TIMED | steady, disk_write_speed="20M")
    assert (run.status, run.warm_up["steady"], "warm-up" in run.notes[0]) == ("ok", False, True)


def test_calibrations(swept):
    windows = swept(TIMED | {"load": ["50%", "0%"]}, disk_write_speed="30M")
    assert [window.status for window in windows] == ["ok"] * 5


@pytest.mark.parametrize("operation", ["create", "stat", "delete"])
def test_metadata(swept, operation):
    swept({"metadata": operation, "nrfiles": 5000, "filesize": 0})


def test_new_files(swept):
    swept({"rw": "write", "bs": "64k", "size": "16M", "allocate": True}, repetitions=2)
