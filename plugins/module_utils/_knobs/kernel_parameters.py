"""Parameters added to the kernel's command line. The runner makes the reboots, and this knob judges how they went."""

from __future__ import annotations

import os
import re
import zlib
from pathlib import Path
from typing import Any

from .._model.errors import JoulelabError, SettingError, UnsupportedError
from .._model.experiment import Level
from .._model.window import Window
from .._system import boot_parameters, command, daemons, files, grub_once
from .base import Knob, Lasting, Site

KEY = "kernel_parameters"
_MARK = "joulelab.boot"  # the kernel passes over a name with a dot that belongs to no module
_PANIC = "panic=10"  # a kernel or an initramfs that gives up then reboots, into the default entry
_LONGEST = 1000  # x86 and arm64 cut the whole line at 2048 bytes
_DEEPER_STATES = (
    r"pcie_aspm=force|pcie_aspm\.policy=powers\w+|nvme_core\.default_ps_max_latency_us=[1-9]\d*"
    r"|ahci\.mobile_lpm_policy=[2-9]|libata\.force=.*\blpm\b.*"
)


class KernelParameters(Knob):
    key = KEY
    rank = 0
    cost = "reboot"
    lasts_in = "boot_loader"

    def parse(self, written: Any) -> Level:
        if not isinstance(written, str) or len(written) > _LONGEST or written == "all":
            raise JoulelabError(
                f"{written!r:.60} is not a set of kernel parameters. Give text of up to {_LONGEST} characters, like "
                '"mitigations=off nosmt", or "" for the kernel as it is booted now.'
            )
        boot_parameters.Wanted(written.split(), []).check()
        if any(word.partition("=")[0] in ("panic", _MARK) for word in written.split()):
            raise JoulelabError(f"{written!r}: a sweep sets panic and {_MARK} itself, to get over a failed boot.")
        return " ".join(written.split())

    def offer(self, site: Site) -> Any:
        root = site.sysfs.parent
        if os.geteuid() or not daemons.has_systemd() or (root / "run/systemd/container").exists():
            raise UnsupportedError("going on after a reboot takes root and systemd, outside a container")
        if is_one_time_boot(root):
            raise UnsupportedError("it is still in a boot that an earlier sweep tried; reboot it")
        grub_once.check(root, running(root))
        return {"current": ""}

    def risk(self, level: Level) -> str | None:
        deeper = any(re.fullmatch(_DEEPER_STATES, word) for word in str(level).replace("-", "_").split())
        return "some drives and adapters disconnect in a deeper power state" if deeper else None

    def word(self, factor: Level) -> str:
        return f'{KEY}="{factor}"'

    def moves(self, value: str) -> bool:
        return bool(value)

    def set(self, site: Site, value: str, saved: Any, window: Window) -> None:
        if not is_in_force(site.sysfs.parent, value):
            raise SettingError(f'the node came back without the kernel parameters "{value}": they may stop its boot')
        window.observed[KEY] = value
        # A misspelt one is on the command line all the same. Kernels from 5.14 on name them, unless they have a dot.
        log = command.run("dmesg", accept=range(256)) if value else ""
        unknown = " ".join(re.findall(r"Unknown (?:kernel )?command line parameters:? \"?([^\"\n]*)", log)).split()
        window.notes += [f"the kernel does not know the parameter {word}" for word in value.split() if word in unknown]

    def lasting(self, site: Site, value: str) -> Lasting:
        return Lasting(kernel_parameters=value.split())


def running(root: Path) -> str:
    return files.read_text(root / "proc/cmdline").strip()


def one_time_line(found: str, level: str) -> str:
    """The mark tells this boot from one with another level, and comes last, where a line that is too long is cut."""
    return boot_parameters.edited(found, boot_parameters.Wanted([*level.split(), _PANIC, _mark(level)], []))


def is_one_time_boot(root: Path) -> bool:
    return any(word.startswith(f"{_MARK}=") for word in boot_parameters.words(running(root)))


def is_in_force(root: Path, level: str) -> bool:
    return _mark(level) in boot_parameters.words(running(root)) or not (level or is_one_time_boot(root))


def _mark(level: str) -> str:
    return f"{_MARK}={zlib.crc32(level.encode()):08x}"
