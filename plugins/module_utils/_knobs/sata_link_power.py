"""The power policy of a SATA disk's link."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from .._model.errors import JoulelabError, UnsupportedError
from .._model.experiment import Level
from .._model.window import Window
from .._system import sysfs
from . import drive
from .base import Lasting, Site

_POLICIES = ("max_performance", "medium_power", "med_power_with_dipm", "min_power_with_partial", "min_power")
_FILE = "../../scsi_host/*/link_power_management_policy"
_PARTIAL_OR_SLUMBER = 3 << 13  # among an AHCI controller's capabilities
# The kernel shows this policy, but refuses it when it is written.
FIRMWARES_POLICY = "keep_firmware_settings"
LEFT_TO_FIRMWARE = "the kernel leaves the port's policy to the firmware, and that could not be put back"


class SataLinkPower(drive.PowerKnob):
    key = "sata_link_power"
    danger = "the port no longer notices hot-plugging, and some drives drop off the link or corrupt data"

    def parse(self, written: Any) -> Level:
        return drive.one_of(written, _POLICIES, "a SATA link policy")

    def depth(self, level: Level) -> float:
        return _POLICIES.index(str(level))

    def choices(self, site: Site) -> list[Level]:
        host = _policy(site).parent
        capabilities = sysfs.read(host / "ahci_host_caps")
        lacks_states = capabilities and not int(capabilities, 16) & _PARTIAL_OR_SLUMBER
        if lacks_states or sysfs.read(host / "link_power_management_supported") == "0":
            raise UnsupportedError("its port has no power-saving states")
        if self.read(site) not in _POLICIES:
            raise UnsupportedError(LEFT_TO_FIRMWARE)
        return list(_POLICIES)

    def read(self, site: Site) -> Level | None:
        return sysfs.read(_policy(site))

    def write(self, site: Site, value: Level) -> None:
        sysfs.write(_policy(site), value)

    def set(self, site: Site, value: Level, saved: Any, window: Window) -> None:
        super().set(site, value, saved, window)
        window.observed[self.key] = None  # the file repeats the request, whatever the link has made of it

    def restore(self, site: Site, saved: Level) -> None:
        """An earlier release may have changed a port that was left to the firmware."""
        if saved == FIRMWARES_POLICY and self.read(site) != saved:
            self.write(site, _POLICIES[0])
            raise JoulelabError(f"the port is now at {_POLICIES[0]}. Reboot, to give it the firmware's policy again")
        super().restore(site, saved)

    def lasting(self, site: Site, value: Level) -> Lasting:
        return drive.write_at_boot(site, _FILE, value)


def _policy(site: Site) -> Path:
    found = next(drive.device(site).glob(_FILE), None)
    if not found or not os.access(found, os.W_OK):
        raise UnsupportedError("only root can set it, outside a container, for a disk on an AHCI port")
    return found
