"""The power policy of all PCI Express links."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .._model.errors import JoulelabError, UnsupportedError
from .._model.experiment import Level
from .._model.tuning import AT_REST
from .._system import sysfs
from .base import Lasting, Site, ValueKnob
from .drive import one_of

_FILE = "module/pcie_aspm/parameters/policy"
_POLICIES = ("performance", "default", "powersave", "powersupersave")


class Aspm(ValueKnob):
    key, acts = "aspm", AT_REST

    def parse(self, written: Any) -> Level:
        return one_of(written, _POLICIES, "an ASPM policy")

    def depth(self, level: Level) -> float:
        return _POLICIES.index(str(level))

    def risk(self, level: Level) -> str | None:
        return None if level == "performance" else "some drives and adapters disconnect when their link sleeps"

    def added_risk(self, value: Level, offer: Any) -> str | None:
        """`default` is the firmware's choice for each link, which may be deeper than `powersave` or less deep."""
        return None if offer["current"] == "powersupersave" else super().added_risk(value, offer)

    def choices(self, site: Site) -> list[Level]:
        # The kernel gives a link these files only for the states that it can switch.
        if not self.read(site) or not any(site.sysfs.glob("bus/pci/devices/*/link/*aspm")):
            raise UnsupportedError("no PCI Express link here has power states that the kernel may switch")
        listed = sysfs.words(_policy(site))
        try:
            self.write(site, self.read(site))  # changes nothing, and is the only way to learn who has control
        except JoulelabError:
            raise UnsupportedError("the firmware keeps control of it, or we are not root") from None
        return [word.strip("[]") for word in listed]

    def read(self, site: Site) -> Level | None:
        return sysfs.chosen(_policy(site))

    def write(self, site: Site, value: Level | None) -> None:
        sysfs.write(_policy(site), value)

    def lasting(self, site: Site, value: Level) -> Lasting:
        return Lasting(tmpfiles=f"w /sys/{_FILE} - - - - {value}\n")


def _policy(site: Site) -> Path:
    return site.sysfs / _FILE
