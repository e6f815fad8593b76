"""Looks on a mounted disk of ours for anything that we did not put there, and that a format would destroy."""

from __future__ import annotations

import re
from pathlib import Path

from .._system import command, mounts, preconditioning, scratch

MKFS_OPTIONS = ".joulelab-mkfs-options"


def find(home: Path) -> str | None:
    """Name the first such thing. A part of the file system that cannot be seen at `home` counts as one."""
    mount = mounts.holding(home, mounts.current())
    if mount and mount.target == home:
        if mount.root != "/":
            return f"a mount of only its directory {mount.root}"
        if covering := [target for target in mounts.under(home) if target != home]:
            return f"a mount at {covering[0]}"
        if mount.filesystem == "btrfs" and (found := _in_btrfs(home)):
            return found
    return next((str(path) for path in sorted(home.iterdir()) if not _is_ours(path)), None)


def _in_btrfs(home: Path) -> str | None:
    """We make no subvolume or snapshot, and use one device."""
    if subvolumes := command.run("btrfs", "subvolume", "list", home).splitlines():
        return f"the subvolume {subvolumes[0].partition(' path ')[2]}"
    if not re.search(r"Total devices 1\b", command.run("btrfs", "filesystem", "show", home)):
        return "a file system of several devices"
    return None


def _is_ours(path: Path) -> bool:
    if path.name in (MKFS_OPTIONS, preconditioning.DONE):
        return path.is_file() and not path.is_symlink()
    if path.name == "lost+found" or path.name.startswith(scratch.PREFIX):
        return scratch.is_ours(path) or scratch.is_empty(path)
    return False
