"""The entries of joulelab_disks, checked for form."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Any

from .._model.errors import JoulelabError
from .filesystems import FILESYSTEMS


@dataclass(frozen=True)
class Entry:
    name: str
    device: str = ""
    path: str = ""
    erase: bool = False
    erase_again: str = ""
    reformat: bool = False
    filesystem: str = ""
    precondition: bool = False
    create: bool = False
    scheduler: str = ""
    read_ahead_kb: int | None = None
    spindown: str | bool | None = None

    def __str__(self) -> str:
        return f"Disk {self.name} ({self.device or self.path})"


KEYS = [field.name for field in fields(Entry)]
SET_BY_PROVISIONING = ("scheduler", "read_ahead_kb", "filesystem")
_FORMS = {
    "device": (str, "a path"),
    "path": (str, "a path"),
    "scheduler": (str, "a name such as none or mq-deadline"),
    # Consent is never read into text such as "no".
    "erase": (bool, "true or false, without quotes"),
    "erase_again": (str, "the word that the refusal of the disk names"),
    "reformat": (bool, "true or false, without quotes"),
    "filesystem": (str, "the name of a file system"),
    "precondition": (bool, "true or false"),
    "create": (bool, "true or false"),
    "read_ahead_kb": (int, "a whole number"),
}


def _fault(raw: dict[str, Any]) -> str | None:
    for key, value in raw.items():
        if key not in KEYS:
            likely = get_close_matches(str(key), KEYS, 1)
            return f"has the unknown key {key}. " + (f"Did you mean {likely[0]}?" if likely else f"Keys: {KEYS}.")
        if key in _FORMS and (type(value) is not _FORMS[key][0] or (isinstance(value, int) and value < 0)):
            return f"has {key}: {value!r}. Give {_FORMS[key][1]}."
    if bool(raw.get("device")) == bool(raw.get("path")):
        return "needs either a `device` to format or the `path` of a directory, and not both."
    if raw.get("filesystem", "ext4") not in FILESYSTEMS:
        return f"has filesystem: {raw['filesystem']}. Choose from: {', '.join(FILESYSTEMS)}."
    for key in ("erase", "reformat", "filesystem", "precondition", "create"):
        kind = "path" if key == "create" else "device"
        if raw.get(key) and not raw.get(kind):
            return f"has `{key}`, which is only for a `{kind}`. Remove it."
    if raw.get("erase_again") and not raw.get("erase"):
        return "has `erase_again` without `erase: true`. Give both, or neither."
    if not os.path.isabs(raw.get("device") or os.path.expanduser(raw["path"])):
        return "has a relative path. Give an absolute one."
    if raw.get("device") and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", str(raw["name"])):
        return "has a name that cannot name its mount point. Use letters, digits, dots, dashes and underscores."
    return None


def parse(raw: Any) -> Entry:
    if not isinstance(raw, dict) or not isinstance(raw.get("name"), (str, int)) or raw["name"] == "":
        raise JoulelabError(f"Each entry of joulelab_disks needs a name, as in {{name: ssd, path: /srv}}, not {raw!r}.")
    fault = _fault(raw)
    if fault:
        raise JoulelabError(f"Disk {raw['name']} in joulelab_disks {fault}")
    return Entry(**{**raw, "name": str(raw["name"])})
