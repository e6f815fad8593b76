"""How long a SATA hard disk idles before it spins down. No drive tells, so the inventory says what it was."""

from __future__ import annotations

from typing import Any

from .._model import spindown
from .._model.errors import UnsupportedError
from .._model.experiment import Level
from .._model.window import Window
from .._system import ata
from . import drive
from .base import Lasting, Site


class Spindown(drive.PowerKnob):
    key = "spindown"
    rank = 60  # after the other commands to the drive, so that its time starts last
    usual = ("off", "1min", "20min")
    danger = "the disk may spin down and up more often, which wears it"

    def parse(self, written: Any) -> Level:
        return "all" if written == "all" else spindown.level(written)

    def depth(self, level: Level) -> float:
        seconds = spindown.SECONDS[spindown.code(level)]
        return seconds and 1 / seconds

    def choices(self, site: Site) -> None:
        disk = drive.ata_name(site)
        if not site.disk["rotational"]:
            raise UnsupportedError("it does not spin")
        ata.identify(disk)
        if not self.read(site):
            raise UnsupportedError(
                "its timer cannot be read, so it could not be put back. Add what it is now to the disk's entry in "
                "joulelab_disks, like `spindown: off` or `spindown: 20min`."
            )

    def read(self, site: Site) -> Level | None:
        return site.disk.get("spindown")

    def write(self, site: Site, value: Level) -> None:
        ata.set_standby_timer(drive.ata_name(site), spindown.code(value))

    def set(self, site: Site, value: Level, saved: Any, window: Window) -> None:
        self.write(site, value)
        window.observed[self.key] = None

    def check(self, site: Site, value: Level) -> None:
        """There is nothing to ask. Baselines record whether the disk turned."""

    def restore(self, site: Site, saved: Level) -> None:
        self.write(site, saved)

    def lasting(self, site: Site, value: Level) -> Lasting:
        return drive.run_at_boot(site, "hdparm", "hdparm", f"-S {spindown.code(value)}")
