"""Batches through sweep.yml, with real fio, Telegraf and InfluxDB."""

import os
import signal
from collections import Counter

from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import Bundle
from support.machine import wait_for
from support.node import write_experiment

PACED = {"size": "1M", "rate": "2M", "runtime": "2s", "time_based": True}


def test_a_steady_workload_gets_min_and_a_noisy_one_more_also_when_the_controller_dies(lab):
    node = lab.add("n1")
    count = lab.base / "count"
    # Each run of it takes a second longer than the one before.
    script = f"""echo >> {count}; sleep $(wc -l < {count}); echo '{{"operations": 100}}'"""
    noisy = {"name": "noisy", "command": ["sh", "-c", script]}
    rule = {"min": 3, "max": 6, "within": "10%"}
    experiment = write_experiment(lab.base, {"name": "steady", **PACED}, noisy, repetitions=rule)

    controller = lab.start("sweep", experiment=experiment)
    lab.wait_until(lambda: node.status.get("attempt") == 2)
    os.killpg(controller.pid, signal.SIGKILL)
    controller.wait()
    wait_for(lambda: not node.home.job.exists())
    assert "6 to 12 runs" in lab.printed
    assert "1 of 2 cells still open; 1 known within 10%" in lab.printed

    printed = lab.play("sweep", bundle=lab.bundle)

    print(printed)
    assert Counter(row["workload"] for row in lab.runs) == {"steady": 3, "noisy": 6}
    assert "invalid" not in {row["verdict"] for row in lab.runs}
    assert len(count.read_text()) == 6
    decisions = [record for record in Bundle.open(lab.bundle).records() if record["type"] == "decision"]
    assert [decision["after_round"] for decision in decisions] == [3, 4, 5, 6]
    assert not lab.manifest["partial"]
    assert node.is_as_found()
    assert (lab.services(), list(lab.memory.iterdir())) == ([], [])
