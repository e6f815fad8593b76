"""The sweep that sweep.yml ran over SSH."""

import json
from collections import Counter

import pytest


def test_every_planned_run_has_a_number_that_is_called_an_estimate(runs):
    cells = Counter((run["node"], run["rw"]) for run in runs)
    assert cells == {(node, rw): 2 for node in ("node1", "node2") for rw in ("read", "write")}
    for run in runs:
        assert run["verdict"] != "invalid", run["reasons"]
        assert run["origin"] == "estimated"
        assert float(run["mb_per_joule"]) == pytest.approx(int(run["bytes"]) / 1e6 / float(run["joules"]), rel=1e-3)


def test_the_bytes_are_those_that_fio_reported(runs, bundle):
    for run in runs:
        (output,) = bundle.glob(f"raw/nodes/{run['node']}/001/output/{run['run']}.*")
        (job,) = json.loads("{" + output.read_text().partition("{")[2])["jobs"]  # fio first says if it was ended early
        assert int(run["bytes"]) == job[run["rw"]]["io_bytes"] > 0


def test_the_manifest_and_the_report_describe_the_nodes(bundle, container):
    nodes = json.loads((bundle / "manifest.json").read_text())["nodes"]
    for name in ("node1", "node2"):
        assert f"fio-{nodes[name]['tools']['fio']}" == container(name).check_output("fio --version")
        assert nodes[name]["disks"]["ssd"]["filesystem"] == "ext4"
        assert name in (bundle / "report.html").read_text()


def test_tuned_was_frozen_and_not_stopped_and_runs_again(container):
    node = container("node2")
    logged = node.check_output("journalctl --unit tuned")
    assert ("SIGSTOP" in logged, "Stopped" in logged) == (True, False)
    assert node.check_output("ps -o state= $(systemctl show --value -p MainPID tuned)") == "S"


def test_a_disturber_was_paused_and_is_back(container):
    node, unit = container("node2"), "apt-daily.timer"
    assert "Stopped" in node.check_output("journalctl --unit %s", unit)
    assert node.check_output("systemctl show --value -p ActiveState,LoadState %s", unit).split() == ["loaded", "active"]


def test_no_governor_tool_is_installed_unasked(container):
    assert not container("node2").package("cpufrequtils").is_installed
