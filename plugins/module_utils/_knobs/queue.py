"""What the knobs of a disk's request queue share."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from .._model.errors import JoulelabError, UnsupportedError
from .._model.experiment import Level
from .._system import block, sysfs
from .base import Lasting, Site, ValueKnob


class QueueKnob(ValueKnob):
    """The file of the knob's name in /sys/block/DISK/queue."""

    per_disk = True
    changes_idle = False
    goes_with_device = True

    def queue(self, site: Site) -> Path:
        if not site.disk["kernel_name"]:
            raise UnsupportedError("it has no block device behind it")
        return block.queue(site.disk["kernel_name"])

    def choices(self, site: Site) -> list[Level] | None:
        if not os.access(self.queue(site) / self.key, os.W_OK) or self.read(site) is None:
            raise UnsupportedError("the disk's driver has no such setting, or we are not root, or this is a container")
        return None

    def read(self, site: Site) -> Level | None:
        return sysfs.number(self.queue(site) / self.key)

    def write(self, site: Site, value: Level) -> None:
        sysfs.write(self.queue(site) / self.key, value)

    def lasting(self, site: Site, value: Level) -> Lasting:
        return Lasting(udev=block.udev_rule(str(site.disk["kernel_name"]), f'ATTR{{queue/{self.key}}}="{value}"'))


def whole_number(written: Any, least: int, most: int, step: int = 1) -> int:
    if isinstance(written, bool) or not isinstance(written, int) or not least <= written <= most or written % step:
        kind = "a whole number" if step == 1 else f"a multiple of {step}"
        raise JoulelabError(f"{written!r} is not possible here. Give {kind} from {least} to {most}, without a unit.")
    return written
