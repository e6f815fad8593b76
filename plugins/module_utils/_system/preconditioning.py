"""Writes a disk's free space twice, so that an SSD has no erased blocks left, which would make it seem faster."""

from __future__ import annotations

import errno
import os
from pathlib import Path

from .._model.node import DiskFacts
from . import files, scratch

_PASSES = 2
DONE = ".joulelab-preconditioned"  # on the disk, so that the knowledge moves with it
_CHUNK_BYTES = 4 * 2**20


def bytes_for(disk: DiskFacts) -> int:
    return _PASSES * disk.get("free_bytes", 0)


def is_done(mount_point: Path) -> bool:
    return (mount_point / DONE).exists()


def mark_done(mount_point: Path) -> None:
    (mount_point / DONE).touch()
    os.sync()


def is_under_way(mount_point: Path) -> bool:
    with files.locked(mount_point) as had:
        return not had


def run(mount_point: Path, directory: Path) -> int:
    """Fill the disk through a file in that scratch directory. Returns the bytes written."""
    written, filler = 0, directory / "filler"
    with files.locked(mount_point, wait_s=5):
        scratch.remove(directory)
        scratch.make(directory)
        try:
            for _pass in range(_PASSES):
                with open(os.open(filler, os.O_WRONLY | os.O_CREAT, 0o600), "wb", buffering=0) as stream:
                    try:
                        # Fresh random bytes, because some controllers compress or deduplicate.
                        while count := stream.write(os.urandom(_CHUNK_BYTES)):
                            written += count
                    except OSError as error:
                        if error.errno != errno.ENOSPC:
                            raise
                    os.fsync(stream.fileno())
        finally:
            scratch.remove(directory)
        mark_done(mount_point)
    return written
