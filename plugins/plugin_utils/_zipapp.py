"""Packs the code that runs on nodes into one file, which outlives the Ansible task that brought it."""

from __future__ import annotations

from ..module_utils._records import archive
from ._action import COLLECTION_ROOT

_SOURCE = COLLECTION_ROOT / "plugins" / "module_utils"


def build(main: str) -> bytes:
    """A zipapp that calls `main`, given as "joulelab.package.module:function"."""
    module, function = main.split(":")
    members = {"__main__.py": f"from {module} import {function}\nraise SystemExit({function}())\n".encode()}
    members["joulelab/__init__.py"] = b""
    for pattern in ("_errors.py", "_records/**/*.py", "_node/**/*.py"):
        for path in _SOURCE.glob(pattern):
            members[f"joulelab/{path.relative_to(_SOURCE)}"] = path.read_bytes()
            members.setdefault(f"joulelab/{(path.parent / '__init__.py').relative_to(_SOURCE)}", b"")
    return archive.pack(members)
