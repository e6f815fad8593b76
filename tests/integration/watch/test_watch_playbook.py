"""watch.yml on loop devices, with a plug that follows their counters and with planted wakers."""

import json
import subprocess
import time

import numpy as np
import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.watch import sleep
from support import watching
from support.machine import free_port

TIMER_S = 2


def times(slices, drive, kind, program):
    causes = [cause for each in slices for cause in each["causes"]]
    return [c for c in causes if (c["drives"], c["kind"], c["program"]) == ([drive.name], kind, program)]


def period(causes):
    return (causes[-1]["end"] - causes[0]["start"]) / (sum(cause["bursts"] for cause in causes) - 1)


def test_wakers_are_named_and_sleep_is_what_the_plug_saw(lab):
    node = lab.add("nas", lab.base, joulelab_disks=[])
    names = ("films", "logs", "folders", "unused")
    films, logs, folders, unused = (lab.enter_context(watching.Drive(node, lab.base, name)) for name in names)
    sleeps, before = lab.enter_context(watching.sleeping(films, TIMER_S)), unused.requests
    lab.hosts["nas"]["joulelab_meters"] = [lab.plug(lambda: watching.watts(sleeps))]
    read = ["dd", f"if={films.path}/film", "of=/dev/null", "iflag=direct", "bs=4k", "count=1", "status=none"]
    in_unit = lab.enter_context(watching.unit("logger.service"))
    lab.enter_context(watching.every(9, lambda _n: subprocess.run(read, check=True)))
    lab.enter_context(watching.every(5, lambda _n: in_unit(f"date | tee -a {logs.path}/log >/dev/null")))
    missing = ["sh", "-c", 'exec stat "$0" 2>/dev/null']
    lab.enter_context(watching.every(4, lambda n: subprocess.run([*missing, folders.path / f"{n}/x"], check=False)))

    said = lab.play("watch", duration="55s", price_per_kwh="0.30", currency="EUR")

    slices = watching.slices(lab.bundle, "nas")
    reader, writer = times(slices, films, "read", "dd"), times(slices, logs, "dirty", "tee")
    found = [period(reader), period(writer), period(times(slices, folders, "read", "stat"))]
    assert found == pytest.approx([9, 5, 4], rel=0.05)
    assert f"{logs.path}/log" in {cause["file"] for cause in writer}
    assert unused.requests == before
    assert not [c for each in slices for c in each["causes"] if films.name in c["drives"] and c not in reader]

    # From the first request on, since it is not known for how long a drive had rested before the watch.
    busy = np.array([[a["start"], a["end"]] for each in slices for a in each["activity"] if a["drive"] == films.name])
    first, last = busy[0, 0], slices[-1]["end"]
    calculated = sleep.asleep(busy, np.array([[first, last]]), TIMER_S)
    seen = [(start, min(end, last)) for start, end in sleeps if first < start < last]
    assert np.diff(calculated).sum() == pytest.approx(np.diff(seen).sum(), rel=0.05)
    # The last sleep may end just as the watch does, so the spin-ups are counted up to its start.
    assert (calculated[:, 1] < seen[-1][0]).sum() == len(seen) - 1 >= 4

    assert lab.manifest["goal"] == {"price_per_kwh": 0.3, "currency": "EUR"}
    summary = json.loads((lab.bundle / "summary.json").read_text())
    wakers = [waker for drive in summary["watches"][0]["drives"] for waker in drive["wakers"]]
    assert [waker["unit"] for waker in wakers if waker["program"] == "tee"] == ["logger.service"]
    told = {waker["program"]: waker["period_s"] for waker in wakers}
    assert [told["dd"], told["tee"], told["stat"]] == pytest.approx([9, 5, 4], rel=0.05)
    (cost,) = summary["costs"]
    mean_w = watching.ASLEEP + (watching.AWAKE - watching.ASLEEP) * TIMER_S / 9
    assert cost["kwh_per_year"]["value"] == pytest.approx(mean_w * 8.766, rel=0.02), said
    assert not lab.services()
    assert not list(node.home.state.glob("sweeps/*"))


@pytest.mark.parametrize("playbook", ["watch", pytest.param("sweep", marks=pytest.mark.full)])
def test_a_wrong_address_is_found_before_anything_is_started(lab, playbook):
    address = f"127.0.0.1:{free_port()}"
    lab.add("nas", lab.base, joulelab_meters=[{"name": "plug", "type": "shelly", "address": address}])

    said = lab.play(playbook, "-v", succeeds=False)

    assert f"Meter nas/plug is not usable: this machine cannot connect to {address}: connection refused" in said
    assert "joulelab.storage.telegraf :" not in said
    assert not (lab.base / "results").exists()


@pytest.mark.full
def test_status_collect_stop_and_remove_with_no_meter(lab):
    node = lab.add("nas", lab.base, joulelab_disks=[], joulelab_meters=[])
    drive = lab.enter_context(watching.Drive(node, lab.base, "data"))
    waiting = lab.start("watch", duration="30min")
    lab.wait_until(lambda: "To stop it" in lab.printed)
    (drive.path / "film").read_bytes()

    assert "watching, about" in lab.play("status")
    assert "is held by" in lab.play("watch", succeeds=False)
    lab.play("collect")
    assert lab.manifest["partial"]
    assert any(each["activity"] for each in watching.slices(lab.bundle, "nas"))
    time.sleep(1)
    lab.play("stop")
    assert waiting.wait(120) == 0, lab.printed
    assert not lab.manifest["partial"]
    assert len(watching.slices(lab.bundle, "nas")) == 2
    lab.play("remove")
    assert not node.home.state.exists()


@pytest.mark.full
def test_ansible_does_not_stay_on_the_machine_that_it_watches(lab):
    node = lab.add("nas", lab.base, joulelab_disks=[], joulelab_meters=[lab.plug(lambda: 20)])

    assert "Ansible ends here" in lab.play("watch")

    assert node.status["remaining_s"] == pytest.approx(86400, abs=120)
    lab.play("collect")
    assert lab.manifest["meters"][0]["interval_s"] == 7
    assert list(lab.bundle.glob("raw/samples/*/*.csv.gz"))


@pytest.mark.full
def test_a_shared_meter_is_read_by_one_of_its_nodes(lab):
    for name in ("one", "two"):
        lab.add(name, lab.base, joulelab_disks=[], joulelab_meters=[])
    lab.variables["joulelab_shared_meters"] = [{**lab.plug(lambda: 50), "powers": ["one", "two"]}]

    lab.play("watch", "--check")
    assert not (lab.base / "results").exists()
    lab.play("watch", duration="10s")

    assert [meter["clock"] for meter in lab.manifest["meters"]] == ["one"]
    costs = json.loads((lab.bundle / "summary.json").read_text())["costs"]
    assert [cost["idle_watts"]["value"] for cost in costs if cost["shared_with"]] == pytest.approx([50, 50])
    assert all(watching.slices(lab.bundle, name) for name in ("one", "two"))


@pytest.mark.full
def test_the_observed_sleep_is_the_plugs_own_record(lab):
    drive = lab.enter_context(watching.Drive(lab.add("nas", lab.base, joulelab_disks=[]), lab.base, "films"))
    sleeps = lab.enter_context(watching.sleeping(drive, 20))
    lab.hosts["nas"]["joulelab_meters"] = [{**lab.plug(lambda: watching.watts(sleeps)), "period": "1s"}]
    read = ["dd", f"if={drive.path}/film", "of=/dev/null", "iflag=direct", "bs=4k", "count=1", "status=none"]
    playbook = lab.start("watch", duration="280s")
    lab.wait_until(lambda: lab.nodes["nas"].status)
    subprocess.run(read, check=True)
    with watching.every(60, lambda _n: subprocess.run(read, check=True)):
        assert playbook.wait(600) == 0, lab.printed

    (recorded,) = watching.slices(lab.bundle, "nas")
    first, last = recorded["start"], recorded["end"]
    asleep_s = sum(min(end, last) - max(start, first) for start, end in sleeps if start < last and end > first)
    woken = sum(first + 10 < end < last for _start, end in sleeps)  # the first read only starts the timer
    observed = json.loads((lab.bundle / "summary.json").read_text())["watches"][0]["drives"][0]["observed"]
    assert observed["hours_a_day"] == pytest.approx(24 * asleep_s / (last - first), rel=0.05)
    assert observed["spin_ups_a_day"] == pytest.approx(86400 * woken / (last - first), rel=0.05)
