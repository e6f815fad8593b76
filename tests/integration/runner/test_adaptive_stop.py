"""stop.yml between two batches, when the node has no runner."""

import subprocess
import sys

from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import Bundle
from ansible_collections.joulelab.storage.plugins.module_utils._system import processes
from ansible_collections.joulelab.storage.plugins.plugin_utils._sweeping import nodes, planning
from ansible_collections.joulelab.storage.plugins.plugin_utils._sweeping.jobs import Network
from support.ansible import ROOT, environment
from support.machine import free_port, wait_for
from support.node import collect, opened, surveyed, sweep, write_experiment

SLOW = {"size": "1M", "rate": "1M"}


def stopped_before_its_runner(base, node, **request):
    """Returns the outcome of the batch that the controller then starts, and what stop.yml said."""
    workspace = opened(base, write_experiment(base, SLOW, cpu=[{"governor": "powersave"}], repetitions=2))
    planning.commit(workspace, surveyed(workspace, node), Network(None, free_port(), lambda _node: "127.0.0.1"))
    answer = node.ask("stopped", controller="another", **request)
    node.remote(workspace).start(str(node.sysfs), pause_daemons=False, as_unit=False)
    wait_for(lambda: not node.home.job.exists())
    (ending,) = (record for record in collect(base, node).records() if record["type"] == "end")
    return ending["outcome"], nodes._summary(answer)


def test_the_next_batch_ends_at_once_and_resuming_makes_its_runs(tmp_path, node):
    said = "bundle: stopped, and no further batch will run"
    assert stopped_before_its_runner(tmp_path, node, sweep="") == ("stopped", said)
    assert not [window for window in Bundle.open(tmp_path / "bundle").windows()[0] if window.status == "ok"]
    assert node.is_as_found()

    assert [window.status for window in sweep(tmp_path, None, node)] == ["ok", "ok"]


def test_the_stop_of_another_sweep_does_not_concern_it(tmp_path, node):
    assert stopped_before_its_runner(tmp_path, node, sweep="another")[0] == "finished"


def test_a_stop_in_the_middle_of_starting_a_workload_does_not_kill_the_runner(tmp_path):
    script = f"""
import os, pathlib, {processes.__name__} as processes
os.dup2(os.open("workload.mark", os.O_CREAT), processes._MARK_FD)
assert processes.ProcessTree(pathlib.Path(), "workload").end()
"""
    options = {"cwd": tmp_path, "env": environment(PYTHONPATH=str(ROOT / "collections")), "start_new_session": True}
    assert subprocess.run([sys.executable, "-c", script], check=False, **options).returncode == 0
