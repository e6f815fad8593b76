"""Files what a node handed over in the bundle's raw/, which only ever grows."""

from __future__ import annotations

import gzip
import io
import re
import zipfile

from ...module_utils._bundle import contents, journal
from ...module_utils._bundle.bundle import Bundle
from ...module_utils._system import files

_EXPECTED = re.compile(r"([0-9]+)/(journal\.jsonl|(spool|collector)\.lp|output/-?[0-9]+\.(txt|json))")


def store(bundle: Bundle, node: str, archive: bytes, listing: bool = True) -> tuple[bool, list[int]]:
    """Returns whether anything was new, and the attempts that have ended and are now safe here.

    Listing the files rewrites the whole manifest. A caller that collects samples next leaves it to that, once for all.
    """
    changed, ended = False, []
    with zipfile.ZipFile(io.BytesIO(archive)) as members:
        for match in filter(None, map(_EXPECTED.fullmatch, members.namelist())):
            path, content = bundle.attempt_dir(node, int(match[1])) / match[2], members.read(match[0])
            if path.suffix == ".lp":
                path = path.with_suffix(".lp.gz")
                held = gzip.decompress(path.read_bytes()) if path.exists() else b""
                if (grown := _grown(held, content)) != held:
                    changed |= files.write_bytes(path, gzip.compress(grown, 6, mtime=0))
                continue
            changed |= files.write_bytes(path, _grown(path.read_bytes() if path.exists() else b"", content))
            if match[2] == "journal.jsonl" and any(record["type"] == "end" for record in journal.read(path)):
                ended.append(int(match[1]))
    if changed and listing:
        contents.record(bundle.path)
    return changed, sorted(ended)


def _grown(held: bytes, offered: bytes) -> bytes:
    """The two differ in more than length only when lines were fetched from memory that a power cut then took."""
    if offered.startswith(held):
        return offered
    known = set(held.splitlines())
    fresh = [line + b"\n" for line in offered.splitlines() if line not in known]
    if held.startswith(offered) or not fresh:
        return held
    return held + (b"" if held.endswith(b"\n") else b"\n") + b"".join(fresh)
