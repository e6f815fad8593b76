"""Fragments a file on purpose, and counts the pieces that it really has."""

from __future__ import annotations

import fcntl
import os
import struct
from pathlib import Path

from .._model.errors import JoulelabError

_FS_IOC_FIEMAP = 0xC020660B
_FIEMAP_FLAG_SYNC = 1
_HEADER = struct.Struct("=QQIIII")
_EXTENT = struct.Struct("=QQQ32x")
_BATCH = 512
_FALLOC_FL_COLLAPSE_RANGE = 8


def fragment(path: Path, piece_bytes: int) -> None:
    """Cut every second piece out of a full file, which halves it. Interleaved appends do not fragment ext4."""
    import ctypes  # only here, to keep it out of the runner's memory otherwise

    fallocate = ctypes.CDLL(None, use_errno=True).fallocate64
    fallocate.argtypes = [ctypes.c_int, ctypes.c_int, ctypes.c_int64, ctypes.c_int64]
    with path.open("r+b") as stream:
        for offset in range(0, path.stat().st_size // 2, piece_bytes):
            if fallocate(stream.fileno(), _FALLOC_FL_COLLAPSE_RANGE, offset, piece_bytes):
                raise JoulelabError(f"cannot fragment a file here ({os.strerror(ctypes.get_errno())}); use ext4")
        os.fsync(stream.fileno())


def count(path: Path) -> int:
    """Counts the pieces that are apart on the disk. Extents that touch count as one."""
    pieces, position, physical_end = 0, 0, None
    with path.open("rb") as stream:
        while True:
            request = _HEADER.pack(position, 2**63 - position, _FIEMAP_FLAG_SYNC, 0, _BATCH, 0)
            reply = bytearray(request + bytes(_BATCH * _EXTENT.size))
            try:
                fcntl.ioctl(stream, _FS_IOC_FIEMAP, reply)
            except OSError as error:
                raise JoulelabError(f"cannot count a file's extents here ({error.strerror}); use ext4") from None
            found = _HEADER.unpack_from(reply)[3]
            for index in range(found):
                logical, physical, length = _EXTENT.unpack_from(reply, _HEADER.size + index * _EXTENT.size)
                pieces += physical != physical_end
                position, physical_end = logical + length, physical + length
            if found < _BATCH:
                return pieces
