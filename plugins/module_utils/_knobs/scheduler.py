"""The I/O scheduler of the disk under test."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from .._model.errors import JoulelabError
from .._model.experiment import Level
from .._model.window import Window
from .._system import sysfs
from .base import Site
from .queue import QueueKnob

_KNOWN = ("none", "mq-deadline", "kyber", "bfq", "adios", "all")
_RESET_BY_A_SWITCH = ("nr_requests", "wbt_lat_usec")


class Scheduler(QueueKnob):
    key = "scheduler"
    rank = 30

    def parse(self, written: Any) -> Level:
        if written not in _KNOWN:
            raise JoulelabError(f"{written!r} is not an I/O scheduler. Choose from: {', '.join(_KNOWN)}.")
        return str(written)

    def choices(self, site: Site) -> list[Level]:
        super().choices(site)
        listed = [word.strip("[]") for word in sysfs.words(self.queue(site) / "scheduler")]
        # One that is built as a module is not listed until choosing it has loaded it.
        modules = Path("/lib/modules", os.uname().release, "kernel/block").glob("*.ko*")
        loadable = {path.name.partition(".")[0].replace("-iosched", "") for path in modules}.intersection(_KNOWN)
        return [name for name in _KNOWN if name in listed or name in loadable]

    def read(self, site: Site) -> Level | None:
        return sysfs.chosen(self.queue(site) / "scheduler")

    def save(self, site: Site) -> dict[str, Any]:
        queue = self.queue(site)
        tunables = [f"iosched/{path.name}" for path in sorted(queue.glob("iosched/*")) if path.stat().st_mode & 0o200]
        reset = {name: sysfs.read(queue / name) for name in (*_RESET_BY_A_SWITCH, *tunables)}
        return {"scheduler": self.read(site), **reset}

    def set(self, site: Site, value: Level, saved: dict[str, Any], window: Window) -> None:
        if value == saved["scheduler"]:
            self.restore(site, saved)
        super().set(site, value, saved, window)

    def restore(self, site: Site, saved: dict[str, Any]) -> None:
        super().restore(site, saved["scheduler"])
        for name, value in saved.items():
            if name != "scheduler" and value is not None:
                sysfs.ensure(self.queue(site) / name, value)
