"""The kernel's own count of what the disks under a file system have read and written."""

from __future__ import annotations

import re
from pathlib import Path

from . import mounts, sysfs

_SECTOR_BYTES = 512


class DiskCounters:
    def __init__(self, device: str | None, root: Path = Path("/sys"), pooled: bool = True) -> None:
        """`device` is the kernel's name for what the file system is mounted from. `pooled` adds its other devices."""
        self._root, self._blocks = root, root / "class/block"
        members = self._members = _btrfs_members(device, root) if device and pooled else [device] if device else []
        found = {name: self._counting(name) for name in members}
        silent = [name for name, counting in found.items() if not counting]
        self._names = [] if silent else [name for counting in found.values() for name in counting]
        self.why_absent: str | None = None
        if not device:
            self.why_absent = "the file system has no block device of its own, as with ZFS, NFS and overlays"
        elif silent:
            self.why_absent = f"the kernel keeps no counters for {silent[0]}"

    @classmethod
    def under(cls, directory: Path) -> DiskCounters:
        mount = mounts.holding(directory.resolve(), mounts.current())
        return cls(mount.device if mount else None)

    @classmethod
    def of_all_disks(cls, root: Path) -> DiskCounters:
        """For a server whose file system we did not make. Partitions and stacked devices would count twice."""
        whole = cls(None, root)
        # The paths of an NVMe multipath head are hidden disks, which would count twice too.
        listed = (path.parent for path in root.glob("block/*/device"))
        disks = whole._members = [disk.name for disk in listed if sysfs.read(disk / "hidden") != "1"]
        whole._names = sorted({name for disk in disks for name in whole._counting(disk)})
        whole.why_absent = None if whole._names else "the server's kernel shows no disk with counters"
        return whole

    def drives(self) -> dict[str, DiskCounters]:
        """The counters of each whole disk at the bottom of its partitions, RAID, LVM and encryption."""
        names = sorted({name for member in self._members for name in self._lowest(member)})
        return {name: DiskCounters(name, self._root, pooled=False) for name in names}

    def read(self) -> dict[str, int]:
        """Empty when there are none, or when a disk has gone."""
        rows = [self._stat(name) for name in self._names]
        if not rows or not all(rows):
            return {}
        total = [sum(column) for column in zip(*rows)]
        return {
            "read_operations": total[0],
            "read_bytes": total[2] * _SECTOR_BYTES,
            "write_operations": total[4],
            "write_bytes": total[6] * _SECTOR_BYTES,
        }

    def _stat(self, name: str) -> list[int]:
        return [int(word) for word in sysfs.words(self._blocks / name / "stat")]

    def _whole(self, name: str) -> Path:
        place = (self._blocks / name).resolve()
        return place.parent if (place / "partition").exists() else place

    def _beneath(self, name: str) -> list[str]:
        return sorted(path.name for path in self._whole(name).glob("slaves/*"))

    def _lowest(self, name: str) -> list[str]:
        return [disk for lower in self._beneath(name) for disk in self._lowest(lower)] or [self._whole(name).name]

    def _counting(self, name: str) -> list[str]:
        """Mounting reads a disk, so counters that stand at zero are not kept."""
        if any(self._stat(name)) and sysfs.read(self._whole(name) / "queue/iostats") != "0":
            return [name]
        # On device mapper and bcache the switch may be off by default, and only some kernels heed it there.
        if beneath := [self._counting(lower) for lower in self._beneath(name)]:
            return [each for names in beneath for each in names] if all(beneath) else []
        # Before Linux 6.2, an NVMe multipath head such as nvme0n1 leaves the counting to its paths, such as nvme0c1n1.
        head = re.match(r"(nvme\d+)(n\d+)", name)
        paths = self._blocks.glob(f"{head[1]}c[0-9]*{head[2]}") if head else []
        names = sorted(path.name for path in paths)
        return names if any(any(self._stat(path)) for path in names) else []


def _btrfs_members(device: str, root: Path) -> list[str]:
    """btrfs is mounted from one of its devices, and spreads the work over all."""
    for link in root.glob(f"fs/btrfs/*/devices/{device}"):
        return sorted(path.name for path in link.parent.iterdir())
    return [device]
