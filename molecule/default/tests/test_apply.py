"""apply.yml under real systemd. A tree of plain files stands in for the CPUs; the arm scenario has real ones."""

import subprocess

from ansible_collections.joulelab.storage.plugins.module_utils._knobs.cpu import control
from support import fake_cpufreq, recommended

SYSFS = "/opt/sys"
CPUFREQ = f"{SYSFS}/devices/system/cpu/cpufreq"


def test_a_recommendation_is_shown_lasts_and_is_undone(container, play, tmp_path):
    node = container("node1")
    original = fake_cpufreq.make(tmp_path / "sys")
    subprocess.run(["podman", "cp", original, f"{node.backend.name}:{SYSFS}"], check=True)
    bundle = recommended.make(tmp_path / "bundle", "node1", {"governor": "ondemand", "tunables": {"up_threshold": 60}})

    def setting():
        return node.check_output(f"cat {CPUFREQ}/policy*/scaling_governor {CPUFREQ}/ondemand/up_threshold").split()

    shown = play("apply", "--check", "--diff", bundle=bundle, joulelab_sysfs=SYSFS)
    assert "node1 gets planted" in shown
    assert "node2 stays as it is: not measured" in shown
    assert "governor of policy2 is schedutil, not ondemand" in shown
    assert '+GOVERNOR="ondemand"' in shown
    assert setting() == ["schedutil", "schedutil", "95"]
    assert not node.file("/etc/default/cpufrequtils").exists

    play("apply", bundle=bundle, joulelab_sysfs=SYSFS)
    assert setting() == ["ondemand", "ondemand", "60"]
    assert node.package("cpufrequtils").is_installed
    assert node.service("joulelab-settings").is_enabled
    assert "changed=0" in play("apply", "--limit=node1", bundle=bundle, joulelab_sysfs=SYSFS)

    # What a boot does.
    node.check_output(f"echo schedutil >{CPUFREQ}/policy0/scaling_governor; echo 95 >{CPUFREQ}/ondemand/up_threshold")
    node.check_output("systemctl start joulelab-settings")
    assert setting() == ["ondemand", "ondemand", "60"]

    play("apply", undo=True, joulelab_sysfs=SYSFS)
    subprocess.run(["podman", "cp", f"{node.backend.name}:{SYSFS}", tmp_path / "after"], check=True)
    assert control.snapshot(tmp_path / "after") == control.snapshot(original)
    assert not node.file("/etc/systemd/system/joulelab-settings.service").exists
    # The package stays, and must not set its own default at the next boot.
    assert node.file("/etc/default/cpufrequtils").content_string == 'ENABLE="false"\n'
