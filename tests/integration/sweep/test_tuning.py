"""tune.yml and apply.yml on a real loop device and an invented CPU, under a plug whose power depends on them."""

import json
import random
import shlex
from pathlib import Path

import pytest

from support import ansible, loop, own_disk
from support.node import write_experiment

PACED = {"name": "work", "size": "1M", "rate": "2M", "runtime": "1s", "time_based": True}
GOAL = {"max_throughput_loss": "20%", "price_per_kwh": 0.3, "day": [{"workload": "work", "for": "12h"}]}
# Gives apply.yml its own /etc and /var/lib, which end with it.
PRIVATELY = """
mount -t tmpfs none "$1"
for place in etc var/lib; do
  mkdir -p "$1/$place/upper" "$1/$place/work"
  mount -t overlay none -o "lowerdir=/$place,upperdir=$1/$place/upper,workdir=$1/$place/work" "/$place"
done
shift
"$@"
cat /etc/udev/rules.d/99-zz-joulelab.rules
"""


@pytest.mark.timeout(1500)
def test_stopped_and_resumed_it_finds_the_planted_setting_and_apply_sets_it(lab):
    with own_disk.labelled(lab.base) as disk:
        scheduler = Path("/sys/block", Path(disk["device"]).name, "queue/scheduler")
        node = lab.add("n1", Path("/mnt/joulelab", disk["name"]))
        governor = node.sysfs / "devices/system/cpu/cpufreq/policy0/scaling_governor"

        def watts():
            """With no ripple it would change only with the settings, and look like a meter slower than the runs."""
            ripple = random.uniform(-0.05, 0.05)
            return 30 + ripple - 6 * ("[kyber]" in scheduler.read_text()) + 4 * ("perf" in governor.read_text())

        lab.hosts["n1"]["joulelab_meters"] = [lab.plug(watts)]
        experiment = write_experiment(lab.base, PACED, goal=GOAL, idle="1s", rest="300ms")

        controller = lab.start("tune", experiment=experiment, budget="5min")
        lab.wait_until(lambda: node.status.get("kind") == "end")
        print(lab.play("stop"))  # as a rule before the second batch has started
        assert controller.wait() != 0
        print((lab.base / "printed").read_text())
        assert "The sweep is partial" in lab.printed
        assert node.is_as_found()
        assert "[none]" in scheduler.read_text()

        assert lab.start("sweep", bundle=lab.bundle, report_page=True).wait() == 0, lab.printed

        print((lab.base / "printed").read_text())
        summary = json.loads((lab.bundle / "summary.json").read_text())
        ((change,),) = (entry["changes"] for entry in summary["tunings"])
        assert (change["key"], change["was"], change["level"]) == ("scheduler", "none", "kyber")
        assert change["worth"]["watts"]["low"] < 3 < change["worth"]["watts"]["high"]
        assert "kyber in place of none" in (lab.bundle / "report.html").read_text()
        assert node.is_as_found()
        assert "[none]" in scheduler.read_text()

        command = shlex.split(lab.printed.partition("To apply this and keep it: ")[2].partition(" To undo")[0])
        (lab.base / "private").mkdir()
        script = loop.unmount_others(disk["device"]) + PRIVATELY
        namespace = ["unshare", "--mount", "--propagation=private", "sh", "-ec", script, "sh", lab.base / "private"]
        applied = ansible.run([*namespace, *command], cwd=lab.base)

        print(applied)
        assert "[kyber]" in scheduler.read_text()
        assert 'ATTR{queue/scheduler}="kyber"' in applied
        assert not Path("/etc/udev/rules.d/99-zz-joulelab.rules").exists()


@pytest.mark.full
def test_check_mode_plans_the_file_server_and_estimated_power_is_refused(lab):
    node = lab.add("n1")
    printed = lab.play("tune", "--check")
    assert "assumes a mostly idle file server" in printed
    assert "Find the settings that use the least energy" in printed

    lab.hosts["n1"]["joulelab_meters"] = [{"name": "guess", "type": "estimate"}]
    assert "n1 cannot be tuned: its power is only estimated" in lab.play("tune", succeeds=False)
    assert node.is_as_found()
    assert not (lab.base / "results").exists()
