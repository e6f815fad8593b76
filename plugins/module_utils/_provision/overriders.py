"""The files that make settings last, and the unit that sets them at boot after the services that would override them.

udev, sysctl.d and tmpfiles.d act early. tuned then writes its profile, and Armbian's script each disk's scheduler.
"""

from __future__ import annotations

import json
import re
import sys
from pathlib import Path

from .._system import command, daemons, systemd
from .changes import Changes

NAME = "joulelab-settings.service"
OVERRIDERS = ("tuned.service", "armbian-hardware-optimize.service")
QUEUE_RULES = Path("/etc/udev/rules.d/99-joulelab-queues.rules")
# Named to be read last, and so to win over the distribution's own files.
FILES = {
    "udev": Path("/etc/udev/rules.d/99-zz-joulelab.rules"),
    "tmpfiles": Path("/etc/tmpfiles.d/zz-joulelab.conf"),
    "sysctl": Path("/etc/sysctl.d/99-zz-joulelab.conf"),
}
CPU_SETTING = Path("/etc/joulelab/cpufreq.json")
CPU_PROGRAM = Path("/usr/local/lib/joulelab/cpufreq.pyz")
_OLD_CPU_UNIT = "joulelab-cpufreq.service"  # of releases up to 1.2
# Armbian's unit counts as started while its script still works in the background.
_AWAIT_ARMBIAN = "while pgrep -x armbian-hardwar; do sleep 1; done"
_UNIT = """\
[Unit]
Description=Lasting settings from joulelab.storage, after what would override them
After={after} cpufrequtils.service loadcpufreq.service cpupower.service raspi-config.service
PartOf=tuned.service
StartLimitIntervalSec=120
StartLimitBurst=5
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStartPre=-{wait}
{lines}
[Install]
WantedBy=multi-user.target tuned.service
"""


def _commands(changes: Changes) -> list[str]:
    rules = changes.text(QUEUE_RULES) + changes.text(FILES["udev"])
    # Only our disks: for others, the distribution's rules would undo what tuned has set.
    disks = dict.fromkeys(re.findall(r'(?:SYMLINK|KERNEL)=="([^"]+)"', rules))
    commands = [systemd.command_line("udevadm", "trigger", "--settle", "--action=add", f"/dev/{d}") for d in disks]
    if changes.text(FILES["tmpfiles"]):
        commands.append(systemd.command_line("systemd-tmpfiles", "--create", FILES["tmpfiles"]))
    if changes.text(FILES["sysctl"]):
        commands.append(systemd.command_line("/lib/systemd/systemd-sysctl", FILES["sysctl"]))
    return commands


def _cpu_lines(text: str) -> list[str]:
    """The unit's lines that set the CPUs. cpufrequtils has a unit of its own, and cpupower is run here."""
    cpu = json.loads(text)
    governor = cpu.get("governor") or cpu["setting"].get("governor")
    tool = f'ExecStartPre=-/bin/sh -c "command -v cpufreq-set || cpupower frequency-set --governor {governor}"'
    return [
        *([tool] if governor else []),
        f"ExecStart={systemd.command_line(sys.executable, CPU_PROGRAM, CPU_SETTING)}",
        "# The cpufreq driver may be a module that loads late.",
        "Restart=on-failure",
        "RestartSec=5",
    ]


def outlast(changes: Changes) -> None:
    """Brings the unit up to date with our files. A node that needs none gets none."""
    if not daemons.has_systemd():
        return
    listed = command.run("systemctl", "list-unit-files", "--no-legend", *OVERRIDERS, accept=(0, 1))
    # A disk that is away must not keep the others from their settings.
    lines = [f"ExecStart=-{line}" for line in _commands(changes) if listed.strip()]
    if cpu := changes.text(CPU_SETTING):
        lines += _cpu_lines(cpu)
    wait = systemd.command_line("timeout", 30, "sh", "-c", _AWAIT_ARMBIAN)
    changes.unit(NAME, _UNIT.format(after=" ".join(OVERRIDERS), wait=wait, lines="\n".join(lines)) if lines else None)
    changes.unit(_OLD_CPU_UNIT, None)
