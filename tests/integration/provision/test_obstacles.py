"""What would make every run fail is left out by the plan. Real fio shows that it would."""

import json
import os
import subprocess
import sys

import pytest

from support.node import Node, lab_of, plan_for, write_experiment
from support.own_disk import output

# Has io_uring_setup() fail with EPERM for one process, as kernel.io_uring_disabled=2 does for all. Then runs a command.
WITHOUT_IO_URING = """
import ctypes, os, struct, sys
rules = [(0x20, 0, 0, 0), (0x15, 0, 1, 425), (0x06, 0, 0, 0x50001), (0x06, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
assert prctl(38, word(1), word(0), word(0), word(0)) == 0
assert prctl(22, word(2), struct.pack("HP", len(rules), ctypes.addressof(code))) == 0
os.execvp(sys.argv[1], sys.argv[1:])
"""
KERNEL = """
import json
from ansible_collections.joulelab.storage.plugins.module_utils._provision import hardware
print(json.dumps(hardware.kernel()))
"""


def fio(directory, *options, prefix=()):
    argv = [*prefix, "fio", "--name=a", "--size=1M", f"--directory={directory}", *options]
    return subprocess.run(argv, capture_output=True, text=True, check=False)


def planned(plan, key):
    return sorted(str(plan.experiment.workloads[cell.workload].factors.get(key)) for cell in plan.groups[0].cells)


def test_io_uring_is_left_out_where_the_kernel_refuses_it(tmp_path):
    if fio(tmp_path, "--ioengine=io_uring").returncode:
        pytest.skip("this machine has no io_uring to take away")
    lab = lab_of(Node(tmp_path))
    experiment = write_experiment(tmp_path, {"size": "1M", "ioengine": ["psync", "io_uring"]})
    assert planned(plan_for(experiment, lab), "ioengine") == ["io_uring", "psync"]

    confined = [sys.executable, "-c", WITHOUT_IO_URING]
    assert "Operation not permitted" in str(fio(tmp_path, "--ioengine=io_uring", prefix=confined))
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    lab.nodes["n1"]["kernel"] = json.loads(
        subprocess.check_output([*confined, sys.executable, "-c", KERNEL], env=environment)
    )
    plan = plan_for(experiment, lab)
    assert planned(plan, "ioengine") == ["psync"]
    assert "kernel.io_uring_disabled" in plan.skipped[0]["reason"]


@pytest.fixture
def large_sectors(tmp_path):
    if os.geteuid():
        pytest.skip("a loop device needs root")
    home = tmp_path / "home"
    home.mkdir()
    output("truncate", "--size", "32M", tmp_path / "image")
    device = output("losetup", "--find", "--show", "--sector-size", "4096", tmp_path / "image")
    try:
        output("mkfs.ext4", "-q", device)
        output("mount", device, home)
        yield home
    finally:
        subprocess.run(["umount", "--quiet", home], check=False)
        output("losetup", "--detach", device)  # which also resets the sector size


def test_direct_requests_below_the_sector_size_are_left_out(tmp_path, large_sectors):
    sizes = {512: False, 4096: True, 6144: False}
    assert {bs: not fio(large_sectors, "--direct=1", f"--bs={bs}").returncode for bs in sizes} == sizes
    lab = lab_of(Node(tmp_path, directory=large_sectors))
    direct, cached = {"name": "a", "size": "1M", "bs": [*sizes], "direct": True}, {"size": "1M", "bs": "1k"}
    plan = plan_for(write_experiment(tmp_path, direct, cached), lab)
    assert planned(plan, "bs_bytes") == ["1024", "4096"]
    assert "sectors of 4096 bytes" in plan.skipped[0]["reason"]


def test_so_is_a_trace_with_such_requests(tmp_path, large_sectors):
    for name, request in {"fits": "8192 4096", "short": "0 2048", "askew": "512 4096"}.items():
        (tmp_path / name).write_text(f"read 0 65536\nread {request}\n")
    workloads = [{"name": name, "traces": [name], "direct": True} for name in ("fits", "short", "askew")]
    plan = plan_for(write_experiment(tmp_path, *workloads), lab_of(Node(tmp_path, directory=large_sectors)))
    assert planned(plan, "workload") == ["fits"]
