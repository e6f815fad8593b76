"""sysctl and sysfs as factors. The files are plain ones beside the invented CPUs, and a shell reads them."""

import os
import signal

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._bundle import plans
from ansible_collections.joulelab.storage.plugins.plugin_utils._sweeping import completion
from support.machine import wait_for
from support.node import collect, start, sweep, write_experiment

FILES = {
    "proc/sys/vm/swappiness": "60",
    "proc/sys/vm/dirty_ratio": "0",
    "proc/sys/vm/dirty_bytes": "8192",
    "sys/bus/usb/1/control": "on",
    "sys/bus/usb/2/control": "auto",
}


@pytest.fixture
def root(node):
    for name, text in FILES.items():
        (node.sysfs.parent / name).parent.mkdir(parents=True, exist_ok=True)
        (node.sysfs.parent / name).write_text(f"{text}\n")
    return node.sysfs.parent


def contents(root):
    return {name: (root / name).read_text().strip() for name in FILES}


def shell(script):
    return {"command": ["sh", "-c", f"""{script}; echo '{{"operations": 1}}'"""]}


def test_each_run_and_baseline_has_its_values_and_a_missing_file_is_listed(tmp_path, node, root):
    settings = {
        "sysctl": {"vm.swappiness": [1, 9], "vm.swapiness": 1},
        "sysfs": {"/sys/bus/usb/*/control": ["on", "auto"]},
    }
    witness = shell(f"echo $(cat {root}/proc/sys/vm/swappiness {root}/sys/bus/usb/*/control) >> {tmp_path}/seen")
    windows = sweep(tmp_path, write_experiment(tmp_path, witness, settings=settings, idle="10ms"), node)
    asked = [(w.type, w.factors["vm.swappiness"], w.factors["/sys/bus/usb/*/control"]) for w in windows]
    assert (tmp_path / "seen").read_text().splitlines() == [
        f"{n} {word} {word}" for kind, n, word in asked if kind == "run"
    ]
    assert (len(asked), len(set(asked))) == (4 * 4, 4 * 2)
    assert contents(root) == FILES
    assert "did you mean swappiness?" in collect(tmp_path).manifest["skipped"][0]["reason"]


def test_the_limit_in_bytes_that_a_ratio_zeroed_is_put_back_after_a_kill(tmp_path, node, root):
    as_the_kernel_does = shell(f"echo 0 > {root}/proc/sys/vm/dirty_bytes; sleep 60")
    start(tmp_path, write_experiment(tmp_path, as_the_kernel_does, settings={"sysctl": {"vm.dirty_ratio": 10}}), node)
    wait_for(lambda: contents(root)["proc/sys/vm/dirty_bytes"] == "0")
    os.kill(node.runner_pid, signal.SIGKILL)
    wait_for(node.is_as_found)
    assert contents(root)["proc/sys/vm/dirty_bytes"] == "8192"


def test_a_knob_that_cannot_be_put_back_is_named_and_the_others_go_back(tmp_path, node, root):
    settings = {"sysctl": {"vm.swappiness": 1}, "sysfs": {"/sys/bus/usb/1/control": "auto"}}
    spoil = shell(f"rm {root}/proc/sys/vm/swappiness; mkdir {root}/proc/sys/vm/swappiness")
    sweep(tmp_path, write_experiment(tmp_path, spoil, settings=settings), node)
    bundle = collect(tmp_path)
    assert "could not be restored: vm.swappiness: " in completion.missing(bundle, plans.latest(bundle.path))["n1"]
    assert (root / "sys/bus/usb/1/control").read_text() == "on\n"
