"""Watch, tune, apply and watch again through the playbooks, with seconds in place of minutes.

The disk is a loop device. Its ATA commands, hdparm and the plug are stand-ins, and the plug keeps its own record.
"""

import json
import os
import random
import shutil
import stat
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from support import ansible, drives, loop, watching
from support.machine import wait_for
from support.node import write_experiment

BASE_W, LINKS_W, SPINNING_W, SPIN_UP_W = 20, 2, 6, 15
WATCH_S, IN_USE_S = 90, 20
PROMISE = "var/lib/joulelab-settings/promise.json"
# Gives the playbooks their own /etc and /var/lib, which keep their changes in the folder $1.
PRIVATELY = f"""
{loop.unmount_others("$ATA_DEVICE")}
for place in etc var/lib; do
  mkdir -p "$1/upper/$place"
  mount -t overlay none -o "lowerdir=/$place,upperdir=$1/upper/$place,workdir=$(mktemp -d -p "$1")" "/$place"
done
shift
exec "$@"
"""
HDPARM = """#!/bin/sh
[ "$1" != -y ] || { echo e0 0 >>"$ATA_LOG"; sleep 0.3; }
echo " drive state is:  $(cat "$ATA_LOG.state")"
"""


class Nas:
    """A hard disk that obeys IDLE and STANDBY IMMEDIATE, and PCI Express links that save when they may sleep."""

    def __init__(self, lab):
        self.lab, self.node = lab, lab.add("nas", lab.base)
        self.drive = lab.enter_context(watching.Drive(self.node, lab.base, "tank"))
        self.policy, self.log = drives.add_aspm(self.node.sysfs), drives.put(lab.base / "commands", "ec 1")
        self.timer_s, self.asleep, self.used_at, self.woken_at = 0, False, time.time(), 0
        self.record, self._requests, self._commands = [], None, 0
        self._attach()
        lab.enter_context(watching.every(0.05, self._step))
        wait_for(lambda: self.record)
        lab.hosts["nas"]["joulelab_meters"] = [lab.plug(lambda: round(self.record[-1][1] + random.gauss(0, 0.05), 2))]
        lab.hosts["nas"]["joulelab_disks"] = [{"name": "tank", "path": str(self.drive.path)}]

    def _attach(self):
        base, device = self.lab.base, Path("/dev", self.drive.name)
        os.mknod(device, stat.S_IFBLK | 0o600, self.drive.path.stat().st_dev)
        self.lab.callback(device.unlink)
        place = self.node.sysfs / "class/block" / self.drive.name
        real = place.resolve()
        place.unlink()
        (place / "device/scsi_disk").mkdir(parents=True)
        for each in real.iterdir():
            (place / each.name).symlink_to(each)
        source = ansible.ROOT / "tests/support/stand_ins/ata.c"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", base / "ata.so", source], check=True)
        drives.put(base / "bin/hdparm", HDPARM).chmod(0o755)
        self.env = ansible.environment(LD_PRELOAD=str(base / "ata.so"), ATA_DEVICE=str(device), ATA_LOG=str(self.log))
        self.env["PATH"] = f"{base / 'bin'}:{self.env['PATH']}"

    def _step(self, _number):
        now, requests, commands = time.time(), self.drive.requests, self.log.read_text().split("\n")[:-1]
        new, self._commands = [line.split() for line in commands[self._commands :]], len(commands)
        timers = [5 * int(count) for command, count in new if command == "e3"]
        if timers or requests != self._requests:
            self.woken_at = now if self.asleep else self.woken_at
            self.timer_s, self.asleep, self.used_at = [self.timer_s, *timers][-1], False, now
        self.asleep |= ["e0", "0"] in new or 0 < self.timer_s < now - self.used_at
        self._requests = requests
        drives.put(self.lab.base / "state", "standby" if self.asleep else "active/idle").replace(f"{self.log}.state")
        watts = BASE_W + SPINNING_W * (not self.asleep) + SPIN_UP_W * (now - self.woken_at < 1)
        self.record.append((now, watts - LINKS_W * self.policy.read_text().startswith("powersave")))

    def command(self, name, **variables):
        private = ["unshare", "--mount", "--propagation=private", "sh", "-ec", PRIVATELY, "sh", self.lab.memory]
        return [*private, *ansible.command(name, "-i", self.lab.inventory, **variables)]

    def play(self, name, **variables):
        print(said := ansible.run(self.command(name, **variables), cwd=self.lab.base, env=self.env))
        return said

    def watch(self, name):
        """Returns the plug's own mean. A program reads from the disk until IN_USE_S after the start."""
        read = ["dd", f"if={self.drive.path}/film", "of=/dev/null", "iflag=direct", "bs=4k", "count=1", "status=none"]
        began = []

        def use(_number):
            began.extend([time.time()] * (not began and self.node.status.get("kind") == "watch"))
            if not began or time.time() < began[0] + IN_USE_S:
                subprocess.run(read, check=True)

        with watching.every(0.7, use):
            self.play("watch", sweep_id=name, duration=f"{WATCH_S}s", price_per_kwh="0.30", currency="EUR")
        (entry,) = json.loads((self.lab.bundle / "summary.json").read_text())["watches"]
        times, watts = np.array(self.record).T
        return np.interp(np.arange(entry["start"], entry["end"], 0.1), times, watts).mean()


@pytest.mark.full
@pytest.mark.timeout(2400)
@pytest.mark.skipif(not shutil.which("cc"), reason="the stand-in for the drive needs a C compiler")
def test_the_promised_and_the_real_saving_agree_with_the_plugs_own_record(lab):
    nas = Nas(lab)
    work = {"name": "work", "size": "1M", "direct": True, "rate": "2M", "runtime": "1s", "time_based": True}
    goal = {"max_throughput_loss": "20%", "accept_risks": ["spindown", "aspm"]}
    settings = {"spindown": ["10s"], "aspm": ["powersave"]}
    experiment = write_experiment(lab.base, work, goal=goal, settings=settings, idle="2s", rest="300ms", long_rest=24)

    before_w = nas.watch("week")
    nas.play("tune", experiment=experiment, watched="results/week", budget="8min", sweep_id="tuning")
    assert (nas.timer_s, nas.policy.read_text().split()[0]) == (0, "default")
    drives.add_aspm(nas.node.sysfs)  # a plain file has lost the list of levels
    nas.play("apply", bundle="results/tuning")
    assert (nas.timer_s, nas.policy.read_text()) == (10, "powersave\n")
    after_w = nas.watch("next-week")
    said = nas.play("summarize", bundles="results/week,results/next-week", report_dir="results/both")

    (change,) = json.loads((lab.base / "results/both/summary.json").read_text())["changes"]
    true_kwh, promised = 8.766 * (before_w - after_w), change["promise"]["kwh_per_year"]
    print(f"The plug: {true_kwh}. Promised: {promised}. Real: {change['kwh_per_year']}")
    assert true_kwh == pytest.approx(8.766 * (LINKS_W + SPINNING_W * (1 - (IN_USE_S + 10) / WATCH_S)), rel=0.05)
    assert -change["kwh_per_year"]["value"] == pytest.approx(true_kwh, rel=0.02)
    assert promised["value"] == pytest.approx(true_kwh, rel=0.05)
    assert promised["low"] < true_kwh < promised["high"]
    assert "Too few days to tell" in said and f"The advice promised {0.3 * promised['value']:.2f} EUR" in said

    assert (lab.memory / "upper" / PROMISE).exists() and not Path("/", PROMISE).exists()
    nas.play("apply", undo=True)
    assert (nas.timer_s, (lab.memory / "upper" / PROMISE).exists()) == (0, False)
