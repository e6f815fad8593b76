"""The tests run in order: each is a further night in the life of one timer."""

import json
import re
import shlex

import pytest

from support.machine import wait_for

HOME = "/home/lab"
RESULTS = f"{HOME}/100% results"
SERVICE = "joulelab-nightly.service"


@pytest.fixture(scope="module")
def box(container):
    return container("box")


def install(box, *arguments, playbook="nightly", **variables):
    command = "ANSIBLE_CONFIG=/srv/joulelab/ansible.cfg python3 -m ansible playbook "
    command += shlex.join(
        [f"/srv/joulelab/playbooks/{playbook}.yml", "-i", "lab.yml", "-e", json.dumps(variables), *arguments]
    )
    return box.check_output("runuser -l lab -c %s", command)


def night(box, watts):
    """Starts what the timer starts. Returns the service's exit status and the night's record."""
    box.check_output("echo %s >%s", str(watts), f"{HOME}/watts")
    box.check_output("runuser -l lab -c true")  # ten seconds after a logout, logind would empty /dev/shm
    box.run("systemctl start %s", SERVICE)
    status = int(box.check_output("systemctl show --value --property=ExecMainStatus %s", SERVICE))
    records = box.run("ls %s", f"{RESULTS}/nightly/nights").stdout.split()
    assert records, box.check_output("journalctl --unit %s", SERVICE)
    return status, json.loads(box.file(f"{RESULTS}/nightly/nights/{records[-1]}").content)


def hooks(box):
    return [json.loads(line) for line in box.run("cat %s", f"{HOME}/hooks").stdout.splitlines()]


def test_the_timer_is_set_and_a_second_run_changes_nothing(box):
    timer = box.check_output("systemctl show joulelab-nightly.timer")
    assert {"ActiveState=active", "UnitFileState=enabled", f"Unit={SERVICE}"} <= set(timer.splitlines())
    assert re.search(r"NextElapseUSecRealtime=.* 02:30:00", timer)
    assert box.file(f"{RESULTS}/nightly/settings.json").mode == 0o600
    install(box)  # the tests' login shell has another PATH than the one that converged
    assert "changed=0" in install(box)


def test_two_steady_nights_are_quiet(box):
    for _ in range(2):
        status, record = night(box, 20)
        assert (status, record["alarms"], record["changes"]) == (0, [], []), json.dumps(record["alarms"])
    assert hooks(box) == []
    wait_for(lambda: not box.run("pgrep -u lab -fx '.*sleep infinity'").stdout)


def test_a_rise_in_power_reaches_the_webhook(box):
    status, record = night(box, 40)
    [hook] = hooks(box)
    [regression] = hook["regressions"]
    assert (status, hook["night"], regression["metric"]) == (1, record["id"], "mb_per_joule")
    assert regression["now"] / regression["before"] == pytest.approx(0.5, abs=0.05)
    assert 'failures="1"' in box.file(f"{RESULTS}/nightly/junit.xml").content_string
    assert f"{record['id']}/report.html" in box.file(f"{RESULTS}/nightly/history.html").content_string
    assert len([name for name in box.file(RESULTS).listdir() if name.startswith("nightly-")]) == 2


def test_remove_takes_the_timer_away_for_a_user_with_sudo(box):
    install(box, playbook="remove")
    assert "joulelab" not in box.check_output("systemctl list-timers --all; systemctl list-unit-files")
    assert not box.file(f"{RESULTS}/nightly/run").exists
    install(box)


def test_cron_takes_over_and_everything_is_removed_again(box):
    install(box, joulelab_nightly={"experiment": "experiment.yml", "scheduler": "cron", "time": "23:05"})
    assert not box.file("/etc/systemd/system/joulelab-nightly.timer").exists
    assert rf"5 23 * * * '{HOME}/100\% results/nightly/run'" in box.check_output("crontab -u lab -l")
    install(box, nightly_state="absent")
    assert "nightly" not in box.check_output("crontab -u lab -l")
    assert "joulelab" not in box.check_output("systemctl list-timers --all")
    assert not box.file(f"{RESULTS}/nightly/run").exists
    assert box.file(f"{RESULTS}/nightly/history.html").exists
