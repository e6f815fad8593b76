"""The files that a description names."""

from __future__ import annotations

import glob
import hashlib
import os
import re
from pathlib import Path
from typing import TextIO

from ...module_utils._model.errors import JoulelabError
from .._documents import encoding_of

# A week at 10 Hz is six million rows, which leaves 177 bytes for each.
LARGEST_BYTES = 2**30


def find(folder: Path, patterns: str | list[str]) -> list[Path]:
    """The files for each name or wildcard, with run2 before run10."""
    found: list[Path] = []
    for pattern in map(os.path.expanduser, [patterns] if isinstance(patterns, str) else patterns):
        names = [pattern] if (folder / pattern).is_file() else glob.glob(pattern, root_dir=folder, recursive=True)
        paths = [folder / name for name in sorted(names, key=_natural) if (folder / name).is_file()]
        if not paths:
            raise JoulelabError(f"No file matches {folder / pattern}. Paths start at the description's folder.")
        found += paths
    for path in found:
        if path.stat().st_size > LARGEST_BYTES:
            raise JoulelabError(
                f"{path} has {path.stat().st_size / 2**30:.2f} GiB, and the limit is {LARGEST_BYTES // 2**30} GiB. "
                "Cut it to the time of the runs, or split it and name the parts with a wildcard."
            )
    return list(dict.fromkeys(found))


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)


def open_text(path: Path) -> TextIO:
    with path.open("rb") as stream:
        if stream.read(4).startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
            raise JoulelabError(f"{path} is a workbook or an archive. Save it as CSV, or unpack it.")
    return path.open(encoding=encoding_of(path))


def digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
