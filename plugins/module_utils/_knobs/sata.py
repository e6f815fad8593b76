"""The power knobs of a SATA drive and its link."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from .._model import spindown
from .._model.errors import JoulelabError, UnsupportedError
from .._model.experiment import Level
from .._model.plan import Setting
from .._model.tuning import SETTLED, TIMER, UNKNOWN
from .._model.window import Window
from .._system import ata, sysfs
from . import drive
from .base import Lasting, Site

_POLICIES = ("max_performance", "medium_power", "med_power_with_dipm", "min_power_with_partial", "min_power")
_FILE = "../../scsi_host/*/link_power_management_policy"
_PARTIAL_OR_SLUMBER = 3 << 13  # among an AHCI controller's capabilities
# The kernel shows this policy, but refuses it when it is written.
FIRMWARES_POLICY = "keep_firmware_settings"
LEFT_TO_FIRMWARE = "the kernel leaves the port's policy to the firmware, and that could not be put back"


class SataLinkPower(drive.PowerKnob):
    """The power policy of a SATA disk's link."""

    key = "sata_link_power"
    danger = "the port no longer notices hot-plugging, and some drives disconnect or corrupt data"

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


class DiskApm(drive.PowerKnob):
    """A SATA drive's Advanced Power Management, from 1, which saves most, to 254; 255 is off."""

    key, acts = "disk_apm", SETTLED
    usual = (1, 127, 128, 254, ata.APM_OFF)
    danger = "a hard disk may park its heads or spin down more often, which wears it"

    def parse(self, written: Any) -> Level:
        if written is False or written == "off":
            return ata.APM_OFF
        if written != "all" and (type(written) is not int or not 1 <= written <= ata.APM_OFF):
            raise JoulelabError(
                f"{written!r} is not an APM level. Choose 1 to 127, which let the disk spin down, 128 to 254, which do "
                "not, off or all."
            )
        return "all" if written == "all" else int(written)

    def depth(self, level: Level) -> float:
        return ata.APM_OFF - int(level)

    def choices(self, site: Site) -> None:
        if self.read(site) is None:
            raise UnsupportedError("the drive has no Advanced Power Management")

    def read(self, site: Site) -> Level | None:
        return ata.apm(_ata_name(site))

    def write(self, site: Site, value: int) -> None:
        ata.set_apm(_ata_name(site), value)

    def lasting(self, site: Site, value: Level) -> Lasting:
        return drive.run_at_boot(site, "hdparm", "hdparm", f"-B {value}")


class Spindown(drive.PowerKnob):
    """How long a hard disk idles before it spins down. No drive tells it; the inventory or a tuning does."""

    key, acts = "spindown", TIMER
    rank = 60  # after the other commands to the drive, so that its time starts last
    usual = ("off", "1min", "20min")
    danger = "the disk may spin down and up more often, which wears it"

    def parse(self, written: Any) -> Level:
        return "all" if written == "all" else spindown.level(written)

    def depth(self, level: Level) -> float:
        seconds = spindown.SECONDS[spindown.code(level)]
        return seconds and 1 / seconds

    def choices(self, site: Site) -> None:
        disk = _ata_name(site)
        if not site.disk["rotational"]:
            raise UnsupportedError("it does not spin")
        ata.identify(disk)

    def fit(self, level: Any, offer: Any) -> Setting:
        if offer["current"] is None:
            raise UnsupportedError(spindown.UNREADABLE)
        return super().fit(level, offer)

    def added_risk(self, value: Level, offer: Any) -> str | None:
        if offer["current"] in (None, UNKNOWN):
            return f"{self.danger}. {spindown.LEARNED}"
        return super().added_risk(value, offer)

    def read(self, site: Site) -> Level | None:
        return site.disk.get("spindown")

    def write(self, site: Site, value: Level) -> None:
        ata.set_standby_timer(_ata_name(site), spindown.code(value))

    def set(self, site: Site, value: Level, saved: Any, window: Window) -> None:
        self.write(site, value)
        window.observed[self.key] = None

    def check(self, site: Site, value: Level) -> None:
        """There is nothing to ask. Baselines record whether the disk turned."""

    def restore(self, site: Site, saved: Level) -> None:
        self.write(site, saved)

    def lasting(self, site: Site, value: Level) -> Lasting:
        return drive.run_at_boot(site, "hdparm", "hdparm", f"-S {spindown.code(value)}")


def _ata_name(site: Site) -> str:
    if not (drive.device(site) / "scsi_disk").is_dir() or site.disk["link"] == "virtio":
        raise UnsupportedError("it is not a SATA drive")
    return drive.name(site)
