"""Faults of the controller, the services and whole nodes. Their quick forms, and the runner's own, are in ../runner."""

import os
import re
import signal

import pytest

from support import ansible
from support.local_lab import WATTS
from support.machine import free_port, wait_for
from support.node import write_experiment

PACED = {"size": "1M", "rate": "2M", "runtime": "1s", "time_based": True}
PINNED = [{"frequency": "1.2GHz"}]


def held_open(path):
    """A workload whose runs, from the second on, last until the file appears."""
    script = f"""sleep 1; [ -e {path}.first ] && until [ -e {path} ]; do sleep 0.2; done; touch {path}.first"""
    return {"command": ["sh", "-c", script + """; echo '{"operations": 1}'"""]}


def usable(lab):
    """The runs with a right number."""
    rows = [row for row in lab.runs if row["verdict"] != "invalid"]
    assert [float(row["watts"]) for row in rows] == pytest.approx([WATTS] * len(rows), rel=0.05)
    return [int(row["run"]) for row in rows]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT], ids=["killed", "ctrl-c"])
@pytest.mark.full
def test_nodes_carry_on_without_the_controller(lab, number):
    node = lab.add("n1")
    experiment = write_experiment(lab.base, held_open(lab.base / "go"), cpu=PINNED, repetitions=3)
    controller = lab.start("sweep", experiment=experiment)
    lab.wait_until(lambda: node.status.get("run") == 2 and "To stop them" in lab.printed)
    os.killpg(controller.pid, number)
    controller.wait()
    assert f"sweep.yml -e bundle=results/{lab.bundle.name}" in lab.printed

    if number == signal.SIGKILL:
        assert "1 of 3 runs done" in lab.play("status")
        controller = lab.start("sweep", bundle="results/latest")
        lab.wait_until(lambda: "To stop them" in lab.printed)
        (lab.base / "go").touch()
        assert controller.wait() == 0, lab.printed
        assert "login" in lab.runs[1]["reasons"] or "contact" in lab.runs[1]["reasons"]
    else:
        (lab.base / "go").touch()
        wait_for(lambda: node.status["kind"] == "end")
        assert node.is_as_found()
        lab.play("collect")
        collected = {path: path.read_bytes() for path in lab.bundle.rglob("*") if path.is_file()}
        lab.play("collect")
        assert {path: path.read_bytes() for path in lab.bundle.rglob("*") if path.is_file()} == collected
    assert (usable(lab), len(lab.runs), len(list(lab.bundle.glob("raw/nodes/n1/*")))) == ([1, 2, 3], 3, 1)
    assert node.is_as_found()
    assert lab.services() == []


@pytest.mark.full
def test_a_plugs_samples_outlast_embedded_services_that_another_sweep_ends(lab):
    node = lab.add("n1", joulelab_meters=[lab.plug(lambda: WATTS)])
    controller = lab.start("sweep", experiment=write_experiment(lab.base, held_open(lab.base / "go"), repetitions=2))
    lab.wait_until(lambda: node.status.get("run") == 2)
    os.killpg(controller.pid, signal.SIGKILL)
    controller.wait()
    (lab.base / "go").touch()
    wait_for(lambda: node.status["kind"] == "end")
    first = lab.bundle

    lab.play("sweep", experiment=write_experiment(lab.base, PACED), results_dir=lab.base / "other")
    lab.play("collect", bundle=first)

    assert usable(lab) == [1, 2]


@pytest.mark.full
def test_runs_that_lose_telegraf_are_invalid_told_of_and_repeated(lab):
    node = lab.add("n1")
    lab.variables["sweep_silence_seconds"] = 8
    experiment = write_experiment(lab.base, held_open(lab.base / "go"), cpu=PINNED, repetitions=3, rest="2s")
    controller = lab.start("sweep", experiment=experiment)
    lab.wait_until(lambda: node.status.get("run") == 2 and (node.home.work / "output.txt").exists())
    lab.wait_until(lambda: "1 of 3 runs" in lab.printed or "do not arrive" in lab.printed)
    os.kill(int((node.home.runtime / "telegraf.pid").read_text()), signal.SIGKILL)
    lab.wait_until(lambda: "n1 is at work, but its events do not arrive" in lab.printed)
    (lab.base / "go").touch()
    controller.wait()
    assert [row["joules"] for row in lab.runs[1:]] == ["", ""]
    assert usable(lab) in ([1], [])

    lab.play("sweep", bundle=lab.bundle)
    assert (usable(lab), len(lab.runs)) == ([1, 2, 3], 3)
    assert node.is_as_found()


@pytest.mark.full
def test_a_meter_that_dies_is_told_of_and_its_runs_repeated(lab):
    alive = [True]
    node = lab.add("n1", joulelab_meters=[lab.plug(lambda: WATTS if alive else None)])
    controller = lab.start(
        "sweep", experiment=write_experiment(lab.base, held_open(lab.base / "go"), repetitions=2, rest="1s")
    )
    lab.wait_until(lambda: node.status.get("run") == 2)
    alive.clear()
    lab.wait_until(lambda: "The meter n1/plug has gone silent" in lab.printed)
    (lab.base / "go").touch()
    controller.wait()
    assert lab.runs[1]["verdict"] == "invalid"
    alive.append(True)
    lab.play("sweep", bundle=lab.bundle)
    assert usable(lab) == [1, 2]


def test_a_held_node_or_meter_is_refused_and_a_stopped_sweep_can_be_extended(lab):
    node, mate = lab.add("n1"), lab.add("n2")
    lab.variables["joulelab_shared_meters"] = [{**lab.plug(lambda: WATTS), "powers": ["n1", "n2"]}]
    lab.hosts["n1"]["joulelab_meters"] = []
    workload = held_open(lab.base / "go")
    experiment = write_experiment(lab.base, workload, cpu=PINNED, repetitions=2)
    controller = lab.start("sweep", "--limit=n1", experiment=experiment, joulelab_holder="the nightly timer")
    lab.wait_until(lambda: node.status.get("run") == 2)

    held = f"n1 is held by the sweep or watch '{lab.bundle.name}' of the nightly timer"
    assert held in lab.play("sweep", experiment=experiment, succeeds=False)
    assert f"n2 shares a meter with another node: {held}" in lab.play("provision", "--limit=n2", succeeds=False)
    assert not mate.home.state.exists()
    assert "stopped after 1 of 2 runs" in lab.play("stop")
    assert node.is_as_found()
    assert controller.wait() != 0
    assert "1 of 2 runs are missing: told to stop" in lab.printed

    (lab.base / "go").touch()
    write_experiment(lab.base, workload, cpu=PINNED, repetitions=3, rest="1s")
    assert "rest: was 0, is now 1s" in lab.play("sweep", bundle=lab.bundle, experiment=experiment, succeeds=False)
    write_experiment(lab.base, workload, cpu=PINNED, repetitions=3)
    lab.play("sweep", "--limit=n1", bundle=lab.bundle, experiment=experiment)
    assert (usable(lab), lab.manifest["partial"]) == ([1, 2, 3], False)


@pytest.mark.full
def test_a_dead_node_leaves_a_partial_bundle_that_it_can_join_later(lab):
    lab.add("n1"), lab.add("n2")
    lab.hosts["n2"] |= {"ansible_connection": "ssh", "ansible_host": "127.0.0.1", "ansible_port": free_port()}
    lab.hosts["mistyped"] = lab.hosts["n2"]
    printed = lab.play("sweep", experiment=write_experiment(lab.base, PACED), succeeds=False)
    assert "n2: it could not be reached" in printed
    assert (usable(lab), lab.manifest["partial"], set(lab.manifest["missing"])) == ([1], True, {"n2", "mistyped"})

    del lab.hosts["mistyped"]
    lab.hosts["n2"]["ansible_connection"] = "local"
    lab.play("sweep", bundle=lab.bundle)
    assert (usable(lab), lab.manifest["partial"]) == ([1, 2], False)


@pytest.mark.full
def test_the_claim_of_a_killed_controller_clears_itself(lab):
    node = lab.add("n1")
    experiment = write_experiment(lab.base, PACED)
    controller = lab.start("sweep", experiment=experiment)
    lab.wait_until(node.home.claim.exists)
    os.killpg(controller.pid, signal.SIGKILL)
    controller.wait()
    assert node.home.claim.exists()
    lab.play("sweep", experiment=experiment)
    assert usable(lab) == [1]


@pytest.mark.full
def test_the_printed_command_stops_a_sweep_that_was_given_variables(lab):
    node = lab.add("n1")
    given = {key: lab.hosts["n1"].pop(key) for key in ("joulelab_state_dir", "joulelab_runtime_dir")}
    experiment = write_experiment(lab.base, held_open(lab.base / "go"), repetitions=2)
    controller = lab.start("sweep", "-e", "mine=hunter2", experiment=experiment, **given)
    lab.wait_until(lambda: node.status.get("run") == 2 and "To stop them" in lab.printed)
    command = re.search(r"To stop them: (.*)", (lab.base / "printed").read_text())[1]
    assert "stopped after 1 of 2 runs" in ansible.run(["sh", "-c", command], cwd=lab.base)
    controller.wait()
    assert "hunter2" not in lab.printed
    assert "Give these again with -e: mine." in lab.printed


@pytest.mark.full
def test_a_sweep_fails_when_every_run_does_and_under_strict_when_one_does(lab):
    lab.add("n1")
    failing = {"name": "failing", "command": ["false"]}
    assert "Every run failed" in lab.play("sweep", experiment=write_experiment(lab.base, failing), succeeds=False)
    lab.play("sweep", experiment=write_experiment(lab.base, failing, PACED), strict=True, succeeds=False)
    assert (len(lab.runs), len(usable(lab)), lab.services()) == (2, 1, [])
