"""How deeply an idle NVMe drive may put itself to sleep, given as the longest time that it may take to wake."""

from __future__ import annotations

import math
import os
from contextlib import suppress
from typing import Any

from .._model import units
from .._model.errors import JoulelabError, UnsupportedError
from .._model.experiment import Level
from .._model.window import Window
from .._system import nvme, sysfs
from . import drive
from .base import Lasting, Site

_FILE = "power/pm_qos_latency_tolerance_us"
_MOST_US = 60_000_000
_UNLIMITED = ("any", "auto")  # the kernel's words


class NvmeApst(drive.PowerKnob):
    key = "nvme_apst"
    rank = 55
    usual = ("off", "100ms")
    danger = "some drives vanish in their deeper sleep states, until the power is cut"

    def parse(self, written: Any) -> Level:
        word = {"true": "100ms", "on": "100ms", "false": "off", "0": "off"}.get(str(written).lower(), str(written))
        if word.lower() in ("all", "off", *_UNLIMITED):
            return word.lower()
        with suppress(JoulelabError):
            if word[-1:].isalpha() and 0 < _microseconds(word) <= _MOST_US:
                return _level(_microseconds(word))
        raise JoulelabError(
            f"{written!r} is not a level of APST. Choose off, on, all, or the longest wake-up with its unit, like 5ms."
        )

    def depth(self, level: Level) -> float:
        return math.inf if level in _UNLIMITED else _microseconds(level)

    def choices(self, site: Site) -> None:
        _file(site)
        nvme.feature(drive.name(site), nvme.APST)

    def read(self, site: Site) -> Level | None:
        text = sysfs.read(next(drive.device(site).glob(_file(site))))
        return _level(int(text)) if text and text.isdigit() else text

    def write(self, site: Site, value: Level) -> None:
        sysfs.write(next(drive.device(site).glob(_file(site))), _for_the_kernel(value))

    def set(self, site: Site, value: Level, saved: Any, window: Window) -> None:
        super().set(site, value, saved, window)
        self.check(site, value)

    def check(self, site: Site, value: Level) -> None:
        """The kernel's file keeps the request even if the drive refuses it."""
        super().check(site, value)
        if bool(nvme.feature(drive.name(site), nvme.APST) & 1) != (value != "off"):
            raise JoulelabError(f"the kernel has nvme_apst at {value}, but the drive does not follow it")

    def lasting(self, site: Site, value: Level) -> Lasting:
        return drive.write_at_boot(site, _file(site), _for_the_kernel(value))


def _file(site: Site) -> str:
    """Under the kernel's multipath driver, the controller is one level further down."""
    drive.nvme_name(site)
    for pattern in (_FILE, f"*/{_FILE}"):
        if any(os.access(path, os.W_OK) for path in drive.device(site).glob(pattern)):
            return pattern
    raise UnsupportedError("the drive has no APST, or we are not root, or this is a container")


def _microseconds(level: Level) -> int:
    return 0 if level == "off" else round(units.duration(level) * 1e6)


def _level(microseconds: int) -> str:
    return "off" if not microseconds else f"{microseconds}us" if microseconds % 1000 else f"{microseconds // 1000}ms"


def _for_the_kernel(level: Level) -> Level:
    return level if level in _UNLIMITED else _microseconds(level)
