"""A watch and a sweep with times scaled down, under a plug that follows a loop device's counters."""

import json
import os
import stat
import subprocess
import time
from pathlib import Path

import pytest

from support import watching
from support.node import write_experiment

TIMER_S, PERIOD_S = 5, 12


@pytest.mark.full
def test_the_year_from_a_long_rest_and_a_watch_is_the_plugs(lab):
    node = lab.add("nas", lab.base)
    drive = lab.enter_context(watching.Drive(node, lab.base, "films"))
    sleeps = lab.enter_context(watching.sleeping(drive, TIMER_S))
    plug = lab.plug(lambda: watching.watts(sleeps) + 0.01 * (int(10 * time.time()) % 3 - 1))
    lab.hosts["nas"].update(joulelab_disks=[{"name": "films", "path": str(drive.path)}], joulelab_meters=[plug])
    read = ["dd", f"if={drive.path}/film", "of=/dev/null", "iflag=direct", "bs=4k", "count=1", "status=none"]
    with watching.every(PERIOD_S, lambda _n: subprocess.run(read, check=True)):
        lab.play("watch", duration=f"{4 * PERIOD_S}s", sweep_id="day")
    work = {"name": "film", "size": "4M", "direct": True, "rate": "1M", "runtime": "2s", "time_based": True}
    experiment = write_experiment(lab.base, work, repetitions=2, idle="1s", rest="500ms", long_rest="14s")
    device = Path("/dev", drive.name)  # the fixture hides it, and a long rest begins by reading it
    os.mknod(device, stat.S_IFBLK | 0o600, drive.path.stat().st_dev)
    lab.callback(device.unlink)

    print(said := lab.play("sweep", experiment=experiment, watched="results/day"))

    summary = json.loads((lab.bundle / "summary.json").read_text())
    (rest,), (cost,) = summary["rests"], summary["costs"]
    assert [rest["awake_watts"], rest["asleep_watts"]] == pytest.approx([watching.AWAKE, watching.ASLEEP], abs=0.1)
    assert rest["timer_s"] == pytest.approx(TIMER_S, abs=0.5)
    mean_w = watching.ASLEEP + (watching.AWAKE - watching.ASLEEP) * TIMER_S / PERIOD_S
    assert cost["kwh_per_year"]["value"] == pytest.approx(mean_w * 8.766, rel=0.05)
    assert "On the watched days" in said
    assert "If it always idles" not in lab.play("summarize", watched="results/day")
    assert "never sleep" in lab.play("summarize", "-e", "{goal: {day: [{workload: film, for: 1h}]}}")
