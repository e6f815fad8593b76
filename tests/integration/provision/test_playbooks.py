"""The CPU modules and apply.yml's refusals, through Ansible. The Molecule scenarios apply and undo for real."""

import json
import os
import sys
from pathlib import Path

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.output import summary_files
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import Bundle
from ansible_collections.joulelab.storage.plugins.module_utils._knobs.cpu import control
from support import drives, fake_cpufreq, loop, recommended
from support.ansible import command, playbook, run
from support.bundles import Builder


@pytest.fixture
def inventory(tmp_path):
    path = tmp_path / "inventory.yml"
    directories = {"joulelab_state_dir": str(tmp_path / "state"), "joulelab_runtime_dir": str(tmp_path / "run")}
    # With no CPUs in its sysfs, no setting can reach this machine even if a refusal should fail.
    host = {"ansible_connection": "local", "joulelab_sysfs": str(tmp_path / "none"), **directories}
    host["ansible_python_interpreter"] = sys.executable
    path.write_text(json.dumps({"nodes": {"hosts": {"pc": host}}}))
    return f"--inventory={path}"


def test_the_module_changes_once_and_a_dry_run_not_at_all(tmp_path, inventory):
    sysfs = str(fake_cpufreq.make(tmp_path / "sys"))
    task = {"joulelab.storage.cpufreq": {"governor": "ondemand", "frequency": "1200000", "sysfs": sysfs}}
    expected = [
        "dry is changed and dry.observed.policies.policy0.governor == 'schedutil'",
        "first is changed and second is not changed",
        "info.cpu.policies.policy2.limits_khz == [1200000, 1200000]",
    ]
    tasks = [
        {**task, "check_mode": True, "register": "dry"},
        {**task, "register": "first"},
        {**task, "register": "second"},
        {"joulelab.storage.cpufreq_info": {"sysfs": sysfs}, "register": "info"},
        {"ansible.builtin.assert": {"that": expected}},
    ]
    path = tmp_path / "play.yml"
    path.write_text(json.dumps([{"hosts": "nodes", "gather_facts": False, "tasks": tasks}]))
    assert "ok=5 changed=2" in playbook(path, inventory)


def test_an_estimate_is_applied_only_when_told(tmp_path, inventory):
    bundle = recommended.make(tmp_path / "bundle", "pc", {"governor": "ondemand"}, origin="estimated")
    assert "rests on estimated power" in playbook("apply", inventory, "--check", bundle=bundle, succeeds=False)
    accepted = playbook("apply", inventory, "--check", bundle=bundle, accept_estimate=True, succeeds=None)
    assert "pc gets planted" in accepted
    assert "Estimated saving of wall energy: 24." in accepted


def test_equal_settings_change_nothing(tmp_path, inventory):
    recommended.make(tmp_path / "bundle", "pc", {"governor": "ondemand"}, watts=20)
    assert "pc stays as it is: about the same" in playbook("apply", inventory, bundle="bundle", cwd=tmp_path)


def test_a_bundle_of_other_nodes_is_an_error(tmp_path, inventory):
    bundle = recommended.make(tmp_path / "bundle", "nas", {"governor": "ondemand"})
    assert "The bundle is about nas, not pc" in playbook("apply", inventory, bundle=bundle, succeeds=False)


def test_a_sweep_that_was_stopped_before_its_first_run_is_to_be_finished(tmp_path, inventory):
    bundle = Builder(tmp_path / "bundle", goal={"max_throughput_loss": 0.05}, partial=True).save()
    summary_files.write(summarize([bundle]), bundle.path)
    assert "recommends nothing. It is not finished" in playbook("apply", inventory, bundle=bundle.path, succeeds=False)


def test_the_inventorys_own_setting_is_not_overridden(inventory):
    output = playbook("apply", inventory, undo=True, cpufreq_setting={"governor": "ondemand"}, succeeds=False)
    assert "The inventory sets cpufreq_setting for pc" in output


def test_advice_that_would_be_applied_only_in_part_is_not_applied(tmp_path, inventory):
    bundle = recommended.make(tmp_path / "bundle", "pc", {"governor": "ondemand"})
    plan = json.loads((Path(__file__).parents[2] / "unit/formats/1/raw/plan-001.json").read_text())
    confined = {"setting": {}, "resolved": None, "daemon": None, "affinity": [0], "factors": {"cpu": "planted"}}
    plan.update(groups=[], settings={"pc": {"planted": confined}})
    (bundle / "raw/plan-001.json").write_text(json.dumps(plan))
    summary_files.write(summarize([Bundle.open(bundle)]), bundle)
    assert "pc stays as it is" in playbook("apply", inventory, "--check", bundle=bundle)
    assert "apply.yml cannot confine" in (bundle / "summary.json").read_text()


def test_advice_for_a_share_goes_to_its_servers(tmp_path, inventory):
    share = {"via": "path", "source": "/mnt/x", "mount_options": "", "servers": ["pc"]}
    network = {"clients": ["desk"], "shares": {"cluster": share}, "vias": []}
    bundle = recommended.make(tmp_path / "bundle", "cluster", {"governor": "ondemand"}, network=network)
    assert "pc gets planted" in playbook("apply", inventory, "--check", bundle=bundle, succeeds=None)


@pytest.mark.skipif(os.geteuid() != 0, reason="a mount namespace needs root")
def test_undo_goes_on_to_the_cpu_after_a_setting_that_it_cannot_put_back(tmp_path, inventory):
    sysfs = fake_cpufreq.make(tmp_path / "sys")
    found = control.snapshot(sysfs)
    (sysfs / "devices/system/cpu/cpufreq/policy0/scaling_governor").write_text("performance\n")
    lasting = {"udev": "", "tmpfiles": "", "sysctl": "", "fstab": False, "kernel_parameters": []}
    stuck = {"knob": "vm.swappiness", "disk_name": "", "disk": {}, "before": {str(tmp_path): 60}, "lasting": lasting}
    records = {
        "joulelab-settings/kept.json": [stuck],
        "joulelab-cpufreq/original.json": {"cpu": found, "defaults": None},
    }
    fake_cpufreq.write_tree(tmp_path / "lib", {name: json.dumps(record) for name, record in records.items()})
    # The playbook sees those records in /var/lib, and cannot write to this machine's /etc.
    script = loop.unmount_others(tmp_path) + '; mount --bind "$0" /var/lib; mount --bind -o ro /etc /etc; exec "$@"'
    undo = command("apply", inventory, undo=True, joulelab_sysfs=sysfs, ansible_become=False)
    printed = run(["unshare", "--mount", "sh", "-ec", script, tmp_path / "lib", *undo], succeeds=False)
    assert control.snapshot(sysfs) == found
    assert "pc: cpu goes back to the governor " in printed
    assert "vm.swappiness could not be put back" in printed.rpartition("This is left on pc")[2]
    assert [path.name for path in tmp_path.glob("lib/*/*")] == ["kept.json"]


@pytest.mark.parametrize("accepted", [[], ["aspm"]])
def test_advice_for_a_deeper_power_state_needs_the_goals_consent(tmp_path, inventory, accepted):
    drives.add_aspm(tmp_path / "none")
    bundle = recommended.make(tmp_path / "bundle", "pc", {"governor": "ondemand"})
    summary = json.loads((bundle / "summary.json").read_text())
    summary["recommendations"][0].update(cpu="current", setting={}, node_settings={"aspm": "powersave"})
    summary["bundles"][0]["goal"]["accept_risks"] = accepted
    (bundle / "summary.json").write_text(json.dumps(summary))
    printed = playbook("apply", inventory, "--check", bundle=bundle, ansible_become=False, succeeds=bool(accepted))
    assert ("-e settings_accept_risks=aspm" in printed) == (not accepted)
