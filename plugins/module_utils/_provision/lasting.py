"""A CPU setting that lasts across reboots, and its undoing."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any

from .._knobs.base import Site
from .._knobs.cpu import capabilities, control, setting
from .._knobs.locks import Locks
from .._model.errors import JoulelabError
from .._model.maps import ModuleArguments
from .._system import command, daemons, files, systemd
from .._system.files import read_text
from .boot import formats
from .changes import Changes
from .cpu import set_now

NAME = "joulelab-cpufreq.service"
SETTING = Path("/etc/joulelab/cpufreq.json")
PROGRAM = Path("/usr/local/lib/joulelab/cpufreq.pyz")
ORIGINAL = Path("/var/lib/joulelab-cpufreq/original.json")
# cpufrequtils reads this at boot, and so does Armbian. Without it, the package sets ondemand.
DEFAULTS = Path("/etc/default/cpufrequtils")
INERT = 'ENABLE="false"\n'
_UNIT = """\
[Unit]
Description=Lasting CPU setting from joulelab.storage
After=cpufrequtils.service loadcpufreq.service cpupower.service raspi-config.service
After=armbian-hardware-optimize.service tuned.service
PartOf=tuned.service
StartLimitIntervalSec=120
StartLimitBurst=5

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStartPre=-/bin/sh -c "timeout 30 sh -c 'while pgrep -x armbian-hardwar; do sleep 1; done'"
{tool}
ExecStart={start}
# The cpufreq driver may be a module that loads late.
Restart=on-failure
RestartSec=5

[Install]
WantedBy=multi-user.target tuned.service
"""


def _with_governor(text: str, governor: str) -> str:
    return formats.shell_value(formats.shell_value(text, "ENABLE", "true"), "GOVERNOR", governor)


def _without_our_governor(original: dict[str, Any]) -> str:
    """DEFAULTS as it is now, with our two assignments taken back unless the user has changed them."""
    text, ours = read_text(DEFAULTS), original.get("governor")
    stored = json.loads(read_text(SETTING) or "{}")
    if "governor" not in original and stored.get("found"):  # of an earlier release. A pin can imply the governor
        ours = stored["setting"].get("governor") or "".join(formats.assigned(text, "GOVERNOR")[-1:])
    if formats.assigned(text, "GOVERNOR")[-1:] == [ours]:
        for variable, value in (("ENABLE", "true"), ("GOVERNOR", ours)):
            if formats.assigned(text, variable)[-1:] == [value]:
                text = formats.with_assignment_of(text, variable, original["defaults"] or "")
    return text


def _original(root: Path, dry_run: bool) -> dict[str, Any]:
    """The CPUs before the first lasting setting, and DEFAULTS as the user has it."""
    if ORIGINAL.exists():
        original = files.read_json(ORIGINAL)
        cpu, defaults = original["cpu"], _without_our_governor(original)
    else:
        cpu, defaults = (control.snapshot if dry_run else control.snapshot_to_restore)(root), read_text(DEFAULTS)
    # If the package is yet to come, its part in the original state is to do nothing.
    return {"cpu": cpu, "defaults": defaults or (None if command.find("cpufreq-set") else INERT)}


def install(root: Path, wanted: ModuleArguments, program: bytes, changes: Changes) -> None:
    """Sets the CPUs, and installs the unit that sets them at boot."""
    if not daemons.has_systemd() or os.geteuid() != 0:
        raise JoulelabError("A lasting CPU setting needs systemd and root. The module cpufreq sets one until reboot.")
    governor = setting.resolve(wanted, capabilities.describe(root)).get("governor")
    with Locks() as locks:
        locks.take(Site(root))
        original = _original(root, changes.dry_run)
    defaults = _with_governor(original["defaults"] or "", governor) if governor else original["defaults"]
    if not changes.dry_run and not ORIGINAL.exists():
        files.write_json(ORIGINAL, original)
    policies = original["cpu"]["policies"] if governor else {}
    found = {name: {key: policy[key] for key in ("governor", "tunables")} for name, policy in policies.items()}
    text = json.dumps({"sysfs": str(root), "setting": wanted, "found": found}, indent=1, sort_keys=True) + "\n"
    # Only going back first resets the tunables that an earlier setting named and this one does not.
    set_now(root, wanted, changes, original["cpu"], anew=read_text(SETTING) not in ("", text))
    if not changes.dry_run:
        files.write_json(ORIGINAL, {**original, "governor": governor})
    changes.file(DEFAULTS, defaults)
    changes.file(SETTING, text)
    if not PROGRAM.exists() or PROGRAM.read_bytes() != program:
        changes.do(f"write {PROGRAM}", files.write_bytes, PROGRAM, program, 0o644)
    tool = f'ExecStartPre=-/bin/sh -c "command -v cpufreq-set || cpupower frequency-set --governor {governor}"'
    start = systemd.command_line(sys.executable, PROGRAM, SETTING)
    if changes.file(systemd.UNITS / NAME, _UNIT.format(tool=tool if governor else "", start=start)):
        changes.do("reload systemd", command.run, "systemctl", "daemon-reload")
    if not systemd.is_enabled(NAME):
        changes.do(f"enable {NAME}", command.run, "systemctl", "enable", NAME)


def remove(root: Path, changes: Changes) -> list[str]:
    """Puts the CPUs back, and removes the unit. Returns what could not be undone."""
    if (systemd.UNITS / NAME).exists():
        changes.do(f"disable {NAME}", command.run, "systemctl", "disable", "--now", NAME)
        changes.file(systemd.UNITS / NAME, None)
        changes.do("reload systemd", command.run, "systemctl", "daemon-reload")
    if not ORIGINAL.exists():
        return []
    original, faults = files.read_json(ORIGINAL), []
    try:
        defaults = _without_our_governor(original)
        unread = defaults == INERT and not command.find("cpufreq-set")
        changes.file(DEFAULTS, None if unread else defaults or None)
        changes.file(SETTING, None)
    except (JoulelabError, OSError) as error:
        faults.append(f"{DEFAULTS} could not be put back: {error}")
    if PROGRAM.exists():
        changes.do(f"remove {PROGRAM}", PROGRAM.unlink)
    try:
        with Locks() as locks:
            locks.take(Site(root))
            set_now(root, {}, changes, original["cpu"], anew=True)
    except JoulelabError as error:
        faults.append(f"The CPUs could not be put back: {error}")
    if not faults:
        changes.do(f"remove {ORIGINAL}", ORIGINAL.unlink)
    return faults
