"""What a node has to measure with. This only lists; each meter type chooses from the list on the controller."""

from __future__ import annotations

import os
import re
import time
from pathlib import Path
from typing import TypedDict

from .._system import command, sysfs

# Asking a drive for its temperature would wake it, so only these chips are asked.
_CPU_THERMOMETERS = ("coretemp", "k10temp", "zenpower", "apm_xgene", "smpro_hwmon")
_HWMON_FILE = re.compile(
    r"(power|energy|curr|in)\d+_(input|average|label|average_interval)|in_power\d_input|rail_name_\d|update_interval"
)
_IPMI_DEVICES = ("/dev/ipmi0", "/dev/ipmi/0", "/dev/ipmidev/0")


class File(TypedDict):
    path: str
    value: str | None
    permitted: bool  # this user may read it
    public: bool  # a service without privileges may


class Zone(TypedDict):
    id: str
    name: str
    range_uj: str | None
    energy: File


class Chip(TypedDict):
    name: str
    device: str
    files: dict[str, File]


class SensorProgram(TypedDict, total=False):
    program: str | None
    reply: str
    device: str | None  # the one that it opens
    permitted: bool


class Sensors(TypedDict):
    root: bool
    cpus: int
    disks: dict[str, str]  # each one's file of counters
    rapl: list[Zone]
    hwmon: list[Chip]
    batteries: list[Chip]
    pmic: SensorProgram
    ipmi: SensorProgram
    conditions: list[dict[str, str]]  # kind, source, path
    model: str  # of a board
    now: float


def _file(path: Path) -> File:
    return {
        "path": str(path),
        "value": sysfs.read(path),
        "permitted": os.access(path, os.R_OK),
        "public": bool(path.stat().st_mode & 0o004),
    }


def _rapl(root: Path) -> list[Zone]:
    return [
        {
            "id": counter.parent.name,
            "name": sysfs.read(counter.parent / "name") or "",
            "range_uj": sysfs.read(counter.parent / "max_energy_range_uj"),
            "energy": _file(counter),
        }
        for counter in sorted(root.glob("class/powercap/intel-rapl*:*/energy_uj"))
    ]


def _hwmon(root: Path) -> list[Chip]:
    chips: list[Chip] = []
    # JetPack 4 has its INA3221 among the industrial I/O devices.
    for chip in sorted([*root.glob("class/hwmon/hwmon*"), *root.glob("bus/iio/devices/iio:device*")]):
        paths = {
            path.name: path for path in (*chip.glob("device/*"), *chip.glob("*")) if _HWMON_FILE.fullmatch(path.name)
        }
        if any(name.startswith(("power", "energy", "curr", "in_power")) for name in paths):
            name = sysfs.read(chip / "name") or sysfs.read(chip / "device/name") or ""
            files = {key: _file(path) for key, path in sorted(paths.items())}
            device = chip.resolve().parent if chip.name.startswith("iio") else (chip / "device").resolve()
            chips.append({"name": name, "device": device.name, "files": files})
    return chips


def _batteries(root: Path) -> list[Chip]:
    wanted = ("status", "power_now", "voltage_now", "current_now")
    return [
        Chip(name=supply.name, device="", files={n: _file(supply / n) for n in wanted if (supply / n).exists()})
        for supply in sorted(root.glob("class/power_supply/*"))
        if sysfs.read(supply / "type") == "Battery" and sysfs.read(supply / "scope") != "Device"  # not a mouse's
    ]


def _reply(program: str, *arguments: str) -> SensorProgram:
    path = command.find(program)
    try:
        return {"program": path, "reply": command.run("timeout", "10", path, *arguments) if path else ""}
    except command.CommandError as error:
        return {"program": path, "reply": error.said}


def _conditions(root: Path) -> list[dict[str, str]]:
    found = []

    def add(kind: str, source: str | None, path: Path) -> None:
        if path.is_file() and path.stat().st_mode & 0o004:
            found.append({"kind": kind, "source": source or path.parent.name, "path": str(path)})

    for cpu in sorted(root.glob("devices/system/cpu/cpu[0-9]*")):
        # Whether the file can be read changes as a sweep takes CPUs offline; whether it exists does not.
        add("frequency", cpu.name, cpu / "cpufreq/scaling_cur_freq")
    add("throttle_count", "package", root / "devices/system/cpu/cpu0/thermal_throttle/package_throttle_count")
    for flags in sorted(root.glob("devices/platform/*/*firmware/get_throttled"))[:1]:  # each Pi has its own bus name
        add("firmware_flags", "firmware", flags)
    for device in sorted(root.glob("class/thermal/cooling_device*")):
        if "cpufreq" in (sysfs.read(device / "type") or ""):
            add("cooling_state", device.name, device / "cur_state")
    for zone in sorted(root.glob("class/thermal/thermal_zone*")):
        add("temperature", f"{sysfs.read(zone / 'type')}-{zone.name[len('thermal_zone') :]}", zone / "temp")
    for chip in sorted(root.glob("class/hwmon/hwmon*")):
        if sysfs.read(chip / "name") in _CPU_THERMOMETERS:
            add("temperature", f"{sysfs.read(chip / 'name')}-{(chip / 'device').resolve().name}", chip / "temp1_input")
    return found


def probe(root: Path, ask: list[str]) -> Sensors:
    """`ask` names the sensors that take a program to find: pmic, ipmi."""
    device = next((path for path in _IPMI_DEVICES if os.path.exists(path)), None)
    ipmi: SensorProgram = _reply("ipmitool", "dcmi", "power", "reading") if "ipmi" in ask else {}
    disks = [disk for disk in sorted(root.glob("block/*")) if (disk / "device").exists()]
    return {
        "root": os.geteuid() == 0,
        "cpus": os.sysconf("SC_NPROCESSORS_CONF"),
        "disks": {disk.name: str(disk / "stat") for disk in disks},
        "rapl": _rapl(root),
        "hwmon": _hwmon(root),
        "batteries": _batteries(root),
        "pmic": _reply("vcgencmd", "pmic_read_adc") if "pmic" in ask else {},
        "ipmi": {**ipmi, "device": device, "permitted": not device or os.access(device, os.R_OK | os.W_OK)},
        "conditions": _conditions(root),
        "model": sysfs.read(root / "firmware/devicetree/base/model") or "",
        "now": time.time(),
    }
