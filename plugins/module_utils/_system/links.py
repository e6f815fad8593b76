"""The network interface that leads to another machine: its speed, and what passes through it."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path

from .._model.errors import JoulelabError
from .._model.network import LinkCounters
from . import command, sysfs


class Interface:
    def __init__(self, name: str, root: Path) -> None:
        """Runs programs, so it is made in the rest."""
        self.name, self._path = name, root / "class/net" / name
        speed = sysfs.number(self._path / "speed")  # virtual and wireless ones say -1, or nothing
        self._mbit_per_s = float(speed) if speed and speed > 0 else None
        self._sends_mbit_per_s = min(filter(None, [self._mbit_per_s, *_shaped_mbit_per_s(name)]), default=None)
        self.mark()

    @classmethod
    def towards(cls, address: str, root: Path) -> Interface | None:
        with suppress(JoulelabError, LookupError, ValueError):  # the row then says that the link is unknown
            name = json.loads(command.run("ip", "-json", "route", "get", address))[0]["dev"]
            return cls(name, root) if (root / "class/net" / name).exists() else None
        return None

    def mark(self) -> None:
        self._before = self._counts()

    def since_mark(self) -> LinkCounters:
        sent, received = (now - then for now, then in zip(self._counts(), self._before))
        return LinkCounters(
            interface=self.name,
            mbit_per_s=self._mbit_per_s,
            sends_mbit_per_s=self._sends_mbit_per_s,
            mtu=sysfs.number(self._path / "mtu"),
            sent_bytes=sent,
            received_bytes=received,
        )

    def _counts(self) -> list[int]:
        return [sysfs.number(self._path / f"statistics/{way}_bytes") or 0 for way in ("tx", "rx")]


def _shaped_mbit_per_s(name: str) -> list[float]:
    """tc gives the rate of tbf and the bandwidth of cake in bytes per second."""
    with suppress(JoulelabError, ValueError):
        queues = json.loads(command.run("tc", "-json", "qdisc", "show", "dev", name))
        rates = [q.get("options", {}).get(key) for q in queues if q.get("root") for key in ("rate", "bandwidth")]
        return [8 * rate / 1e6 for rate in rates if isinstance(rate, int)]
    return []
