"""What a sweep pauses, under a stand-in for systemctl."""

import os
import sys

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.output import summary_files
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from ansible_collections.joulelab.storage.plugins.module_utils._system import daemons
from ansible_collections.joulelab.storage.plugins.plugin_utils._report import method
from ansible_collections.joulelab.storage.plugins.plugin_utils._report.results import Results
from ansible_collections.joulelab.storage.plugins.plugin_utils._sweeping import planning
from ansible_collections.joulelab.storage.plugins.plugin_utils._sweeping.wiring import Network
from support import loop
from support.machine import free_port
from support.node import collect, opened, surveyed, write_experiment

SYSTEMCTL = """echo "$@" >> "$0.log"
[ "$1" = list-units ] || exit 0
for unit; do
  case $unit in hd-idle.service | smartd.service | fstrim.timer) echo "$unit loaded active running" ;; esac
done"""
# The runner is another process. It finds systemd in a /run of its own.
WITH_SYSTEMD = """#!/bin/sh
exec unshare --mount sh -c '{}; mount -t tmpfs run /run && mkdir -p /run/systemd/system && exec "$@"' - {} "$@"
"""


def test_hd_idle_keeps_running_and_what_is_paused_is_listed(tmp_path, node, wrap, monkeypatch):
    if os.geteuid():
        pytest.skip("a mount namespace needs root")
    wrap("systemctl", SYSTEMCTL)
    python = tmp_path / "python"
    python.write_text(WITH_SYSTEMD.format(loop.unmount_others(tmp_path), sys.executable))
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    monkeypatch.setattr(daemons, "has_systemd", lambda: True)

    workspace = opened(tmp_path, write_experiment(tmp_path, {"size": "1M"}))
    lab = surveyed(workspace, node)
    plan = planning.show(workspace, lab, will_provision=False, list_runs=False)[1]
    planning.commit(workspace, lab, Network(None, free_port(), lambda _node: "127.0.0.1"))
    node.remote(workspace).start(str(node.sysfs), pause_daemons=True, as_unit=False)
    bundle = collect(tmp_path, node)

    commands = (tmp_path / "bin/systemctl.log").read_text().splitlines()
    assert [line for line in commands if line.startswith("stop")] == ["stop fstrim.timer smartd.service"]
    assert "n1: fstrim.timer, smartd.service\n" in plan.partition("Paused during the sweep")[2]
    summary_files.write(summarize([bundle]), bundle.path)
    said = method.sections(Results.load(bundle.path, [bundle.path]))["Procedure"]
    assert "Paused on n1 during the sweep: fstrim.timer, smartd.service." in said
