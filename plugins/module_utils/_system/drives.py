"""The counters of all of a machine's drives, which show what other programs read and write."""

from __future__ import annotations

from pathlib import Path
from typing import Mapping

from .._model.window import DriveUse
from . import mounts, sysfs
from .disk_counters import DiskCounters


class Drives:
    """Whole drives, since an array's check or another partition's work passes the measured device by."""

    def __init__(self, root: Path, disks: Mapping[str, DiskCounters], measured: DiskCounters | None) -> None:
        """`disks` are those of the inventory, by name."""
        self.measured = measured
        self._counters = DiskCounters.of_all_disks(root).drives()
        self._disks: dict[str, str] = {}
        for name, counters in disks.items():
            drives = counters.drives()
            self._counters.update(drives)
            self._disks.update({drive: name for drive in drives if drive not in self._disks})
        self._own = set(measured.drives()) if measured else set()
        self._unclear = _reached_indirectly(self._own) if measured else set()

    def read(self) -> dict[str, dict[str, int]]:
        return {name: counters.read() for name, counters in self._counters.items()}

    def since(self, before: dict[str, dict[str, int]]) -> list[DriveUse]:
        """The drives that did anything since that reading."""
        found = []
        for name, now in self.read().items():
            done = {key: now[key] - count for key, count in before[name].items() if now}
            if any(done.values()):
                unclear = self._unclear is None or name in self._unclear
                use = DriveUse(
                    name=f"{name} ({self._disks[name]})" if name in self._disks else name,
                    measured=True if name in self._own else None if unclear else False,
                    bytes=done["read_bytes"] + done["write_bytes"],
                    requests=done["read_operations"] + done["write_operations"],
                )
                found.append(use)
        return found


def _reached_indirectly(own: set[str]) -> set[str] | None:
    """The drives that hold the files of these loop devices. None if the work may reach any drive, as on ZFS."""
    if not own or any(name.startswith("zd") for name in own):
        return None
    found: set[str] = set()
    for file in filter(None, (sysfs.read(Path("/sys/class/block", name, "loop/backing_file")) for name in own)):
        mount = mounts.holding(Path(file), mounts.current())
        if not mount or not mount.device:
            return None
        found.update(DiskCounters(mount.device).drives())
    return found
