"""The power state in which an NVMe drive works. A higher number caps its power lower."""

from __future__ import annotations

from typing import Any

from .._model.errors import JoulelabError, UnsupportedError
from .._model.experiment import Level
from .._system import nvme
from . import drive
from .base import Lasting, Site

_STATE_BITS = 0x1F  # the bits above are a hint about the workload


class NvmePowerState(drive.PowerKnob):
    key = "nvme_power_state"
    rank = 56  # after APST, since switching that off leaves the drive in whatever state it had reached
    danger = "it caps the drive's power lower than now, and not every drive is reliable in each of its states"

    def parse(self, written: Any) -> Level:
        if written != "all" and (type(written) is not int or not 0 <= written <= _STATE_BITS):
            raise JoulelabError(f"{written!r} is not an NVMe power state. Choose a number from 0 to 31, or all.")
        return "all" if written == "all" else int(written)

    def depth(self, level: Level) -> float:
        return int(level)

    def choices(self, site: Site) -> list[Level]:
        """The other states end at the first request."""
        states = nvme.identify(drive.nvme_name(site)).operational_states
        if len(states) < 2:
            raise UnsupportedError("the drive has only one power state in which it works")
        return list(states)

    def read(self, site: Site) -> Level:
        disk = drive.nvme_name(site)
        nvme.wake(disk)  # or it would name the state in which APST has it asleep
        return nvme.feature(disk, nvme.POWER_MANAGEMENT) & _STATE_BITS

    def write(self, site: Site, value: int) -> None:
        disk = drive.nvme_name(site)
        nvme.set_feature(disk, nvme.POWER_MANAGEMENT, nvme.feature(disk, nvme.POWER_MANAGEMENT) & ~_STATE_BITS | value)

    def lasting(self, site: Site, value: Level) -> Lasting:
        return drive.feature_at_boot(site, nvme.POWER_MANAGEMENT, value)
