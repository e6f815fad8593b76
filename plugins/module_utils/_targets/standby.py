"""A disk's spindle: stopping it, so that a run pays for the spin-up, and asking whether it turns."""

from __future__ import annotations

import subprocess
from contextlib import suppress
from pathlib import Path

from .._model.errors import JoulelabError
from .._model.node import DiskFacts


def enter(device: str, directory: Path) -> None:
    if directory.stat().st_dev == Path("/").stat().st_dev:
        raise JoulelabError("standby needs a disk of its own, and this one holds the system")
    try:
        for option in ("-y", "-C"):
            answer = _hdparm(option, device)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise JoulelabError(f"cannot put {device} in standby: {error}") from None
    if _state(answer) != "standby":
        raise JoulelabError(f"{device} did not go into standby: {' '.join((answer.stdout + answer.stderr).split())}")


def power_state(device: str) -> str:
    """Returns "active", "standby" or "unknown", without waking the disk."""
    with suppress(OSError, subprocess.TimeoutExpired):
        return _state(_hdparm("-C", device))
    return "unknown"


def _state(answer: subprocess.CompletedProcess[str]) -> str:
    if "SG_IO:" in answer.stderr:  # hdparm could not read the reply, and prints the zeros in its place as standby
        return "unknown"
    said = answer.stdout.rpartition(":")[2]
    # hdparm's words are active/idle, idle, standby, NVcache_spinup, NVcache_spindown and unknown.
    if "standby" in said or "spindown" in said:
        return "standby"
    return "active" if "idle" in said or "spinup" in said else "unknown"


def _hdparm(option: str, device: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["hdparm", option, device], capture_output=True, text=True, timeout=60, check=False)


def spins(disk: DiskFacts) -> bool:
    return bool(disk["rotational"] and disk["device"])
