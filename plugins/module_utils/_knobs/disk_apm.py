"""A SATA drive's Advanced Power Management, from 1, which saves most, to 254; 255 is off."""

from __future__ import annotations

from typing import Any

from .._model.errors import JoulelabError, UnsupportedError
from .._model.experiment import Level
from .._system import ata
from . import drive
from .base import Lasting, Site


class DiskApm(drive.PowerKnob):
    key = "disk_apm"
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
        return ata.apm(drive.ata_name(site))

    def write(self, site: Site, value: int) -> None:
        ata.set_apm(drive.ata_name(site), value)

    def lasting(self, site: Site, value: Level) -> Lasting:
        return drive.run_at_boot(site, "hdparm", "hdparm", f"-B {value}")
