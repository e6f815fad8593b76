"""`sysctl` and `sysfs`: any of the kernel's one-value files, each a knob named by the experiment."""

from __future__ import annotations

import os
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from .._model.errors import JoulelabError, UnsupportedError
from .._model.experiment import Level
from .._model.node import DiskFacts
from .._model.plan import Setting
from .._system import sysfs
from .base import Knob, Lasting, Site, ValueKnob
from .sata import FIRMWARES_POLICY, LEFT_TO_FIRMWARE


class KernelFile(ValueKnob):
    holds_many = True
    rank = 70
    name_form, name_advice = "", ""

    def member(self, name: str) -> Knob | None:
        if not re.fullmatch(self.name_form, name, re.ASCII):
            return None
        member = type(self)()
        member.key, member.holds_many = name, False
        return member

    def paths(self, site: Site) -> list[Path]:
        raise NotImplementedError

    def parse(self, written: Any) -> Level:
        if self.holds_many:
            raise JoulelabError(self.name_advice)
        if isinstance(written, bool):
            raise JoulelabError('YAML reads on, off, yes and no as true or false. Put the value in quotes, like "on".')
        if not isinstance(written, (int, str)) or not re.fullmatch(r"[\w.,:+/= -]+", str(written), re.ASCII):
            raise JoulelabError(f"{written!r} is not possible here. Give a whole number, or one line of plain words.")
        return _level(str(written))

    def choices(self, site: Site) -> list[Level] | None:
        paths = self.paths(site)
        if not paths or not all(path.is_file() for path in paths):
            near = get_close_matches(paths[0].name, [p.name for p in paths[0].parent.glob("*")], 1) if paths else []
            raise UnsupportedError("the kernel has no such file" + "".join(f"; did you mean {n}?" for n in near))
        if not all(os.access(path, os.W_OK) and path.stat().st_mode & 0o200 for path in paths):
            raise UnsupportedError("it is read-only, or we are not root, or this is a container")
        if not all(path.stat().st_mode & 0o400 and sysfs.read(path) is not None for path in paths):
            raise UnsupportedError("it cannot be read, so it could not be put back")
        if any(_value(path) == FIRMWARES_POLICY for path in paths):
            raise UnsupportedError(LEFT_TO_FIRMWARE)
        words = sysfs.words(paths[0])
        return [_level(word.strip("[]")) for word in words] if any(word.startswith("[") for word in words) else None

    def read(self, site: Site) -> Level | None:
        found = {_value(path) for path in self.paths(site)}
        return found.pop() if len(found) == 1 else None

    def write(self, site: Site, value: Level) -> None:
        for path in self.paths(site):
            sysfs.write(path, value)

    def save(self, site: Site) -> dict[str, Level | None]:
        return {str(path): _value(path) for path in self.paths(site)}

    def restore(self, site: Site, saved: dict[str, Level | None]) -> None:
        for path, value in ((Path(name), value) for name, value in saved.items()):
            if path.exists() and _value(path) != value:
                sysfs.write(path, value)
                if _value(path) != value:
                    raise JoulelabError(f"{path} is {_value(path)}, not {value}")


def _level(text: str) -> Level:
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]*", text.strip()) else " ".join(text.split())


def _value(path: Path) -> Level | None:
    text = sysfs.read(path)
    return None if text is None else _level(str(sysfs.chosen(path)) if "[" in text else text)


# Setting one of a pair zeroes the other, and the kernel refuses a zero for bytes.
_PAIRS = {"vm.dirty_ratio": "vm.dirty_bytes", "vm.dirty_background_ratio": "vm.dirty_background_bytes"}
_TWINS = {**_PAIRS, **{other: one for one, other in _PAIRS.items()}}
_ONE_WAY = "modules_disabled|kexec_load_disabled|unprivileged_bpf_disabled|yama.ptrace_scope"


class Sysctl(KernelFile):
    key = "sysctl"
    name_form = rf"(?!kernel\.({_ONE_WAY})|vm\.drop_caches)[a-z]+(\.[\w-]+)+"
    name_advice = "write it like `sysctl: {vm.dirty_ratio: [10, 40]}`, with a name whose change can be undone."

    def paths(self, site: Site) -> list[Path]:
        return [_in_proc(site, self.key)]

    def conflict(self, setting: Setting, disk: DiskFacts) -> str | None:
        twin = _TWINS.get(self.key)
        return f"setting {twin} zeroes it; sweep one of the two" if twin in setting.values else None

    def risk(self, level: Level) -> str | None:
        delays = {"vm.dirty_expire_centisecs": 3000, "vm.dirty_writeback_centisecs": 500, "vm.laptop_mode": 0}
        never = (self.key, level) == ("vm.dirty_writeback_centisecs", 0)
        longer = isinstance(level, int) and level > delays.get(self.key, level)
        return "a crash loses more of the latest writes" if never or longer else None

    def save(self, site: Site) -> dict[str, Level | None]:
        twin = _in_proc(site, _TWINS.get(self.key, self.key))
        return {str(twin): _value(twin)} if self.read(site) == 0 and _value(twin) else super().save(site)

    def lasting(self, site: Site, value: Level) -> Lasting:
        return Lasting(sysctl=f"{self.key} = {value}\n")


def _in_proc(site: Site, name: str) -> Path:
    return site.sysfs.parent / "proc/sys" / name.replace(".", "/")


_POWER_FILES = r"/(link_power_management_policy|pcie_aspm/.*|link/\w*(aspm|pm)|power/(control|pm_qos_\w+))$"


class Sysfs(KernelFile):
    key = "sysfs"
    name_form = r"(?!/sys/power/|.*/\.\.?(/|$)|.*\*\*)/sys/[\w.:@+,-]+(/[\w.:@+,*-]+)+"
    name_advice = "write it like `sysfs: {/sys/kernel/mm/ksm/run: [0, 1]}`. A * may stand in it; /sys/power may not."

    def paths(self, site: Site) -> list[Path]:
        inside = self.key[len("/sys/") :]
        return sorted(site.sysfs.glob(inside)) if "*" in inside else [site.sysfs / inside]

    def risk(self, level: Level) -> str | None:
        if re.search(_POWER_FILES, self.key):
            return "some drives and adapters disconnect in a deeper power state"
        is_cache = self.key.endswith(("/write_cache", "/cache_type"))
        return "a power cut can lose writes that were reported as safe" if is_cache else None

    def lasting(self, site: Site, value: Level) -> Lasting:
        return Lasting(tmpfiles=f"w {self.key} - - - - {value}\n")
