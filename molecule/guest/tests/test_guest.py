"""Device knobs, reboots and lasting settings on a real kernel. nvme-cli, hdparm and sdparm are the witnesses."""

import csv
from pathlib import Path

import pytest
import yaml

SCENARIO = Path(__file__).parents[1]
NVME, SATA, SCSI = (
    f"/dev/disk/by-id/{name}"
    for name in ("nvme-QEMU_NVMe_Ctrl_fast", "ata-QEMU_HARDDISK_sata", "scsi-0QEMU_QEMU_HARDDISK_scsi")
)
# Each program, and where it prints the write cache's state. An answer of another form stays whole, and fails the test.
CACHES = {
    f"nvme get-feature -f 6 {NVME}": r"value:[0x]*([01])\b",
    f"hdparm -W {SATA}": r"write-caching = +([01])",
    # "=1" asks for the current value alone. QEMU refuses to give a saved one, and a sweep takes that for a drive error.
    f"sdparm -q --get WCE=1 {SCSI}": r"WCE +([01])",
}
# Prints 1 or 0 for the write cache of each disk, and for ASPM on the NVMe drive's link. QEMU's link ignores
# the register, so lspci cannot show that.
WITNESS = "echo {} $(cat /sys/bus/pci/devices/0000:01:00.0/link/l0s_aspm)".format(
    " ".join(rf"$({program} 2>&1 | sed -zE 's/.*{state}.*/\1/')" for program, state in CACHES.items())
)
BOOT = "cat /proc/cmdline; grub-editenv list | grep =.; ls /boot/grub; sha256sum /boot/grub/grub.cfg /etc/default/grub"
TRACING = "/sys/kernel/tracing"
# Stands in for Armbian's script, which also sets every disk's scheduler in the background, from a unit like this.
# It first waits for the emulated drives, which can appear late.
ARMBIAN = """#!/bin/bash
until [ -e /sys/block/nvme0n1 ]; do sleep 1; done
udevadm settle
(sleep 20; for queue in /sys/block/*/queue; do echo bfq >$queue/scheduler; done) &
"""
ARMBIAN_UNIT = """[Unit]
Before=basic.target
After=local-fs.target
DefaultDependencies=no
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/usr/local/bin/armbian-hardware-optimization
[Install]
WantedBy=basic.target
"""


@pytest.fixture(scope="module")
def guest(guest_at):
    return guest_at(20322)


@pytest.fixture
def sweep(play, tmp_path, work_dir):
    def run(script, succeeds=None, **keys):
        workload = {"command": ["sh", "-c", f"""{script}; sleep 3; echo '{{"operations": 1}}'""", "-", "{directory}"]}
        path = tmp_path / "experiment.yml"
        path.write_text(yaml.safe_dump({"repetitions": 1, "rest": "1s", "idle": 0, "workloads": [workload], **keys}))
        return play("sweep", experiment=path, sweep_provision=False, succeeds=succeeds)

    return run


def rows(work_dir):
    with (work_dir / "results/latest/runs.csv").open(newline="") as stream:
        return sorted(csv.DictReader(stream), key=lambda row: int(row["run"]))


def reboot(guest, play):
    play(SCENARIO.parent / "shared/reboot-guests.yml")
    guest.run("systemctl is-system-running --wait")


def boot_as_found(guest, play):
    """The very first boot is from the image's own menu, and GRUB's environment is made at its first use."""
    guest.check_output("grub-editenv - unset next_entry")
    if "root=LABEL" in guest.check_output("cat /proc/cmdline"):
        reboot(guest, play)
    return guest.check_output(BOOT)


def test_each_run_has_its_device_settings_and_they_go_back(guest, sweep, work_dir):
    found = guest.check_output(WITNESS)
    guest.check_output(f"echo 1 > {TRACING}/events/libata/ata_qc_issue/enable; hdparm -S 12 {SATA}")
    settings = {"write_cache": "all", "aspm": ["performance", "powersave"], "spindown": "1min", "disk_apm": 128}
    goal = {"accept_risks": ["write_cache", "aspm", "spindown"]}
    # This seed puts a risky level first, where any error of a drive would end that level.
    printed = sweep(f"{WITNESS} >> /run/seen", succeeds=True, settings=settings, goal=goal, seed=1686669022)
    assert "the drive has no Advanced Power Management" in printed
    runs = rows(work_dir)
    assert len(runs) == 12 + 3  # a goal adds a run of each disk as it was found
    lines = guest.check_output("cat /run/seen").splitlines()
    assert len(lines) == len(runs), printed  # a run that was skipped would shift the lines after it
    for run, seen in zip(runs, lines, strict=True):
        wanted = dict(zip(("nvme", "sata", "scsi", "aspm"), found.split(), strict=True))
        wanted |= {run["disk"]: f"{run['write_cache'] == 'on':d}", "aspm": f"{run['aspm'] == 'powersave':d}"}
        if run["aspm"] == "default":
            wanted["aspm"] = found.split()[-1]
        assert seen.split() == list(wanted.values()), f"run {run['run']} on {run['disk']}: {seen}"
    assert guest.check_output(WITNESS) == found
    # The timer cannot be read, so the kernel's trace shows what was sent: hdparm's own, four runs', the inventory's.
    sent = guest.check_output(rf"sed -n 's/.*cmd=ATA_CMD_IDLE .*tf=(..\/..:\(..\).*/\1/p' {TRACING}/trace").split()
    assert (sent[0], sent.count("0c"), sent[-1]) == ("0c", 5, "f1")


def test_a_sweep_reboots_by_itself_and_gets_over_a_parameter_that_stops_the_boot(guest, play, work_dir):
    found = boot_as_found(guest, play)
    printed = play("sweep", sweep_provision=False, succeeds=None)
    assert "reboots as planned" in printed
    assert "Kernel panic" in (work_dir / "guest/console.log").read_text(errors="replace")
    good, bad = sorted(rows(work_dir), key=lambda run: run["kernel_parameters"] == "rdinit=/none")
    assert "came back without the kernel parameters" in str(bad)
    assert float(good["joules"]) > 0
    assert "the kernel does not know the parameter hugepage=1" in str(good)
    assert guest.check_output(BOOT) == found


def test_a_runner_that_is_killed_leaves_the_node_in_its_own_boot(guest, play, sweep):
    found = boot_as_found(guest, play)
    script = "cat /sys/kernel/mm/transparent_hugepage/enabled > /root/seen; kill -9 $(cat /run/joulelab/runner.pid)"
    printed = sweep(script, disks=["nvme"], settings={"kernel_parameters": "transparent_hugepage=never"})
    assert "the runner was killed" in printed
    assert "[never]" in guest.check_output("cat /root/seen")
    assert guest.check_output(BOOT) == found


def test_lasting_settings_survive_a_reboot_and_are_undone(guest, play):
    boot_as_found(guest, play)
    found = guest.check_output(f"{WITNESS}; cat /proc/cmdline")
    node = {"aspm": "powersave", "kernel_parameters": "nosmt"}
    disks = {name: {"write_cache": False} for name in ("nvme", "sata", "scsi")}
    play(SCENARIO / "keep.yml", settings_node=node, settings_disks=disks, settings_accept_risks=["aspm"])
    # QEMU's drives might keep their caches off through a reboot, and the rules would then go untested.
    guest.check_output(f"nvme set-feature -n 0xffffffff -f 6 -v 1 {NVME}; hdparm -W1 {SATA}; sdparm --set WCE {SCSI}")
    reboot(guest, play)
    assert guest.check_output(WITNESS) == "0 0 0 1"
    assert "nosmt" in guest.check_output("cat /proc/cmdline").split()

    play("apply", undo=True)
    reboot(guest, play)
    assert guest.check_output(f"{WITNESS}; cat /proc/cmdline") == found


@pytest.fixture(scope="module")
def tuned(guest):
    """Its profile sets a read-ahead of 4096 KiB and a dirty_ratio of 40."""
    install = "apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends tuned"
    # Under emulation on a busy host, its start can outlast systemd's patience.
    patience = "printf '[Service]\\nTimeoutStartSec=900\\n' >/etc/systemd/system/tuned.service.d/slow.conf"
    guest.check_output(f"mkdir -p /etc/systemd/system/tuned.service.d && {patience}")
    guest.check_output(f"{install} && systemctl enable --now tuned && tuned-adm profile throughput-performance")
    queue = f"/sys/block/$(basename $(readlink {SCSI}))/queue"
    return f"echo $(cat {queue}/read_ahead_kb /proc/sys/vm/dirty_ratio) $(grep -o '.[a-z-]*]' {queue}/scheduler)"


def test_a_node_under_tuned_is_measured_with_its_profile(guest, sweep, tuned):
    state = "ps -o state= $(systemctl show --value -p MainPID tuned)"
    sweep(f"({tuned}; {state}) >/run/seen", succeeds=True, disks=["scsi"])
    read_ahead, dirty_ratio, _scheduler, during = guest.check_output("cat /run/seen").split()
    assert (read_ahead, dirty_ratio, during) == ("4096", "40", "T")
    assert "throughput-performance" in guest.check_output("tuned-adm active")
    assert guest.check_output(state) != "T"


def test_lasting_settings_outlast_tuned_and_armbians_script(guest, play, tuned):
    script = "/usr/local/bin/armbian-hardware-optimization"
    for path, text in {script: ARMBIAN, "/etc/systemd/system/armbian-hardware-optimize.service": ARMBIAN_UNIT}.items():
        guest.check_output("printf %s >%s", text.replace("%", "%%"), path)
    guest.check_output(f"chmod +x {script}; systemctl enable armbian-hardware-optimize")
    disks = {"scsi": {"read_ahead_kb": 256, "scheduler": "none"}}
    play(SCENARIO / "keep.yml", settings_node={"vm.dirty_ratio": 15}, settings_disks=disks)
    reboot(guest, play)
    assert guest.check_output(tuned) == "256 15 [none]"
    assert "[bfq]" in guest.check_output("cat /sys/block/nvme0n1/queue/scheduler")
    guest.check_output("systemctl restart tuned; systemctl start joulelab-settings")
    assert guest.check_output(tuned) == "256 15 [none]"

    play("apply", undo=True)
    reboot(guest, play)
    guest.run("timeout 60 sh -c 'while pgrep -x armbian-hardwar; do sleep 1; done'")
    assert guest.service("tuned").is_running, guest.run("journalctl -b -u tuned").stdout
    assert guest.check_output(tuned) == "4096 40 [bfq]"
    assert not guest.file("/etc/systemd/system/joulelab-settings.service").exists
