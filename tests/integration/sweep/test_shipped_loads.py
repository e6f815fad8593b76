"""The shipped job files do what their pages say."""

import json

import pytest
import yaml

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import Bundle
from ansible_collections.joulelab.storage.plugins.module_utils._model import units
from ansible_collections.joulelab.storage.plugins.plugin_utils._planning import experiment, trial
from support import loop
from support.bundles import Builder
from support.node import Node, sweep, write_experiment


def run_small(tmp_path, name, *workloads):
    scaled = trial.scale(experiment.load(experiment.find(name)), 600)
    scaled.workloads = [each for each in scaled.workloads if each.factors["workload"] in workloads]
    scaled.idle_s = 0
    with loop.mounted(tmp_path, size="400M") as disk:
        return {
            window.factors["workload"]: window for window in sweep(tmp_path, scaled, Node(tmp_path, directory=disk))
        }


@pytest.mark.full
def test_the_hot_band_keeps_its_shares(tmp_path):
    (window,) = run_small(tmp_path, "emerald-style", "emerald/hot-band").values()
    jobs = json.loads((tmp_path / "bundle/raw/nodes/n1/001" / window.output).read_text())["jobs"]
    shares = [100 * (job["read"]["total_ios"] + job["write"]["total_ios"]) / window.operations for job in jobs]
    assert shares == pytest.approx([6, 28, 14, 7, 5, *[5] * 8], abs=1.5)
    assert (len(window.interval_bytes), window.notes) == (30, [])
    (row,) = summarize([Bundle.open(tmp_path / "bundle")]).runs
    assert row["read_percent"] == pytest.approx(3 + 0.7 * 54 + 25, abs=3)


@pytest.mark.full
def test_the_servers_keep_their_ratios(tmp_path):
    windows = run_small(tmp_path, "server-mixes", "file", "mail", "web")
    ratios = {name: window.read_bytes / window.write_bytes for name, window in windows.items()}
    assert ratios == pytest.approx({"file": 1, "mail": 2, "web": 10}, rel=0.1)


@pytest.mark.parametrize("name", ["file", "mail"])
def test_the_mixes_for_file_systems_read_from_the_disk(tmp_path, name):
    """With rw: rw, fio reads many files just after it has written them."""
    written = yaml.safe_load(experiment.find("file-systems").read_text())
    (mix,) = (each for each in written["workloads"] if each["name"] == name)
    small = {**mix, "nrfiles": 200, "size": 200 * units.size(mix["bs"])}
    with loop.mounted(tmp_path) as disk:
        (window,) = sweep(tmp_path, write_experiment(tmp_path, small), Node(tmp_path, directory=disk))
    assert window.device["read_bytes"] >= 0.9 * window.read_bytes > 0


def test_idle_capacity_per_watt(tmp_path):
    build = Builder(tmp_path / "bundle", nodes={"pc": {"disks": {"ssd": {"size_bytes": 4 * 10**12}}}})
    build.meter()
    build.idle(watts=8)
    build.run(watts=20)
    (cell,) = summarize([build.save()]).document["cells"]
    assert (cell["capacity_gb"], cell["idle_gb_per_watt"]) == pytest.approx((4000, 500), rel=1e-3)


@pytest.mark.full
def test_the_new_workloads_through_the_playbooks(lab, tmp_path):
    (tmp_path / "db.fio").write_text("[global]\nsize=8m\nruntime=2\ntime_based\n[scan]\n[load]\nstonewall\nrw=write\n")
    mixed = {"rw": "randrw", "rwmixread": 70, "rate_iops": 700, "size": "8M", "runtime": "2s", "time_based": True}
    path = write_experiment(
        tmp_path,
        {"name": "mine", "fio": "db.fio"},
        {"name": "mixed", **mixed},
        {"name": "copy", "rw": "write", "allocate": True, "bs": "1M", "size": "16M", "rate": "8M"},
        {"name": "mail", "metadata": "create", "nrfiles": 5000, "window": "2s"},
        idle="2s",
    )
    lab.add("n1")
    printed = lab.play("sweep", experiment=str(path))
    assert "fio applies rate_iops to reads and to writes separately" in printed
    rows = {row["workload"]: row for row in lab.runs}
    assert sorted(rows) == ["copy", "mail", "mine/load", "mine/scan", "mixed"]
    assert "mix not as labelled" in rows["mixed"]["reasons"]
    assert float(rows["mail"]["operations_per_joule"]) == pytest.approx(5000 / float(rows["mail"]["joules"]), rel=1e-3)
    assert float(rows["mail"]["idle_gb_per_watt"]) > 0
