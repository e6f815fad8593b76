"""Embedded services live while a controller or a runner holds them, and end themselves some time after the last.

The holders of a lab are the pid files, or links to pid files, in one directory.
"""

from __future__ import annotations

import hashlib
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from . import process
from .service import Service, make_parent

# In sh, since even an idle Python would take a sixth of our memory budget on a node.
_WATCHDOG = """
pid_file=$1 holders=$2 step=$3 misses=0
while sleep "$step" && pid=$(cat "$pid_file") && grep -qF -- "$pid_file" "/proc/$pid/cmdline"; do
    misses=$((misses + 1))
    for file in "$holders"/*; do
        grep -q . "/proc/$(cat "$file")/cmdline" && [ -s "$file" ] && misses=0
    done
    [ "$misses" -lt 3 ] || kill "$pid"
done 2>/dev/null
"""


@dataclass
class Lease:
    directory: str
    holder: int  # the controller's process
    linger_seconds: float

    def __post_init__(self) -> None:
        self._holders = Path(self.directory).expanduser() / "holders"
        self._own = self._holders / str(self.holder)

    def hold(self, service: Service) -> None:
        make_parent(self._holders)
        self._own.write_text(f"{self.holder}\n")
        runner = service.runtime_dir / "runner.pid"
        with suppress(FileExistsError):
            (self._holders / hashlib.sha256(os.fsencode(runner)).hexdigest()[:12]).symlink_to(runner)

    def watch(self, service: Service) -> None:
        """Starts the process that ends the service when nobody has held it for a while."""
        arguments = [str(service.pid_file), str(self._holders), str(float(self.linger_seconds) / 3)]
        watchdog = service.directory / "watchdog.pid"
        process.spawn(["sh", "-c", _WATCHDOG, "watchdog", *arguments], watchdog, Path(os.devnull), {})

    def release(self, service: Service) -> bool:
        """Ends the service unless somebody else needs it. Returns whether it ended."""
        # A runner that has just reported its end takes a moment to exit.
        if not process.wait_for(lambda: not any(map(process.live_pid, set(self._holders.glob("*")) - {self._own})), 2):
            return False
        shutil.rmtree(self._holders, ignore_errors=True)
        removed = service.remove(check_mode=False)
        with suppress(OSError):
            self._holders.parent.rmdir()
        return removed
